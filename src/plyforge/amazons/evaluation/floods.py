"""Flood fills on 16 positions at once.

A plane holds one bitboard for each of them, as `[rank, lane]`. A rank of all 16 is then one vector,
so a queen's move is a sweep up the board and one down it, with no shuffling between lanes.
"""

from numba import types

from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.core.arrays import U16
from plyforge.core.jit import inline, routine
from plyforge.core.vectors import Vector, VectorType, as_floats, bits_in_bytes

LANES = 16
PLANE = (LARGEST_SIZE, LANES)
EMPTY = 0  # the plane of empty squares

load_words, store_words, every_lane = VectorType(types.uint16, LANES).operations()


@inline
def row(planes: U16, plane: int, rank: int) -> Vector:
    return load_words(planes, (plane * LARGEST_SIZE + rank) * LANES)


@inline
def set_row(planes: U16, plane: int, rank: int, bits: Vector) -> None:
    store_words(planes, (plane * LARGEST_SIZE + rank) * LANES, bits)


@routine
def queen_step(planes: U16, source: int, target: int, size: int) -> None:
    """The empty squares that are one queen's move from a square of `source`."""
    straight = left = right = every_lane(0)
    for rank in range(size):
        here, empty = row(planes, source, rank), row(planes, EMPTY, rank)
        straight, left, right = straight & empty, (left >> 1) & empty, (right << 1) & empty
        set_row(planes, target, rank, straight | left | right | _along_rank(here, empty))
        straight, left, right = straight | here, left | here, right | here
    straight = left = right = every_lane(0)
    for rank in range(size - 1, -1, -1):
        here, empty = row(planes, source, rank), row(planes, EMPTY, rank)
        straight, left, right = straight & empty, (left >> 1) & empty, (right << 1) & empty
        set_row(planes, target, rank, straight | left | right | row(planes, target, rank))
        straight, left, right = straight | here, left | here, right | here


@inline
def _along_rank(here: Vector, empty: Vector) -> Vector:
    # To the right, an addition's carry runs through the empty squares.
    right = (here << 1) & empty
    right |= ((empty + right) ^ empty) & empty
    # To the left, each step doubles the distance covered (Kogge and Stone, 1973).
    left = (here >> 1) & empty
    left |= (left >> 1) & empty
    two = empty & (empty >> 1)
    left |= (left >> 2) & two
    left |= (left >> 4) & two & (two >> 2)
    return right | left | ((left >> 1) & empty)


@inline
def king_step(planes: U16, source: int, target: int, size: int) -> None:
    """The empty squares on or next to a square of `source`."""
    below, here = every_lane(0), _widened(row(planes, source, 0))
    for rank in range(size - 1):
        above = _widened(row(planes, source, rank + 1))
        set_row(planes, target, rank, (below | here | above) & row(planes, EMPTY, rank))
        below, here = here, above
    set_row(planes, target, size - 1, (below | here) & row(planes, EMPTY, size - 1))


@inline
def _widened(bits: Vector) -> Vector:
    return bits | (bits << 1) | (bits >> 1)


@inline
def overlap(planes: U16, first: int, second: int, size: int) -> Vector:
    """How many squares two planes share."""
    total = every_lane(0)
    for rank in range(size):
        total += bits_in_bytes(row(planes, first, rank) & row(planes, second, rank))
    return (total & 255) + (total >> 8)


@inline
def area(planes: U16, plane: int, size: int) -> Vector:
    """How many squares a plane has, as floats."""
    return as_floats(overlap(planes, plane, plane, size))
