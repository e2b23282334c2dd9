"""The outlook: a learned factor on a survival network's values, for each sum of the tiles.

How long a game lasts after its present danger depends on which large tiles it has, and relative
codes hide that. Alone, the weights would learn the mean over all boards that look alike, and each
merge of large tiles would bring good or bad news. A player puts off bad news, at a real cost, and
a search puts it off better still.

The sum says which tiles a game is building, so the factor takes up the news, and leaves the danger
to the weights. No move changes the sum, so only learning and advice need the factor.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, U8, unsigned
from plyforge.core.jit import inline
from plyforge.tiles.board import Board
from plyforge.tiles.mechanics import Mechanics

# Model files hold the factors, so the width of a row must never change.
_ROW_WIDTH = 16  # in smallest tiles
_ROWS = 1 << 15  # the last stands for all larger sums
_RATE = 4e-6  # for each move of TD error
_LEAST = 0.2  # the weights' errors are divided by the factor


class _Factors(NamedTuple):
    factors: F32  # [row]
    rate: float = _RATE


class Outlook(_Factors):
    """All threads share the factors, and take no locks."""

    @inline
    def row(self, game: Mechanics, board: U8) -> int:
        total = 0
        for cell in range(game.cells):
            total += game.faces[board[cell]]
        return min(unsigned(total) // unsigned(_ROW_WIDTH * game.faces[1]), unsigned(_ROWS - 1))

    @inline
    def factor(self, row: int) -> float:
        return float(self.factors[row])

    @inline
    def scaled(self, row: int, move_value: float) -> float:
        """The move itself counts in full."""
        return 1.0 + self.factor(row) * (move_value - 1.0)

    @inline
    def learn(self, row: int, error: float, alpha: float) -> None:
        self.factors[row] = max(self.factors[row] + self.rate * alpha * error, _LEAST)

    def scaled_on(self, board: Board, move_value: float) -> float:
        row = sum(board.faces) // (_ROW_WIDTH * board.game.rules.face(1))
        return self.scaled(min(row, _ROWS - 1), move_value)


class NoOutlook(Outlook):
    """A network of scores has none, and its kernels are compiled without it."""

    @inline
    def row(self, game: Mechanics, board: U8) -> int:
        return unsigned(0)

    @inline
    def factor(self, row: int) -> float:
        return 1.0

    @inline
    def scaled(self, row: int, move_value: float) -> float:
        return move_value

    @inline
    def learn(self, row: int, error: float, alpha: float) -> None:
        pass


def all_factors(stored: F32 | tuple[()] = ()) -> F32:
    """Those that are not given are 1."""
    factors = np.ones(_ROWS, np.float32)
    factors[: len(stored)] = stored
    if not (np.isfinite(factors).all() and factors.min() > 0):
        raise ValueError("its outlook is impossible")
    return factors


def learned_factors(factors: F32) -> F32:
    """As many as a file needs."""
    return factors[: np.flatnonzero(factors != 1).max(initial=0) + 1]
