"""The memory that one thread's search works in."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, Struct, Structs
from plyforge.core.clock import now
from plyforge.core.intrinsics import is_set
from plyforge.core.jit import inline
from plyforge.core.memory import zeros
from plyforge.tiles.evaluator import LEAF_FIELDS
from plyforge.tiles.mechanics import BOARD_BYTES
from plyforge.tiles.search.transposition import TranspositionTable, new_table

MAX_DEPTH = 40
# What a lost position gains for each slide that it lasts, so that a later loss beats an earlier.
DELAY = 1e-3

# One level of the search's stack, in place of recursion, which Numba cannot cache. It holds an
# afterstate, the spawn being tried on it, and the slide being tried after that.
_FRAME = np.dtype(
    [
        ("board", np.uint8, (BOARD_BYTES,)),
        ("afters", np.uint8, (4, BOARD_BYTES)),
        ("rewards", np.int64, (4,)),
        ("key", np.uint64),
        ("cells", np.uint8, (BOARD_BYTES,)),  # the empty ones
        ("empties", np.int64),
        ("spawn", np.int64),  # counts through the cells and the tiles
        ("turn", np.int64),  # counts through the slides
        ("best", np.float64),  # over the slides so far
        ("value", np.float64),  # over the spawns so far
        ("odds", np.float64),  # expectimax: of this spawn
        ("probability", np.float64),  # expectimax: of reaching this afterstate
        ("alpha", np.float64),  # minimax: the window that the afterstate was entered with
        ("beta", np.float64),
        ("order", np.int64, (4,)),  # minimax: the slides, most promising first
        ("guesses", np.float64, (4,)),  # minimax: their values one slide deep
        ("placement", np.int64),  # minimax: the spawn being tried, as cell + 32 * tile
        ("killer", np.int64),  # minimax: the placement that last hurt most at this level
    ],
    align=True,
)

_STATE = np.dtype(
    [
        *LEAF_FIELDS,
        ("scratch", np.uint8, (BOARD_BYTES,)),
        ("root", np.uint8, (BOARD_BYTES,)),
        ("afters", np.uint8, (4, BOARD_BYTES)),
        ("rewards", np.int64, (4,)),
        ("true_rewards", np.int64, (4,)),  # the same before any downgrading
        ("trial", np.float64, (4,)),  # [move]: from the depth being searched
        ("values", np.float64, (4,)),  # [move]: from the last depth that was completed
        ("depth", np.int64),  # that depth
        ("doubt", np.float64),  # in a selective search
        ("is_settled", np.bool_),
        ("floor", np.float64),  # the value of a lost game; no leaf counts for less
        ("deadline", np.float64),
    ],
    align=True,
)


class Workspace(NamedTuple):
    """Threads that search one position share `table` and `stop`."""

    state: Structs  # [1]
    frames: Structs
    table: TranspositionTable
    stop: I64  # [1]: set it to end the search


def new_workspace(table_bits: int, stop: I64 | None = None) -> Workspace:
    stop = zeros(1, np.int64) if stop is None else stop
    return Workspace(zeros(1, _STATE), zeros(MAX_DEPTH + 1, _FRAME), new_table(table_bits), stop)


@inline
def must_stop(space: Workspace) -> bool:
    return bool(now() >= space.state[0].deadline or is_set(space.stop))


@inline
def above_floor(state: Struct, value: float) -> float:
    """What a leaf counts for. NaN, which here means "stopped", counts as the floor too."""
    floor: float = state.floor
    return value if value > floor else floor


@inline
def list_empty_cells(cells: int, frame: Struct) -> None:
    frame.empties = 0
    for cell in range(cells):
        frame.cells[np.uint64(frame.empties)] = cell
        frame.empties += frame.board[cell] == 0
