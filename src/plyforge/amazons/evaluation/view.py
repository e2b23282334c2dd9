"""A position as a user's function sees it.

What the function asks for is worked out for all the lanes of the batch at once, and only then.
"""

from typing import NamedTuple

from plyforge.amazons.evaluation.batch import AMAZON
from plyforge.amazons.evaluation.features import FREE_PLANE
from plyforge.amazons.evaluation.floods import (
    EMPTY,
    LANES,
    every_lane,
    king_step,
    load_words,
    overlap,
    queen_step,
    row,
    set_row,
    store_words,
)
from plyforge.amazons.mechanics import AMAZONS
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.core.arrays import I16, Struct, Structs, signed
from plyforge.core.intrinsics import read_only
from plyforge.core.jit import inline, kernel, routine, viewing
from plyforge.core.vectors import any_bit, larger, smaller, without

MINE, THEIRS, ARROW = 1, 2, 3  # on a board; 0 is an empty square
UNREACHED = 127

_QUEEN, _KING, _BOARD, _MOBILITY, _TERRITORY = (
    0,
    2,
    4,
    5,
    6,
)  # bits of `ready`; the first 5 are maps
_REACHED, _NEXT, _DIGITS = FREE_PLANE, FREE_PLANE + 1, FREE_PLANE + 2  # planes


class _Lane(NamedTuple):
    batch: Struct
    lane: int
    size: int


class View(_Lane):
    """Side 0 is the one to move, and 1 its opponent. Arrays go by [rank, file], from a1."""

    @viewing
    def board(self) -> I16:
        """0 for an empty square, or else MINE, THEIRS or ARROW."""
        return self._map(_BOARD)

    @viewing
    def queen_distances(self, side: int) -> I16:
        """The fewest queen's moves to each empty square; UNREACHED for the others."""
        return self._map(_QUEEN + _checked(side))

    @viewing
    def king_distances(self, side: int) -> I16:
        return self._map(_KING + _checked(side))

    @viewing
    def mobility(self, side: int) -> I16:
        """For each of four amazons, how many squares it can move to."""
        _need(self.batch, _MOBILITY)
        counts: I16 = self.batch.counts[_checked(side), :AMAZONS, self.lane]
        return read_only(counts)

    @inline
    def territory(self, side: int) -> int:
        """How many squares the side reaches in fewer queen's moves than the other."""
        _need(self.batch, _TERRITORY)
        return signed(self.batch.counts[_checked(side), AMAZONS, self.lane])

    @viewing
    def _map(self, which: int) -> I16:
        _need(self.batch, which)
        found: I16 = self.batch.maps[which, : self.size, : self.size, self.lane]
        return read_only(found)


@inline
def _checked(side: int) -> int:
    if side != 0 and side != 1:
        raise IndexError("a side is 0, the one to move, or 1")
    return signed(side)


@inline
def _need(batch: Struct, which: int) -> None:
    if not batch.ready >> which & 1:
        _work_out(batch, signed(which))


@routine
def _work_out(batch: Struct, which: int) -> None:
    if which == _TERRITORY:
        for side in range(2):
            if not batch.ready >> side & 1:
                _find_distances(batch, side)
        _count_territory(batch)
    elif which == _MOBILITY:
        for amazon in range(2 * AMAZONS):
            queen_step(batch.planes, AMAZON + amazon, _NEXT, batch.size)
            place = (amazon + amazon // AMAZONS) * LANES
            store_words(batch.counts, place, overlap(batch.planes, _NEXT, _NEXT, batch.size))
    elif which == _BOARD:
        _draw_board(batch)
    else:
        _find_distances(batch, which)
    batch.ready |= 1 << which


@inline
def _square(which: int, rank: int, file: int) -> int:
    return ((which * LARGEST_SIZE + rank) * LARGEST_SIZE + file) * LANES


@inline
def _amazons(batch: Struct, side: int, rank: int) -> Struct:
    found = every_lane(0)
    for slot in range(AMAZONS):
        found |= row(batch.planes, AMAZON + side * AMAZONS + slot, rank)
    return found


@routine
def _find_distances(batch: Struct, which: int) -> None:
    """A flood, which keeps each binary digit of the squares' distances in a plane."""
    planes, size, digits = batch.planes, batch.size, 0
    for rank in range(size):
        set_row(planes, _REACHED, rank, _amazons(batch, which & 1, rank))
    for distance in range(1, UNREACHED):
        if which < _KING:
            queen_step(planes, _REACHED, _NEXT, size)
        else:
            king_step(planes, _REACHED, _NEXT, size)
        news = every_lane(0)
        for rank in range(size):
            new = without(row(planes, _NEXT, rank), row(planes, _REACHED, rank))
            set_row(planes, _REACHED, rank, row(planes, _REACHED, rank) | new)
            set_row(planes, _NEXT, rank, new)
            news |= new
        if not any_bit(news):
            break
        for digit in range(digits):
            for rank in range(size if distance >> digit & 1 else 0):
                both = row(planes, _DIGITS + digit, rank) | row(planes, _NEXT, rank)
                set_row(planes, _DIGITS + digit, rank, both)
        if distance >> digits:
            for rank in range(size):
                set_row(planes, _DIGITS + digits, rank, row(planes, _NEXT, rank))
            digits += 1
    for rank in range(size):
        reached = row(planes, _REACHED, rank) & row(planes, EMPTY, rank)
        for file in range(size):
            total = every_lane(0)
            for digit in range(digits - 1, -1, -1):
                total = total + total + (row(planes, _DIGITS + digit, rank) >> file & 1)
            total |= ((reached >> file & 1) - 1) & UNREACHED
            store_words(batch.maps, _square(which, rank, file), total)
    batch.ready |= 1 << which


@inline
def _count_territory(batch: Struct) -> None:
    mine = theirs = every_lane(0)
    for rank in range(batch.size):
        for file in range(batch.size):
            own = load_words(batch.maps, _square(_QUEEN, rank, file))
            other = load_words(batch.maps, _square(_QUEEN + 1, rank, file))
            mine += smaller(larger(own, other) - own, every_lane(1))
            theirs += smaller(larger(own, other) - other, every_lane(1))
    store_words(batch.counts, AMAZONS * LANES, mine)
    store_words(batch.counts, (2 * AMAZONS + 1) * LANES, theirs)


@inline
def _draw_board(batch: Struct) -> None:
    for rank in range(batch.size):
        empty = row(batch.planes, EMPTY, rank)
        low = (empty | _amazons(batch, 1, rank)) ^ 0xFFFF  # MINE and ARROW are odd
        high = (empty | _amazons(batch, 0, rank)) ^ 0xFFFF
        for file in range(batch.size):
            square = (low >> file & 1) | (high >> file & 1) << 1
            store_words(batch.maps, _square(_BOARD, rank, file), square)


@inline
def begin_views(batch: Struct, size: int) -> None:
    batch.size, batch.ready, batch.lane = size, 0, 0


@inline
def draw_boards(batch: Struct) -> None:
    _need(batch, _BOARD)


@kernel
def work_out_all(batches: Structs) -> None:
    """After this, a view's methods run as plain Python too."""
    for which in range(_TERRITORY + 1):
        _need(batches[0], which)


def drawn_boards(batch: Struct, lanes: int) -> I16:
    """[lane, rank, file], once `draw_boards` has run."""
    size = batch["size"]
    boards: I16 = batch["maps"][_BOARD, :size, :size, :lanes].transpose(2, 0, 1)
    return boards
