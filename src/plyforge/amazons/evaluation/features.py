"""A position's features: counts of squares, from queen and king distances.

Side 0 is the one to move. A side owns the squares that it reaches in fewer moves than the other,
and holds those where it leads by two or more. The ideas are Lieberum's (2005).
"""

import numpy as np
from numba import types

from plyforge.amazons.evaluation.floods import (
    EMPTY,
    LANES,
    PLANE,
    area,
    every_lane,
    king_step,
    overlap,
    queen_step,
    row,
    set_row,
)
from plyforge.amazons.mechanics import AMAZONS, NOWHERE
from plyforge.core.arrays import F32, U16, Struct, signed, unsigned
from plyforge.core.jit import inline, routine
from plyforge.core.vectors import (
    Vector,
    VectorType,
    any_bit,
    as_floats,
    larger,
    smaller,
    square_root,
    without,
)

# The planes. Each of the first three has one for every amazon, and the rest one for each side.
_AMAZON, _SEES, _TOUCHES = range(1, 25, 2 * AMAZONS)
_NEXT, _QUEEN, _KING = 25, 27, 33
_REACHED, _OWNED, _HELD = 0, 2, 4  # offsets from _QUEEN and _KING
_PLANES = 39

# A side's features. Model files depend on this order: a new feature needs a new feature set.
(
    QUEEN_WITHIN_1,
    QUEEN_WITHIN_2,
    QUEEN_WITHIN_3,
    QUEEN_OWNED_AT_1,
    QUEEN_OWNED_AT_2,
    QUEEN_OWNED,
    QUEEN_HELD,
    KING_WITHIN_1,
    KING_WITHIN_2,
    KING_WITHIN_3,
    KING_OWNED_AT_1,
    KING_OWNED_AT_2,
    KING_OWNED,
    KING_HELD,
    SOLE,  # squares that the other side can never reach
    OWNED_BOTH_WAYS,
    OWNED_BUT_FAR,  # by queen's moves, where the other side is nearer by king's moves
    ENCLOSED,  # amazons that see no square which the other side can reach
    BY_AMAZON,  # the next three for each amazon, the least mobile first
) = range(19)
MOBILITY, LIBERTIES, INVASIONS = range(3)
SIDE_FEATURES = BY_AMAZON + 3 * AMAZONS
CONTESTED, TIED, PARITY, ONE = range(2 * SIDE_FEATURES, 2 * SIDE_FEATURES + 4)
FEATURES = ONE + 1

_WITHIN, _OWNED_AT = 0, 3  # offsets from QUEEN_WITHIN_1 and KING_WITHIN_1
_KING_STEPS = 6  # squares further than this from everyone go to their owner by queen's moves

_load, _store, floats = VectorType(types.float32, LANES).operations()


def batch_fields() -> list[tuple[str, type, tuple[int, ...]]]:
    """The fields that the `BATCH` dtype needs here."""
    return [("planes", np.uint16, (_PLANES, *PLANE)), ("features", np.float32, (FEATURES, LANES))]


@inline
def get(rows: F32, index: int) -> Vector:
    return _load(rows, index * LANES)


@inline
def put(rows: F32, index: int, values: Vector) -> None:
    _store(rows, index * LANES, values)


@routine
def fill_lanes(batch: Struct, state: Struct, mover: int) -> None:
    """Put one position in every lane, to be evaluated with `mover` to move."""
    planes = batch.planes
    for rank in range(state.size):
        set_row(planes, EMPTY, rank, every_lane(state.empty[rank]))
        for amazon in range(2 * AMAZONS):
            set_row(planes, _AMAZON + amazon, rank, every_lane(0))
    for amazon in range(2 * AMAZONS):
        square = signed(state.amazons[mover ^ (amazon // AMAZONS), amazon % AMAZONS])
        if square != NOWHERE:
            set_row(planes, _AMAZON + amazon, square >> 4, every_lane(1 << (square & 15)))


@inline
def _toggle(batch: Struct, plane: int, lane: int, square: int) -> None:
    bit = np.uint16(1 << (signed(square) & 15))
    batch.planes[unsigned(plane), unsigned(square >> 4), unsigned(lane)] ^= bit


@inline
def shoot_in_lane(batch: Struct, lane: int, arrow: int) -> None:
    _toggle(batch, EMPTY, lane, arrow)


@inline
def move_in_lane(batch: Struct, lane: int, slot: int, origin: int, landing: int) -> None:
    """Move an amazon of the side that is not to move next."""
    for square in (signed(origin), signed(landing)):
        _toggle(batch, EMPTY, lane, square)
        _toggle(batch, _AMAZON + AMAZONS + slot, lane, square)


@routine
def find_features(batch: Struct, size: int) -> None:
    planes, features = batch.planes, batch.features
    for amazon in range(2 * AMAZONS):
        queen_step(planes, _AMAZON + amazon, _SEES + amazon, size)
        king_step(planes, _AMAZON + amazon, _TOUCHES + amazon, size)
    _queen_distances(planes, features, size)
    _king_distances(planes, features, size)
    contested = overlap(planes, _QUEEN + _REACHED, _QUEEN + _REACHED + 1, size)
    live = every_lane(0) - contested
    for side in range(2):
        own, owned = side * SIDE_FEATURES, _QUEEN + _OWNED + side
        reached = overlap(planes, _QUEEN + _REACHED + side, EMPTY, size)
        live += reached
        put(features, own + QUEEN_OWNED, area(planes, owned, size))
        put(features, own + QUEEN_HELD, area(planes, _QUEEN + _HELD + side, size))
        put(features, own + KING_OWNED, area(planes, _KING + _OWNED + side, size))
        put(features, own + KING_HELD, area(planes, _KING + _HELD + side, size))
        put(features, own + SOLE, as_floats(reached - contested))
        for feature, nearer in ((OWNED_BOTH_WAYS, side), (OWNED_BUT_FAR, 1 - side)):
            shared = overlap(planes, owned, _KING + _OWNED + nearer, size)
            put(features, own + feature, as_floats(shared))
        _describe_amazons(planes, features, side, size)
    owned = get(features, QUEEN_OWNED) + get(features, SIDE_FEATURES + QUEEN_OWNED)
    put(features, CONTESTED, as_floats(contested))
    put(features, TIED, as_floats(live) - owned)
    put(features, PARITY, as_floats(live & 1))
    put(features, ONE, floats(1))


@inline
def _queen_distances(planes: U16, features: F32, size: int) -> None:
    _start_flood(planes, _QUEEN, _SEES, size)
    level, growing = 0, True
    while growing or level < 3:
        if level < 3:
            _count_level(planes, features, _QUEEN, QUEEN_WITHIN_1, level, size)
        for side in range(2):
            queen_step(planes, _QUEEN + _REACHED + side, _NEXT + side, size)
        growing = _advance_flood(planes, _QUEEN, size)
        level += 1


@inline
def _king_distances(planes: U16, features: F32, size: int) -> None:
    _start_flood(planes, _KING, _TOUCHES, size)
    for level in range(_KING_STEPS - 1):
        if level < 3:
            _count_level(planes, features, _KING, KING_WITHIN_1, level, size)
        for side in range(2):
            king_step(planes, _KING + _REACHED + side, _NEXT + side, size)
        _advance_flood(planes, _KING, size)
    for rank in range(size):
        near = row(planes, _KING + _REACHED, rank) | row(planes, _KING + _REACHED + 1, rank)
        for plane in range(_OWNED, _HELD + 2):
            far = without(row(planes, _QUEEN + plane, rank), near)
            set_row(planes, _KING + plane, rank, row(planes, _KING + plane, rank) | far)


@inline
def _start_flood(planes: U16, flood: int, first_steps: int, size: int) -> None:
    for rank in range(size):
        mine = theirs = every_lane(0)
        for slot in range(AMAZONS):
            mine |= row(planes, first_steps + slot, rank)
            theirs |= row(planes, first_steps + AMAZONS + slot, rank)
        for side, own, other in ((0, mine, theirs), (1, theirs, mine)):
            set_row(planes, flood + _REACHED + side, rank, own)
            set_row(planes, flood + _OWNED + side, rank, without(own, other))
            set_row(planes, flood + _HELD + side, rank, every_lane(0))


@inline
def _advance_flood(planes: U16, flood: int, size: int) -> bool:
    """Add the squares of the `_NEXT` planes, and say whether any was new."""
    new = every_lane(0)
    for rank in range(size):
        mine, theirs = row(planes, flood + _REACHED, rank), row(planes, flood + _REACHED + 1, rank)
        my_next, their_next = mine | row(planes, _NEXT, rank), theirs | row(planes, _NEXT + 1, rank)
        new |= (mine ^ my_next) | (theirs ^ their_next)
        _claim(planes, flood, rank, mine, my_next, their_next)
        _claim(planes, flood + 1, rank, theirs, their_next, my_next)
    return bool(any_bit(new))


@inline
def _claim(planes: U16, own: int, rank: int, before: Vector, now: Vector, other: Vector) -> None:
    set_row(planes, own + _REACHED, rank, now)
    set_row(planes, own + _OWNED, rank, row(planes, own + _OWNED, rank) | without(now, other))
    set_row(planes, own + _HELD, rank, row(planes, own + _HELD, rank) | without(before, other))


@inline
def _count_level(planes: U16, features: F32, flood: int, first: int, level: int, size: int) -> None:
    for side in range(2):
        feature = side * SIDE_FEATURES + first + level
        put(features, feature + _WITHIN, area(planes, flood + _REACHED + side, size))
        if level < 2:
            put(features, feature + _OWNED_AT, area(planes, flood + _OWNED + side, size))


@inline
def _describe_amazons(planes: U16, features: F32, side: int, size: int) -> None:
    """Each amazon's three counts are packed in one word, and sorted by a sorting network."""
    a = b = c = d = enclosed = every_lane(0)
    for amazon in range(side * AMAZONS, (side + 1) * AMAZONS):
        mobility = overlap(planes, _SEES + amazon, _QUEEN + _REACHED + 1 - side, size)
        liberties = overlap(planes, _TOUCHES + amazon, _TOUCHES + amazon, size)
        invasions = overlap(planes, _SEES + amazon, _KING + _OWNED + 1 - side, size)
        enclosed += smaller(mobility, every_lane(1)) ^ 1
        a, b, c, d = b, c, d, (mobility << 10) | (liberties << 6) | invasions
    a, b, c, d = smaller(a, b), larger(a, b), smaller(c, d), larger(c, d)
    a, b, c, d = smaller(a, c), smaller(b, d), larger(a, c), larger(b, d)
    feature = side * SIDE_FEATURES + BY_AMAZON
    for counts in (a, smaller(b, c), larger(b, c), d):
        put(features, feature + MOBILITY, square_root(as_floats(counts >> 10)))
        put(features, feature + LIBERTIES, square_root(as_floats((counts >> 6) & 15)))
        put(features, feature + INVASIONS, square_root(as_floats(counts & 63)))
        feature += 3
    put(features, side * SIDE_FEATURES + ENCLOSED, as_floats(enclosed))
