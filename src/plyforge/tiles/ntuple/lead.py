"""In a new network, the patterns before the first context learn alone for a while.

Alone, they find the strategy of a chain from a corner. All together often settle on a worse one.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, I64
from plyforge.core.jit import inline
from plyforge.tiles.ntuple.layout import Layout

_MOVES, _BUDGET_SHARE = 60_000_000, 0.2  # the lead ends when either is used


class Lead(NamedTuple):
    """All threads share one. It ends inside the kernel, so that a seed repeats at any speed."""

    shares: F32  # [feature]: the ones that the update rules read
    later_shares: F32
    moves_left: I64  # [1]
    budget_share: float

    @inline
    def advance(self, moves: int, budget_used: float) -> None:
        if self.moves_left[0] > 0:
            left = 0 if budget_used >= self.budget_share else self.moves_left[0] - moves
            self.moves_left[0] = left
            if left <= 0:
                for feature in range(len(self.shares)):
                    self.shares[feature] = self.later_shares[feature]


def new_lead(layout: Layout, is_blank: bool) -> Lead:
    leading = next((number for number, each in enumerate(layout.contexts) if each), 0) * is_blank
    moves = np.array([_MOVES if leading else 0], np.int64)
    return Lead(layout.shares(leading or None), layout.shares(), moves, _BUDGET_SHARE)
