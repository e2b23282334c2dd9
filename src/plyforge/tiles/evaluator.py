"""What the searches, the adversary, TD learning, advice and review ask of a model."""

from collections.abc import Mapping

import numpy as np

from plyforge.core.arrays import U8, Struct
from plyforge.core.errors import InputError, ModelError
from plyforge.core.jit import inline, routine
from plyforge.tiles.board import Board
from plyforge.tiles.mechanics import BOARD_BYTES, ILLEGAL, Mechanics
from plyforge.tiles.rules import Game

MAX_CELLS = 25
HEURISTIC_TERMS = ("empty", "merges", "smoothness", "monotonicity", "clutter", "corner", "top_rank")

# A batch of leaves: the slides of one afterstate's spawns.
LEAF_FIELDS = [
    ("leaves", np.uint8, (MAX_CELLS, 4, BOARD_BYTES)),  # [spawn, move, cell]
    ("leaf_rewards", np.int64, (MAX_CELLS, 4)),
    ("leaf_values", np.float64, (MAX_CELLS, 4)),
]


class Evaluator:
    """Values afterstates, and says what its values mean. It serves one thread.

    A subclass is also a named tuple, which holds its arrays. Only `value` has no default: the
    others take a value to be points still to come, on a scale that is not known.
    """

    def value(self, game: Mechanics, after: U8) -> float:
        raise NotImplementedError

    @inline
    def forget(self) -> None:
        """A search begins. Drop any values that were kept, since the model may have learned."""

    @inline
    def value_leaves(self, game: Mechanics, batch: Struct, spawns: int) -> None:
        """Fill `batch.leaf_values` for the legal moves after the first `spawns` spawns."""
        for spawn in range(spawns):
            for move in range(4):
                if batch.leaf_rewards[spawn, move] != ILLEGAL:
                    batch.leaf_values[spawn, move] = self.value(game, batch.leaves[spawn, move])

    @inline
    def move_value(self, reward: int, value: float) -> float:
        """What a slide is worth, from its reward and its afterstate's value. It rises with that."""
        return reward + value

    @inline
    def value_needed(self, reward: int, move_value: float) -> float:
        """The inverse of `move_value`, which alpha-beta passes its bounds through."""
        return move_value - reward

    @inline
    def terminal_value(self) -> float:
        """What a board with no legal move is worth to a learner."""
        return 0.0

    @inline
    def death_value(self, game: Mechanics, root: U8, lowest: float, highest: float) -> float:
        """What a lost game is worth to a search, given the range of the root's afterstates' values.

        No leaf counts for less, so that dying never looks good.
        """
        return lowest - (1e9 + 1e3 * abs(lowest))

    def points(self, board: Board, move_value: float) -> float:
        """A move's value on this board as users read it. It must keep the moves' order."""
        return move_value

    def chance(self, board: Board, move_value: float, rank: int) -> float | None:
        """The chance that a move of this value leads to a tile of this rank, if it can tell."""
        return None


class RewardsOptional(Evaluator):
    """An evaluator with a field `reward_weight`: 1, or 0 for a search as textbooks teach it."""

    reward_weight: float

    @inline
    def move_value(self, reward: int, value: float) -> float:
        return self.reward_weight * reward + value

    @inline
    def value_needed(self, reward: int, move_value: float) -> float:
        return move_value - self.reward_weight * reward


class LeafModel:
    """What can value a search's leaves: a stored model, or a user's function or network."""

    calls_python = False  # then its kernels are slow, and must run off the main thread
    version = 0  # it rises when the evaluators made so far are out of date

    def evaluator(self, game: Game) -> Evaluator:
        """A new one, for one thread."""
        raise ModelError("This model does not value boards, so it cannot guide a search.")

    def without_rewards(self) -> "LeafModel":
        """The same, for a search that leaves the slides' rewards out."""
        raise InputError(
            "This model's values count on the rewards.",
            "rewards=off is for a heuristic, or a function of your own.",
        )

    def with_weights(self, weights: Mapping[str, object]) -> "LeafModel":
        """The same, with some of its terms' weights changed."""
        raise InputError(f"{min(weights)} is a weight of the heuristic, and this is another model.")

    def preload(self) -> None:
        """Get ready for a long job, which repays moving the model into fast memory."""

    def check(self) -> None:
        """Raise an `AgentError` if an evaluator has failed in a kernel, which cannot raise."""

    def recover(self) -> None:
        """A new piece of work begins, so forget a failure that has been reported."""

    def terms(self, board: Board) -> dict[str, float] | None:
        """The named parts of a board's value, if it has any."""
        return None

    def term_weights(self) -> dict[str, float] | None:
        """The weights that an agent's name can set, if it has any."""
        return None


@routine
def value_of(game: Mechanics, evaluator: Evaluator, after: U8) -> float:
    """`evaluator.value`, for code that is not worth a copy of it."""
    return evaluator.value(game, after)
