"""The agent that plays a solved board."""

from collections.abc import Callable

from plyforge.core.arrays import I64, U8
from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.tiles.agent import BuiltInAgent, CompiledAgent
from plyforge.tiles.board import Board
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.search.retrograde import PerfectPolicy
from plyforge.tiles.search.solver import Solution, check_solvable, solve, solves_soon

_MOST_UNREACHED = 20_000  # boards; a few seconds' work
_MOST_RECENT = 4
_RECENT: dict[Game, Solution] = {}  # of small boards


class PerfectAgent(BuiltInAgent):
    """On a board too far from any that a game reaches, it refuses, or asks `otherwise(game)`."""

    def __init__(self, game: Game, otherwise: Callable[[Game], BuiltInAgent] | None = None) -> None:
        check_solvable(game)
        self._game, self._otherwise = game, otherwise
        self._solved: Solution | None = None
        self._unreached: dict[Board, float] = {}
        self._most_unreached = _MOST_UNREACHED

    @property
    def _solution(self) -> Solution:
        return self._solved or self._solve(None, ignore_progress)

    def prepare(self, threads: int | None, progress: ProgressCallback) -> None:
        if self._solved is None:
            self._solve(threads, progress)

    def limit_time(self, seconds: float) -> None:
        self._most_unreached = 0  # a look-up alone takes no time

    def _solve(self, threads: int | None, progress: ProgressCallback) -> Solution:
        if not solves_soon(self._game):
            notify(f"Solving {self._game} first, which can take minutes.")
        self._solved = _RECENT.get(self._game) or solve(
            self._game, threads=threads, progress=progress
        )
        if solves_soon(self._game):
            _RECENT[self._game] = self._solved
            for oldest in [*_RECENT][:-_MOST_RECENT]:
                _RECENT.pop(oldest, None)
        return self._solved

    def move_values(self, board: Board) -> dict[Move, float]:
        values = {}
        for move, (after, reward) in board.afterstates().items():
            if (to_come := self._value(after)) is not None:
                values[move] = reward + to_come
            elif self._otherwise:
                self._most_unreached = 0  # the game's next boards would be as far off
                return self._otherwise(self._game).move_values(board)
            else:
                raise InputError(
                    f"No game of {board.game} reaches this position, so it is not in the "
                    "solution. Check its tiles, or ask best."
                )
        return values

    def _value(self, after: Board) -> float | None:
        """A board that no game reaches still has a value, which follows from those after it."""
        pending = [after]
        while pending:
            board = pending[-1]
            if self._known(board) is None:
                if len(self._unreached) >= self._most_unreached:
                    self._unreached.clear()
                    return None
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

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent | None:
        if game != self._game or start.any():
            return None  # other spawns or another start could lead the kernel off the table
        return CompiledAgent(PerfectPolicy(*self._solution.table), new_episodes())
