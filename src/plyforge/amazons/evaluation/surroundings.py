"""Features that tell where things are: each amazon's surroundings, and the shape of a territory.

They go on from the planes of `features`. Model files depend on their order.
"""

from plyforge.amazons.evaluation.batch import AMAZON, NOBODY, floats, put
from plyforge.amazons.evaluation.features import (
    FEATURES,
    FREE_PLANE,
    HELD,
    KING,
    OWNED,
    QUEEN,
    REACHED,
    SEES,
    TOUCHES,
)
from plyforge.amazons.evaluation.floods import (
    EMPTY,
    LANES,
    area,
    every_lane,
    king_step,
    load_words,
    overlap,
    queen_step,
    row,
    set_row,
    store_words,
)
from plyforge.amazons.mechanics import AMAZONS, NOWHERE
from plyforge.core.arrays import F32, U16, Struct
from plyforge.core.jit import inline, routine
from plyforge.core.vectors import Vector, as_floats, larger, smaller, square_root, without

# Rows of `batch.features`: after the counts, those of the board, and then those of each amazon.
_SIDE_FEATURES = 7
BOARD_FEATURES = FEATURES + 2 * _SIDE_FEATURES + 2
AMAZON_FEATURES = 16
LAST_FEATURE = BOARD_FEATURES + 2 * AMAZONS * AMAZON_FEATURES
PLACE, RING = range(2)  # an amazon's patterns: its distances to the edges; its empty neighbours
PLACES, RINGS = 25, 512

# The planes. An amazon's *room* is within three king's moves, and its *range* two queen's moves.
_ROOM, _RANGE = FREE_PLANE, FREE_PLANE + 2 * AMAZONS
_ANY, _ONLY = 0, 2  # offsets from the next three: a side's squares; those of just one amazon
_SEEN, _ROOMS, _RANGES = range(_RANGE + 2 * AMAZONS, _RANGE + 2 * AMAZONS + 12, 4)
_SCRATCH, _EDGE, _DEAD_END, _NARROW = range(_RANGES + 4, _RANGES + 8)

_FAR = 7  # king's moves; amazons further apart count as this far


@routine
def find_surroundings(batch: Struct, size: int) -> None:
    planes, features = batch.planes, batch.features
    for amazon in range(2 * AMAZONS):
        king_step(planes, TOUCHES + amazon, _SCRATCH, size)
        put(features, _first_row(amazon), _root(planes, _SCRATCH, _SCRATCH, size))
        king_step(planes, _SCRATCH, _ROOM + amazon, size)
        queen_step(planes, SEES + amazon, _RANGE + amazon, size)
        for rank in range(size):
            both = row(planes, SEES + amazon, rank) | row(planes, _RANGE + amazon, rank)
            set_row(planes, _RANGE + amazon, rank, both)
    for each, by_side in ((SEES, _SEEN), (_ROOM, _ROOMS), (_RANGE, _RANGES)):
        for side in range(2):
            _gather(planes, each + side * AMAZONS, by_side + side, size)
    _find_shapes(planes, size)
    for side in range(2):
        _describe_territory(planes, features, side, size)
    put(features, BOARD_FEATURES - 2, area(planes, EMPTY, size))
    is_landing = smaller(load_words(batch.shooters, 0) ^ NOBODY, every_lane(1))
    put(features, BOARD_FEATURES - 1, as_floats(is_landing))
    for amazon in range(2 * AMAZONS):
        _describe_amazon(batch, amazon, size)
        _find_patterns(batch, amazon, size)


@inline
def _first_row(amazon: int) -> int:
    return BOARD_FEATURES + amazon * AMAZON_FEATURES


@inline
def _root(planes: U16, first: int, second: int, size: int) -> Vector:
    return square_root(as_floats(overlap(planes, first, second, size)))


@inline
def _gather(planes: U16, first: int, target: int, size: int) -> None:
    for rank in range(size):
        once = twice = every_lane(0)
        for slot in range(AMAZONS):
            bits = row(planes, first + slot, rank)
            once, twice = once | bits, twice | (once & bits)
        set_row(planes, target + _ANY, rank, once)
        set_row(planes, target + _ONLY, rank, without(once, twice))


@inline
def _find_shapes(planes: U16, size: int) -> None:
    """The edge; and the squares with at most one empty neighbour, and with at most three."""
    below, here = every_lane(0), row(planes, EMPTY, 0)
    for rank in range(size):
        above = row(planes, EMPTY, rank + 1) if rank + 1 < size else every_lane(0)
        one = two = three = four = every_lane(0)
        sideways = here << 1, here >> 1, below << 1, below >> 1, above << 1, above >> 1
        for bits in (below, above) + sideways:  # noqa: RUF005 (Numba cannot unpack)
            one, two, three, four = (
                one | bits,
                two | one & bits,
                three | two & bits,
                four | three & bits,
            )
        set_row(planes, _DEAD_END, rank, without(here, two))
        set_row(planes, _NARROW, rank, without(here, four))
        set_row(planes, _EDGE, rank, here & (1 | 1 << (size - 1)) if 0 < rank < size - 1 else here)
        below, here = here, above


@inline
def _describe_territory(planes: U16, features: F32, side: int, size: int) -> None:
    owned, other = QUEEN + OWNED + side, 1 - side
    king_step(planes, _SEEN + _ANY + other, _SCRATCH, size)
    pairs = (
        (owned, _EDGE),
        (owned, _DEAD_END),
        (owned, _NARROW),
        (owned, _SCRATCH),  # the frontier
        (owned, _ROOMS + _ANY + other),
        (_SEEN + _ONLY + side, _SEEN + _ANY + other),
        (QUEEN + HELD + side, KING + HELD + side),
    )
    for place in range(_SIDE_FEATURES):
        first, second = pairs[place]
        shared = as_floats(overlap(planes, first, second, size))
        put(features, FEATURES + side * _SIDE_FEATURES + place, shared)


@inline
def _describe_amazon(batch: Struct, amazon: int, size: int) -> None:
    planes, features, side = batch.planes, batch.features, amazon // AMAZONS
    sees, room, range_, other = SEES + amazon, _ROOM + amazon, _RANGE + amazon, 1 - side
    pairs = (
        (sees, EMPTY),
        (sees, QUEEN + REACHED + other),
        (sees, _SEEN + _ANY + other),
        (sees, KING + OWNED + other),
        (sees, _SEEN + _ONLY + side),
        (TOUCHES + amazon, _SEEN + _ANY + other),
        (room, KING + OWNED + side),
        (room, _ROOMS + _ONLY + side),
        (room, _ROOMS + _ANY + other),
        (range_, EMPTY),
        (range_, _RANGES + _ONLY + side),
        (range_, QUEEN + OWNED + other),
    )
    first = _first_row(amazon) + 1
    for place in range(len(pairs)):
        put(features, first + place, _root(planes, pairs[place][0], pairs[place][1], size))
    for place, whose in ((12, side), (13, other)):
        put(features, first + place, floats(3) / as_floats(_nearest(batch, amazon, whose)))
    shoots = smaller(load_words(batch.shooters, 0) ^ amazon, every_lane(1)) ^ 1
    put(features, first + 14, as_floats(shoots * 3))


@inline
def _nearest(batch: Struct, amazon: int, side: int) -> Vector:
    """King's moves, on an open board, to the nearest other amazon of a side."""
    own, nearest = load_words(batch.squares, amazon * LANES), every_lane(_FAR)
    for other in range(side * AMAZONS, (side + 1) * AMAZONS):
        square = load_words(batch.squares, other * LANES)
        if other != amazon and NOWHERE not in (batch.squares[other, 0], batch.squares[amazon, 0]):
            apart = larger(_gap(own & 15, square & 15), _gap(own >> 4, square >> 4))
            nearest = smaller(nearest, apart)
    return larger(nearest, every_lane(1))


@inline
def _gap(first: Vector, second: Vector) -> Vector:
    return larger(first, second) - smaller(first, second)


@inline
def _find_patterns(batch: Struct, amazon: int, size: int) -> None:
    """An amazon that a side lacks counts as walled up in a corner."""
    planes, squares = batch.planes, load_words(batch.squares, amazon * LANES)
    last = every_lane(size - 1)
    file, rank = smaller(squares & 15, last), smaller(squares >> 4, last)
    place = smaller(file, last - file) * 5 + smaller(rank, last - rank)
    store_words(batch.patterns, (2 * amazon + PLACE) * LANES, place)
    below = level = above = every_lane(0)
    for each in range(size):
        # All ones in the lanes whose amazon is on this rank.
        is_here = every_lane(0) - smaller(row(planes, AMAZON + amazon, each), every_lane(1))
        level |= row(planes, EMPTY, each) & is_here
        below |= row(planes, EMPTY, each - 1) & is_here if each else below
        above |= row(planes, EMPTY, each + 1) & is_here if each + 1 < size else above
    ring = every_lane(0)
    for bits in (below, level, above):
        ring = ring << 3 | (bits << 1 >> file) & 7
    store_words(batch.patterns, (2 * amazon + RING) * LANES, ring)
