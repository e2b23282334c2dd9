"""The outlook: a learned factor on a board's value, for each collection of large tiles.

How long a game lasts after its present danger depends on which large tiles it has, and relative
codes hide that. Alone, the patterns would learn the mean over all boards that look alike, and each
merge of large tiles would bring good or bad news. A player puts off bad news, at a real cost, and
a search puts it off better still.

The factors are a network's last table, and learn as any weights do. Model files hold them, so
these formulas must never change.
"""

import numpy as np

from plyforge.core.jit import inline
from plyforge.core.vectors import Vector, smaller, total

_MOST_BITS = 22
_USUAL_VALUE = 5000.0  # a weight is the moves that it adds to a board of this value
_LEAST_FACTOR = 0.1  # so that safer boards always count for more
_MIX, _REMIX = 0x9E3779B1, 0x85EBCA6B


def outlook_bits(pattern_weights: int) -> int:
    """Of an index. The table is at most an eighth as large as those of the patterns."""
    return min(max(pattern_weights.bit_length() - 4, 1), _MOST_BITS)


@inline
def outlook_index(ranks: Vector, first: int, bits: int) -> np.uint32:
    """A hash of the tiles from rank `first` on, wherever they lie."""
    zero = ranks ^ ranks
    keys = (ranks - smaller(ranks, zero + (first - 1))) * _MIX
    keys = (keys ^ (keys >> 15)) * _REMIX  # after one round, many keys add up to others
    return np.uint32(total(keys ^ (keys >> 13)) * _MIX) >> np.uint32(32 - bits)


@inline
def outlook_factor(weight: float) -> float:
    return max(1 + weight * (1 / _USUAL_VALUE), _LEAST_FACTOR)
