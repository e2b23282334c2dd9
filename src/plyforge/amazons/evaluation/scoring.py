"""From features to a value between -1 (lost) and 1 (won), for the side to move.

The classic evaluation is a weighted sum of named terms. A learned one adds the units of a small
network to those terms. Either way there is a set of weights for each of a few phases of the game,
and a position blends the two that are nearest to its number of contested squares.
"""

from typing import NamedTuple

from plyforge.amazons.evaluation.batch import Evaluator, floats, get, put
from plyforge.amazons.evaluation.features import (
    BY_AMAZON,
    CONTESTED,
    ENCLOSED,
    INVASIONS,
    KING_HELD,
    KING_OWNED,
    KING_WITHIN_2,
    LIBERTIES,
    MOBILITY,
    QUEEN_HELD,
    QUEEN_OWNED,
    QUEEN_WITHIN_1,
    QUEEN_WITHIN_2,
    SIDE_FEATURES,
    SOLE,
    TIED,
    find_features,
)
from plyforge.amazons.mechanics import AMAZONS
from plyforge.core.arrays import F32, Struct
from plyforge.core.jit import inline, routine
from plyforge.core.vectors import Vector, larger, smaller, square_root

PHASES = (0.0, 4.0, 12.0, 28.0, 52.0, 92.0)  # contested squares
TERMS = (
    "tempo",
    "ties",
    "queen_territory",
    "queen_lead",
    "king_territory",
    "king_lead",
    "sole_territory",
    "queen_closeness",
    "king_closeness",
    "enclosed",
    "mobility",
    "least_mobility",
    "liberties",
    "invasions",
)
TERM_COUNT = len(TERMS)
UNIT_BLOCK = 4  # a layer's width is a multiple of this


class _Layers(NamedTuple):
    first: F32  # [unit, feature]
    second: F32  # [unit, unit of the first layer and then a bias]
    phases: F32  # [phase, term and then unit of the second layer]


class Weights(Evaluator, _Layers):
    """An evaluator of whole-board counts. The classic one has no units.

    It values a landing as if no arrow were to come.
    """

    @routine
    def score(self, batch: Struct, size: int, lanes: int) -> None:
        find_features(batch, size)
        find_terms(batch.features, batch.terms)
        if len(self.first):
            _layer(self.first, batch.features, batch.hidden, 0)
            put(batch.hidden, len(self.first), floats(1))
            _layer(self.second, batch.hidden, batch.terms, TERM_COUNT)
        sum_terms(self.phases, batch)


@inline
def sum_terms(phases: F32, batch: Struct) -> None:
    """Fill `batch.values`."""
    contested = get(batch.features, CONTESTED)
    lower = total = _weighted_sum(phases[0], batch.terms)
    for phase in range(1, len(PHASES)):
        share = (contested - PHASES[phase - 1]) * (1 / (PHASES[phase] - PHASES[phase - 1]))
        share = smaller(larger(share, floats(0)), floats(1))
        upper = _weighted_sum(phases[phase], batch.terms)
        total, lower = total + (upper - lower) * share, upper
    # Unlike tanh, this curve gives the same bits on every CPU, and still ranks lopsided positions.
    put(batch.values, 0, total / square_root(total * total + 1))


@inline
def _lead(features: F32, feature: int) -> Vector:
    return get(features, feature) - get(features, SIDE_FEATURES + feature)


@inline
def _lead_of_amazons(features: F32, count: int) -> Vector:
    total = floats(0)
    for place in range(AMAZONS):
        total += _lead(features, BY_AMAZON + 3 * place + count)
    return total


@inline
def find_terms(features: F32, terms: F32) -> None:
    """In the order of `TERMS`."""
    values = (
        floats(1),
        get(features, TIED),
        _lead(features, QUEEN_OWNED),
        _lead(features, QUEEN_HELD),
        _lead(features, KING_OWNED),
        _lead(features, KING_HELD),
        _lead(features, SOLE),
        _lead(features, QUEEN_WITHIN_1) + _lead(features, QUEEN_WITHIN_2) * 0.5,
        _lead(features, KING_WITHIN_2),
        _lead(features, ENCLOSED),
        _lead_of_amazons(features, MOBILITY),
        _lead(features, BY_AMAZON + MOBILITY),
        _lead_of_amazons(features, LIBERTIES),
        _lead_of_amazons(features, INVASIONS),
    )
    for term in range(TERM_COUNT):
        put(terms, term, values[term])


@inline
def _layer(weights: F32, inputs: F32, outputs: F32, first_output: int) -> None:
    """A dense layer with ReLU, four units at a time to hide the latency of the additions."""
    for unit in range(0, len(weights), UNIT_BLOCK):
        a = b = c = d = floats(0)
        wa, wb, wc, wd = weights[unit], weights[unit + 1], weights[unit + 2], weights[unit + 3]
        for place in range(weights.shape[1]):
            x = get(inputs, place)
            a, b, c, d = a + x * wa[place], b + x * wb[place], c + x * wc[place], d + x * wd[place]
        for offset, total in ((0, a), (1, b), (2, c), (3, d)):
            put(outputs, first_output + unit + offset, larger(total, floats(0)))


@inline
def _weighted_sum(weights: F32, inputs: F32) -> Vector:
    """The number of weights is even."""
    even = odd = floats(0)
    for place in range(0, len(weights), 2):
        even += get(inputs, place) * weights[place]
        odd += get(inputs, place + 1) * weights[place + 1]
    return even + odd
