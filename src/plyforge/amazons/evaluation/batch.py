"""Sixteen positions that are evaluated together, and the interface of what evaluates them.

Each position has a lane. Side 0 is the one to move, and amazons 0 to 3 are its own. In a *landing*,
an amazon of side 1 has moved, and has yet to shoot.
"""

import numpy as np
from numba import types

from plyforge.amazons.evaluation.floods import EMPTY, LANES, PLANE, every_lane, set_row, store_words
from plyforge.amazons.mechanics import AMAZONS, NOWHERE
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.core.arrays import F32, Struct, signed, unsigned
from plyforge.core.jit import inline, routine
from plyforge.core.vectors import Vector, VectorType

AMAZON = 1  # the plane of the first amazon; those after the last are an evaluator's own
NOBODY = 2 * AMAZONS  # has yet to shoot
MAX_UNITS = 128

_PLANES = 72
_ROWS = 256  # of an evaluator's numbers

BATCH = np.dtype(
    [
        ("planes", np.uint16, (_PLANES, *PLANE)),  # first, so that its address is the struct's
        ("squares", np.uint16, (2 * AMAZONS, LANES)),
        ("shooters", np.uint16, (LANES,)),
        ("values", np.float32, (LANES,)),
        # An evaluator's workspace.
        ("features", np.float32, (_ROWS, LANES)),
        ("hidden", np.float32, (_ROWS, LANES)),
        ("terms", np.float32, (_ROWS, LANES)),
        ("patterns", np.uint16, (2 * AMAZONS, 2, LANES)),
        # For a user's function, which sees one lane at a time through a `View`.
        ("size", np.int64),
        ("lane", np.int64),
        ("ready", np.int64),  # a bit for each of the following that has been worked out
        ("maps", np.int16, (5, LARGEST_SIZE, LARGEST_SIZE, LANES)),
        ("counts", np.int16, (2, AMAZONS + 1, LANES)),
    ],
    align=True,
)

load_floats, store_floats, floats = VectorType(types.float32, LANES).operations()


class Evaluator:
    """A named tuple with a compiled method. The search is compiled once for each class."""

    def score(self, batch: Struct, size: int, lanes: int) -> None:
        """Fill the first `lanes` of `batch.values`, from -1 (lost) to 1 (won) for side 0.

        The lanes are all landings, or none is. A landing's value should be that after its best
        arrow; the search uses it only as a prior.
        """
        raise NotImplementedError


@inline
def get(rows: F32, index: int) -> Vector:
    return load_floats(rows, index * LANES)


@inline
def put(rows: F32, index: int, values: Vector) -> None:
    store_floats(rows, index * LANES, values)


@routine
def fill_lanes(batch: Struct, state: Struct, mover: int) -> None:
    """Put one position in every lane, to be evaluated with `mover` to move."""
    planes = batch.planes
    for rank in range(state.size):
        set_row(planes, EMPTY, rank, every_lane(state.empty[rank]))
        for amazon in range(2 * AMAZONS):
            set_row(planes, AMAZON + amazon, rank, every_lane(0))
    for amazon in range(2 * AMAZONS):
        square = signed(state.amazons[mover ^ (amazon // AMAZONS), amazon % AMAZONS])
        store_words(batch.squares, amazon * LANES, every_lane(square))
        if square != NOWHERE:
            set_row(planes, AMAZON + amazon, square >> 4, every_lane(1 << (square & 15)))
    store_words(batch.shooters, 0, every_lane(NOBODY))


@routine
def fill_lane(batch: Struct, lane: int, state: Struct, mover: int, shooter: int) -> None:
    planes = batch.planes
    for rank in range(state.size):
        planes[EMPTY, rank, lane] = state.empty[rank]
        for amazon in range(2 * AMAZONS):
            planes[AMAZON + amazon, rank, lane] = 0
    for amazon in range(2 * AMAZONS):
        square = signed(state.amazons[mover ^ (amazon // AMAZONS), amazon % AMAZONS])
        batch.squares[amazon, lane] = square
        if square != NOWHERE:
            _toggle(batch, AMAZON + amazon, lane, square)
    batch.shooters[lane] = shooter


@inline
def _toggle(batch: Struct, plane: int, lane: int, square: int) -> None:
    bit = np.uint16(1 << (signed(square) & 15))
    batch.planes[unsigned(plane), unsigned(square >> 4), unsigned(lane)] ^= bit


@inline
def shoot_in_lane(batch: Struct, lane: int, arrow: int) -> None:
    _toggle(batch, EMPTY, lane, arrow)


@inline
def move_in_lane(batch: Struct, lane: int, slot: int, origin: int, landing: int) -> None:
    """Move an amazon of side 1, which makes the lane a landing."""
    for square in (signed(origin), signed(landing)):
        _toggle(batch, EMPTY, lane, square)
        _toggle(batch, AMAZON + AMAZONS + slot, lane, square)
    batch.squares[unsigned(AMAZONS + slot), unsigned(lane)] = landing
    batch.shooters[unsigned(lane)] = AMAZONS + slot
