"""A network whose value is how long the game will last, and not what it will score."""

from plyforge.core.jit import inline
from plyforge.tiles.board import Board
from plyforge.tiles.ntuple.calibration import chance_of, points_of
from plyforge.tiles.ntuple.evaluator import NetworkEvaluator


class SurvivalEvaluator(NetworkEvaluator):
    """A value is the discounted number of moves still to come. Score follows from that, since every
    move adds a tile; and unlike a reward, a move counts the same under any large tiles."""

    @inline
    def move_value(self, reward: int, value: float) -> float:
        return 1.0 + self.discount * value

    @inline
    def value_needed(self, reward: int, move_value: float) -> float:
        return (move_value - 1.0) / self.discount

    def points(self, board: Board, move_value: float) -> float:
        return points_of(self.calibration, board, move_value)

    def chance(self, board: Board, move_value: float, rank: int) -> float | None:
        return chance_of(self.calibration, board, move_value, rank)
