"""A user's function as a search's evaluator."""

from typing import NamedTuple

from plyforge.core.arrays import U8
from plyforge.core.intrinsics import call_pointer
from plyforge.core.jit import inline
from plyforge.tiles.evaluator import Evaluator, LeafModel, RewardsOptional
from plyforge.tiles.functions import BoardFunction
from plyforge.tiles.mechanics import Mechanics
from plyforge.tiles.rules import Game


class _Function(NamedTuple):
    address: int
    reward_weight: float


class FunctionEvaluator(RewardsOptional, _Function):
    """It calls through a pointer, so that one compiled search serves every function."""

    @inline
    def value(self, game: Mechanics, after: U8) -> float:
        return float(call_pointer(self.address, after))


class FunctionModel(LeafModel):
    def __init__(self, function: BoardFunction, reward_weight: float = 1.0) -> None:
        self._function, self._reward_weight = function, reward_weight

    def evaluator(self, game: Game) -> Evaluator:
        """It is valid for as long as this object lives."""
        return FunctionEvaluator(self._function.address, self._reward_weight)

    def without_rewards(self) -> "FunctionModel":
        return FunctionModel(self._function, 0.0)

    def check(self) -> None:
        self._function.check()
