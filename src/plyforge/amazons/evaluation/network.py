"""An evaluator that sees squares.

One small layer looks at each amazon: where it stands, which of its neighbours are empty, and what
it reaches. Its units are summed over each side's amazons, so their order does not matter (Zaheer
et al., 2017), and join the board's counts in two further layers. Landings have output weights of
their own, which predict the value after the best arrow.
"""

from typing import NamedTuple

from plyforge.amazons.evaluation.batch import NOBODY, Evaluator, floats, get, put
from plyforge.amazons.evaluation.features import find_features
from plyforge.amazons.evaluation.scoring import TERM_COUNT, find_terms, sum_terms
from plyforge.amazons.evaluation.surroundings import (
    AMAZON_FEATURES,
    BOARD_FEATURES,
    PLACE,
    PLACES,
    RING,
    find_surroundings,
)
from plyforge.amazons.mechanics import AMAZONS
from plyforge.core.arrays import F32, Struct, signed, unsigned
from plyforge.core.jit import inline, routine
from plyforge.core.vectors import Vector, larger

# Here a vector is 16 units of one lane, since a pattern's weights are looked up lane by lane.
UNITS = 16  # of the amazons' layer, and of the last
FIRST_UNITS = 2 * UNITS
FIRST_INPUTS = BOARD_FEATURES + 2 * UNITS

_POOLED, _FIRST = 0, 32  # rows of `batch.hidden`, two for each lane


class _Layers(NamedTuple):
    amazons: F32  # [feature of an amazon, unit]
    patterns: F32  # [place and then ring, unit]
    first: F32  # [feature of the board and then pooled unit, unit]
    second: F32  # [unit of the first layer and then a bias, unit]
    phases: F32  # [phase, term and then unit of the second layer]
    landings: F32  # the same, for landings


class SquareNetwork(Evaluator, _Layers):
    @routine
    def score(self, batch: Struct, size: int, lanes: int) -> None:
        find_inputs(batch, size)
        # Two lanes at a time share each weight's load, and hide the latency of the additions.
        for lane in range(0, lanes, 2):
            for each in (lane, lane + 1):
                self._pool(batch, each, 0)
                self._pool(batch, each, 1)
            self._first_layer(batch, lane)
            self._second_layer(batch, lane)
        sum_terms(self.phases if batch.shooters[0] == NOBODY else self.landings, batch)

    @inline
    def _pool(self, batch: Struct, lane: int, side: int) -> None:
        first = side * AMAZONS
        a, b = self._embedding(batch, lane, first), self._embedding(batch, lane, first + 1)
        c, d = self._embedding(batch, lane, first + 2), self._embedding(batch, lane, first + 3)
        for feature in range(AMAZON_FEATURES):
            weights = get(self.amazons, feature)
            at = BOARD_FEATURES + first * AMAZON_FEATURES + feature
            a += weights * _at(batch.features, at, lane)
            b += weights * _at(batch.features, at + AMAZON_FEATURES, lane)
            c += weights * _at(batch.features, at + 2 * AMAZON_FEATURES, lane)
            d += weights * _at(batch.features, at + 3 * AMAZON_FEATURES, lane)
        put(batch.hidden, _POOLED + 2 * lane + side, _relu(a) + _relu(b) + _relu(c) + _relu(d))

    @inline
    def _embedding(self, batch: Struct, lane: int, amazon: int) -> Vector:
        place = signed(batch.patterns[unsigned(amazon), PLACE, unsigned(lane)])
        ring = signed(batch.patterns[unsigned(amazon), RING, unsigned(lane)])
        return get(self.patterns, place) + get(self.patterns, PLACES + ring)

    @inline
    def _first_layer(self, batch: Struct, lane: int) -> None:
        a = b = c = d = floats(0)
        for feature in range(BOARD_FEATURES):
            low, high = get(self.first, 2 * feature), get(self.first, 2 * feature + 1)
            x, y = _at(batch.features, feature, lane), _at(batch.features, feature, lane + 1)
            a, b, c, d = a + low * x, b + high * x, c + low * y, d + high * y
        for side in range(2):
            pooled = _POOLED + 2 * lane + side
            for unit in range(UNITS):
                feature = BOARD_FEATURES + side * UNITS + unit
                low, high = get(self.first, 2 * feature), get(self.first, 2 * feature + 1)
                x, y = _at(batch.hidden, pooled, unit), _at(batch.hidden, pooled + 2, unit)
                a, b, c, d = a + low * x, b + high * x, c + low * y, d + high * y
        for place, total in enumerate((a, b, c, d)):
            put(batch.hidden, _FIRST + 2 * lane + place, _relu(total))

    @inline
    def _second_layer(self, batch: Struct, lane: int) -> None:
        a = c = get(self.second, FIRST_UNITS)
        b = d = floats(0)
        first = _FIRST + 2 * lane
        for unit in range(UNITS):
            low, high = get(self.second, unit), get(self.second, UNITS + unit)
            a += low * _at(batch.hidden, first, unit)
            b += high * _at(batch.hidden, first + 1, unit)
            c += low * _at(batch.hidden, first + 2, unit)
            d += high * _at(batch.hidden, first + 3, unit)
        put(batch.hidden, first, _relu(a + b))
        put(batch.hidden, first + 2, _relu(c + d))
        for unit in range(UNITS):
            batch.terms[TERM_COUNT + unit, unsigned(lane)] = _at(batch.hidden, first, unit)
            batch.terms[TERM_COUNT + unit, unsigned(lane + 1)] = _at(batch.hidden, first + 2, unit)


@routine
def find_inputs(batch: Struct, size: int) -> None:
    find_features(batch, size)
    find_terms(batch.features, batch.terms)
    find_surroundings(batch, size)


@inline
def _at(rows: F32, row: int, place: int) -> float:
    return rows[unsigned(row), unsigned(place)]  # type: ignore[no-any-return]


@inline
def _relu(totals: Vector) -> Vector:
    return larger(totals, floats(0))
