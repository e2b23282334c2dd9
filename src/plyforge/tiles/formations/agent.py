"""Playing by endgame tables where one applies, and by another agent elsewhere."""

from collections.abc import Sequence
from typing import Protocol

from plyforge.core.hooks import call
from plyforge.core.progress import ProgressCallback
from plyforge.tiles.agent import Analysis, BuiltInAgent, analysis_by, built_in
from plyforge.tiles.board import Board
from plyforge.tiles.evaluator import LeafModel
from plyforge.tiles.formations.formation import Formation, Placement
from plyforge.tiles.protocols import Agent
from plyforge.tiles.rules import Move


class Table(Protocol):
    formation: Formation

    def find(self, board: Board) -> tuple[Placement, dict[Move, float]] | None: ...


class TableAgent(BuiltInAgent):
    """Its values are the other agent's, who also chooses among moves of equal chance."""

    may_lack_values = True

    def __init__(self, tables: Sequence[Table], otherwise: Agent) -> None:
        # The largest target is the nearest to the tile that the game needs.
        self.tables = sorted(tables, key=lambda table: -table.formation.target)
        self.otherwise, self._ours = otherwise, built_in(otherwise)
        self.follows_values = not isinstance(otherwise, BuiltInAgent) or otherwise.follows_values

    def look_up(self, board: Board) -> tuple[Formation, dict[Move, float]] | None:
        """None outside the tables, and where they give no move a chance."""
        for table in self.tables:
            if (found := table.find(board)) and any(found[1].values()):
                return table.formation.placed(found[0], board.game), found[1]
        return None

    def choose(self, board: Board) -> Move:
        if (found := self.look_up(board)) is None:
            return Move.parse(call(self.otherwise, "choose", board))
        best = [move for move, chance in found[1].items() if chance == max(found[1].values())]
        values = self.move_values(board) if len(best) > 1 else {}
        return max(best, key=lambda move: values.get(move, 0))

    def move_values(self, board: Board) -> dict[Move, float]:
        return analysis_by(self.otherwise, board, 1).values

    def analyse(self, board: Board, threads: int) -> Analysis:
        analysis = analysis_by(self.otherwise, board, threads)
        if (found := self.look_up(board)) is None:
            return analysis
        return analysis._replace(chances=found[1], table=(str(found[0]), found[0].target))

    def start_game(self, seed: int) -> None:
        call(self.otherwise, "start_game", seed)

    def end_game(self, board: Board, score: int) -> None:
        call(self.otherwise, "end_game", board, score)

    def has_won(self, board: Board) -> bool:
        return bool(call(self.otherwise, "has_won", board))

    def serves_many_threads(self) -> bool:
        return self._ours is not None and self._ours.serves_many_threads()

    def leaf_model(self) -> LeafModel | None:
        return self._ours.leaf_model() if self._ours else None

    def prepare(self, threads: int | None, progress: ProgressCallback) -> None:
        if self._ours:
            self._ours.prepare(threads, progress)

    def limit_time(self, seconds: float) -> None:
        if self._ours:
            self._ours.limit_time(seconds)
