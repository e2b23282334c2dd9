"""The agent that plays a solved board."""

from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.tiles.agents.simple import BuiltInAgent, Player
from plyforge.tiles.board import Board
from plyforge.tiles.ntuple.lanes import new_lanes
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.search.layers import play_perfectly
from plyforge.tiles.search.solver import Solution, check_solvable, solve, solves_at_once
from plyforge.tiles.tables import general_mechanics

_MOST_UNREACHED = 20_000  # boards; a few seconds' work


class PerfectAgent(BuiltInAgent):
    def __init__(self, game: Game) -> None:
        check_solvable(game)
        self._game = game
        self._solved: Solution | None = None
        self._unreached: dict[Board, float] = {}

    @property
    def _solution(self) -> Solution:
        return self._solved or self._solve(None, ignore_progress)

    def _prepare(self, threads: int | None, progress: ProgressCallback) -> None:
        if self._solved is None:
            self._solve(threads, progress)

    def _solve(self, threads: int | None, progress: ProgressCallback) -> Solution:
        if not solves_at_once(self._game):
            notify(f"Solving {self._game} first, which can take minutes.")
        self._solved = solve(self._game, threads=threads, progress=progress)
        return self._solved

    def move_values(self, board: Board) -> dict[Move, float]:
        outcomes = board.afterstates().items()
        return {move: reward + self._value(after) for move, (after, reward) in outcomes}

    def _value(self, after: Board) -> float:
        """A board that no game reaches still has a value, which follows from those after it."""
        pending = [after]
        while pending:
            if len(self._unreached) > _MOST_UNREACHED:
                self._unreached.clear()
                raise InputError(
                    f"No game of {after.game} reaches this position, so it is not in the "
                    "solution. Check its tiles, or ask expectimax."
                )
            board = pending[-1]
            if self._known(board) is None:
                empty = board.empty_cells()
                spawns = [
                    (odds / len(empty), board.place(cell, face).afterstates().values())
                    for face, odds in self._game.spawn
                    for cell in empty
                ]
                missing = [b for _, slid in spawns for b, _ in slid if self._known(b) is None]
                if missing:
                    pending += missing
                    continue
                self._unreached[board] = sum(
                    odds * max((gain + (self._known(b) or 0) for b, gain in slid), default=0)
                    for odds, slid in spawns
                )
            pending.pop()
        return self._known(after) or 0.0

    def _known(self, after: Board) -> float | None:
        value = self._solution.afterstate_value(after)
        return self._unreached.get(after) if value is None else value

    def _player(self, game: Game) -> Player | None:
        if game != self._game:
            return None  # other spawns would lead the kernel off the table
        tables, table, lanes = general_mechanics(game), self._solution._table, new_lanes(1)
        return lambda scoreboard: play_perfectly(tables, table, scoreboard, lanes)
