"""A position's features: counts of squares, from queen and king distances.

Side 0 is the one to move. A side owns the squares that it reaches in fewer moves than the other,
and holds those where it leads by two or more. The ideas are Lieberum's (2005).
"""

from plyforge.amazons.evaluation.batch import AMAZON, floats, get, put
from plyforge.amazons.evaluation.floods import (
    EMPTY,
    area,
    every_lane,
    king_step,
    overlap,
    queen_step,
    row,
    set_row,
)
from plyforge.amazons.mechanics import AMAZONS
from plyforge.core.arrays import F32, U16, Struct
from plyforge.core.jit import inline, routine
from plyforge.core.vectors import (
    Vector,
    any_bit,
    as_floats,
    larger,
    smaller,
    square_root,
    without,
)

# The planes. The first two have one for every amazon, and the rest one for each side.
SEES, TOUCHES = AMAZON + 2 * AMAZONS, AMAZON + 4 * AMAZONS
_NEXT, QUEEN, KING = 25, 27, 33
REACHED, OWNED, HELD = 0, 2, 4  # offsets from QUEEN and KING
FREE_PLANE = 39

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


@routine
def find_features(batch: Struct, size: int) -> None:
    planes, features = batch.planes, batch.features
    for amazon in range(2 * AMAZONS):
        queen_step(planes, AMAZON + amazon, SEES + amazon, size)
        king_step(planes, AMAZON + amazon, TOUCHES + amazon, size)
    _queen_distances(planes, features, size)
    _king_distances(planes, features, size)
    contested = overlap(planes, QUEEN + REACHED, QUEEN + REACHED + 1, size)
    live = every_lane(0) - contested
    for side in range(2):
        own, owned = side * SIDE_FEATURES, QUEEN + OWNED + side
        reached = overlap(planes, QUEEN + REACHED + side, EMPTY, size)
        live += reached
        put(features, own + QUEEN_OWNED, area(planes, owned, size))
        put(features, own + QUEEN_HELD, area(planes, QUEEN + HELD + side, size))
        put(features, own + KING_OWNED, area(planes, KING + OWNED + side, size))
        put(features, own + KING_HELD, area(planes, KING + HELD + side, size))
        put(features, own + SOLE, as_floats(reached - contested))
        for feature, nearer in ((OWNED_BOTH_WAYS, side), (OWNED_BUT_FAR, 1 - side)):
            shared = overlap(planes, owned, KING + OWNED + nearer, size)
            put(features, own + feature, as_floats(shared))
        _describe_amazons(planes, features, side, size)
    owned = get(features, QUEEN_OWNED) + get(features, SIDE_FEATURES + QUEEN_OWNED)
    put(features, CONTESTED, as_floats(contested))
    put(features, TIED, as_floats(live) - owned)
    put(features, PARITY, as_floats(live & 1))
    put(features, ONE, floats(1))


@inline
def _queen_distances(planes: U16, features: F32, size: int) -> None:
    _start_flood(planes, QUEEN, SEES, size)
    level, growing = 0, True
    while growing or level < 3:
        if level < 3:
            _count_level(planes, features, QUEEN, QUEEN_WITHIN_1, level, size)
        for side in range(2):
            queen_step(planes, QUEEN + REACHED + side, _NEXT + side, size)
        growing = _advance_flood(planes, QUEEN, size)
        level += 1


@inline
def _king_distances(planes: U16, features: F32, size: int) -> None:
    _start_flood(planes, KING, TOUCHES, size)
    for level in range(_KING_STEPS - 1):
        if level < 3:
            _count_level(planes, features, KING, KING_WITHIN_1, level, size)
        for side in range(2):
            king_step(planes, KING + REACHED + side, _NEXT + side, size)
        _advance_flood(planes, KING, size)
    for rank in range(size):
        near = row(planes, KING + REACHED, rank) | row(planes, KING + REACHED + 1, rank)
        for plane in range(OWNED, HELD + 2):
            far = without(row(planes, QUEEN + plane, rank), near)
            set_row(planes, KING + plane, rank, row(planes, KING + plane, rank) | far)


@inline
def _start_flood(planes: U16, flood: int, first_steps: int, size: int) -> None:
    for rank in range(size):
        mine = theirs = every_lane(0)
        for slot in range(AMAZONS):
            mine |= row(planes, first_steps + slot, rank)
            theirs |= row(planes, first_steps + AMAZONS + slot, rank)
        for side, own, other in ((0, mine, theirs), (1, theirs, mine)):
            set_row(planes, flood + REACHED + side, rank, own)
            set_row(planes, flood + OWNED + side, rank, without(own, other))
            set_row(planes, flood + HELD + side, rank, every_lane(0))


@inline
def _advance_flood(planes: U16, flood: int, size: int) -> bool:
    """Add the squares of the `_NEXT` planes, and say whether any was new."""
    new = every_lane(0)
    for rank in range(size):
        mine, theirs = row(planes, flood + REACHED, rank), row(planes, flood + REACHED + 1, rank)
        my_next, their_next = mine | row(planes, _NEXT, rank), theirs | row(planes, _NEXT + 1, rank)
        new |= (mine ^ my_next) | (theirs ^ their_next)
        _claim(planes, flood, rank, mine, my_next, their_next)
        _claim(planes, flood + 1, rank, theirs, their_next, my_next)
    return bool(any_bit(new))


@inline
def _claim(planes: U16, own: int, rank: int, before: Vector, now: Vector, other: Vector) -> None:
    set_row(planes, own + REACHED, rank, now)
    set_row(planes, own + OWNED, rank, row(planes, own + OWNED, rank) | without(now, other))
    set_row(planes, own + HELD, rank, row(planes, own + HELD, rank) | without(before, other))


@inline
def _count_level(planes: U16, features: F32, flood: int, first: int, level: int, size: int) -> None:
    for side in range(2):
        feature = side * SIDE_FEATURES + first + level
        put(features, feature + _WITHIN, area(planes, flood + REACHED + side, size))
        if level < 2:
            put(features, feature + _OWNED_AT, area(planes, flood + OWNED + side, size))


@inline
def _describe_amazons(planes: U16, features: F32, side: int, size: int) -> None:
    """Each amazon's three counts are packed in one word, and sorted by a sorting network."""
    a = b = c = d = enclosed = every_lane(0)
    for amazon in range(side * AMAZONS, (side + 1) * AMAZONS):
        mobility = overlap(planes, SEES + amazon, QUEEN + REACHED + 1 - side, size)
        liberties = overlap(planes, TOUCHES + amazon, TOUCHES + amazon, size)
        invasions = overlap(planes, SEES + amazon, KING + OWNED + 1 - side, size)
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
