"""Selective deepening: search on only while it may change the move, and the move matters.

The *doubt* is how far the two best moves' values shifted at the last depth. In a safe position they
hardly shift. Near danger, each depth finds lost games that the one before did not.
"""

import math

from plyforge.core.arrays import Struct
from plyforge.core.jit import inline

DEEPEST = 4  # without a clock
LEAST_DOUBT = 2e-3  # as a share of the best value, that is worth searching depth 3 for
SHALLOWEST_ADVICE = 3

_MARGIN = 1.0  # doubts; a move further behind the best is dropped
_GROWTH = 6.0  # of the doubt that is worth each further depth, which costs far more than the last
_MEMORY = 0.6  # the share of one depth's doubt that remains at the next
_USUAL_SECONDS = 0.005  # what the deepest search without a clock takes


def least_doubt(seconds: float) -> float:
    """The more time a move may take, the less doubt is worth a deeper search."""
    return LEAST_DOUBT * math.sqrt(min(_USUAL_SECONDS / seconds, 1)) if seconds else LEAST_DOUBT


@inline
def note_doubt(state: Struct) -> None:
    """Call it with the new depth's values in `trial`, and the last one's still in `values`."""
    first, second = (0, 1) if state.trial[0] >= state.trial[1] else (1, 0)
    for move in range(2, 4):
        if state.trial[move] > state.trial[first]:
            first, second = move, first
        elif state.trial[move] > state.trial[second]:
            second = move
    state.doubt *= _MEMORY
    for move in (first, second):
        if state.trial[move] > -math.inf:
            state.doubt = max(state.doubt, abs(state.trial[move] - state.values[move]))


@inline
def narrow(state: Struct, least_doubt: float, keep_all: bool) -> bool:
    """Drop the moves that are out of the running, and say whether the search is settled."""
    best, contenders = max(state.values[0], state.values[1], state.values[2], state.values[3]), 0
    for move in range(4):
        if best - state.values[move] <= _MARGIN * state.doubt:
            contenders += 1
        elif not keep_all:
            state.values[move] = -math.inf
    worth_it = state.doubt > least_doubt * _GROWTH ** (state.depth - 2) * abs(best)
    return contenders < 2 or not worth_it
