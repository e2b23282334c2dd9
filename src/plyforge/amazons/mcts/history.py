"""Correction history: how far the static values of a landing or an arrow were off, elsewhere in
the tree.

The same step comes up in many branches, and the evaluator tends to misjudge it alike in them all.
KataGo calls the idea subtree value bias (Wu, 2020).
"""

import math

from plyforge.amazons.mechanics import STRIDE
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.core.arrays import F32, Struct, unsigned
from plyforge.core.jit import inline

LANDINGS, ARROWS = range(2)
_ERROR, _WEIGHT = range(2)
_SQUARES = STRIDE * LARGEST_SIZE
HISTORY_SHAPE = (2, 2, _SQUARES, _SQUARES, 2)  # [side, kind of step, from, to, figure]

_PRIOR_WEIGHT = 2  # of an error of 0
_LEAST_SLOPE = 0.1


@inline
def corrected(history: F32, start: int, end: int, value: float, share: float) -> float:
    """`history` is one side's, for one kind of step."""
    error = history[unsigned(start), unsigned(end), _ERROR]
    return float(min(max(value + share * error * _slope(value), -1.0), 1.0))


@inline
def note_error(history: F32, start: int, end: int, node: Struct, value: float) -> None:
    """A simulation through the step's node has found `value`."""
    error = (value - node.raw) / max(_slope((value + node.raw) / 2), _LEAST_SLOPE)
    weight = 1 / math.sqrt(max(node.visits - 1, 1))  # so that no one subtree drowns the others
    # An error that all steps share says nothing about any. No step ends where it starts.
    shared = history[0, 0]
    _average(shared, error, weight)
    _average(history[unsigned(start), unsigned(end)], error - shared[_ERROR], weight)


@inline
def _slope(value: float) -> float:
    """Near a sure result, the same misjudgement moves a value less."""
    return 1 - value * value


@inline
def _average(entry: F32, error: float, weight: float) -> None:
    entry[_WEIGHT] += weight
    entry[_ERROR] += (error - entry[_ERROR]) * weight / (entry[_WEIGHT] + _PRIOR_WEIGHT)
