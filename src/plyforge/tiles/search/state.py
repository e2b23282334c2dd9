"""What a search is told, and the memory that it works in."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, U8, U64, Struct, Structs
from plyforge.core.clock import now
from plyforge.core.intrinsics import load_word
from plyforge.core.jit import inline
from plyforge.core.memory import zeros
from plyforge.tiles.mechanics import BOARD_BYTES
from plyforge.tiles.ntuple.lanes import INDEX_ROW
from plyforge.tiles.ntuple.lookup import Lookup
from plyforge.tiles.search.terms import Terms

MAX_DEPTH = 40
MAX_CELLS = 25
RECENT = 1 << 13  # how many leaves' values are remembered
# What each slide of survival is worth to a lost position, so that any live one beats it.
DELAY = 1e-3

RANDOM, GREEDY, EXPECTIMAX, MINIMAX = range(4)
HEURISTIC, NETWORK, FUNCTION = range(3)
ADAPTIVE = -1  # as a depth or a cut-off: choose it for the board


class Evaluator(NamedTuple):
    """Whatever gives a leaf its value. All three kinds are one type, so searches compile once."""

    kind: int
    terms: Terms
    network: Lookup
    function: int  # its address
    loss: float  # for a heuristic: how far a lost game lies below the present position


class Search(NamedTuple):
    algorithm: int
    depth: int  # slides; with a clock, the most
    seconds: float  # for each move; 0 for none
    cutoff: float  # a position less likely than this is evaluated, not searched
    downgrade_rank: int  # tiles are downgraded once this one is on the board
    any_tile: bool  # in minimax, the spawner picks the tile too; otherwise it is the likeliest
    value_all: bool = False  # every move gets its exact value, even a forced or a hopeless one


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

_LEAVES = 4 * MAX_CELLS
_SPACE = np.dtype(
    [
        ("indices", np.uint32, (_LEAVES, INDEX_ROW)),
        ("leaves", np.uint8, (MAX_CELLS, 4, BOARD_BYTES)),
        ("leaf_rewards", np.int64, (MAX_CELLS, 4)),
        ("leaf_serials", np.int64, (MAX_CELLS, 4)),
        ("pending", np.uint64, (_LEAVES + 1, 3)),  # a new leaf's board, move and stage
        ("recent_keys", np.uint64, (RECENT // 2, 2)),  # a board's hash, and its serial number
        ("recent_values", np.float64, (RECENT,)),  # by serial number, in a ring
        ("serial", np.int64),
        ("scratch", np.uint8, (BOARD_BYTES,)),
        ("root", np.uint8, (BOARD_BYTES,)),
        ("afters", np.uint8, (4, BOARD_BYTES)),
        ("rewards", np.int64, (4,)),
        ("true_rewards", np.int64, (4,)),  # the same before any downgrading
        ("trial", np.float64, (4,)),  # [move]: from the depth being searched
        ("values", np.float64, (4,)),  # [move]: from the last depth that was completed
        ("depth", np.int64),  # that depth
        ("floor", np.float64),  # the value of a lost game; no leaf counts for less
        ("cutoff", np.float64),
        ("deadline", np.float64),
        ("epoch", np.uint64),  # marks this search's entries in the transposition table
    ],
    align=True,
)


class Workspace(NamedTuple):
    """One thread's memory. Threads that search one position share `table` and `stop`."""

    own: Structs  # [1]
    frames: Structs
    table: U64  # [slot, 2]: the transposition table; empty for none
    stop: I64  # [1]: set it to end the search


class Side(NamedTuple):
    """A slider or a spawner, with one thread's memory."""

    evaluator: Evaluator
    search: Search
    space: Workspace


def new_workspace(table_bits: int) -> Workspace:
    table = zeros((1 << table_bits if table_bits else 0, 2), np.uint64)
    own = zeros(1, _SPACE)
    own["serial"] = RECENT  # so that no blank entry looks recent
    return Workspace(own, zeros(MAX_DEPTH + 1, _FRAME), table, zeros(1, np.int64))


@inline
def must_stop(space: Workspace) -> bool:
    return bool(now() >= space.own[0].deadline or space.stop[0] != 0)


@inline
def above_floor(own: Struct, value: float) -> float:
    """What a leaf counts for. NaN, which here means "stopped", counts as the floor too."""
    floor: float = own.floor
    return value if value > floor else floor


@inline
def list_empty_cells(cells: int, frame: Struct) -> None:
    frame.empties = 0
    for cell in range(cells):
        frame.cells[np.uint64(frame.empties)] = cell
        frame.empties += frame.board[cell] == 0


@inline
def hash_board(board: U8) -> np.uint64:
    key = load_word(board, 0) * np.uint64(0x9E3779B97F4A7C15)
    key = ((key ^ (key >> np.uint64(29))) + load_word(board, 8)) * np.uint64(0xBF58476D1CE4E5B9)
    rest = load_word(board, 16) + load_word(board, 24) * np.uint64(0xD6E8FEB86659FD93)
    key = ((key ^ (key >> np.uint64(32))) + rest) * np.uint64(0x94D049BB133111EB)
    return np.uint64(key ^ (key >> np.uint64(31)))


@inline
def _entry(space: Workspace, key: np.uint64, tag: int) -> tuple[np.uint64, np.uint64]:
    key = key + np.uint64(tag) * np.uint64(0xD6E8FEB86659FD93)
    # The slot does not depend on the epoch, so a search never depends on those before it.
    return key & np.uint64(len(space.table) - 1), key ^ space.own[0].epoch


@inline
def recall(space: Workspace, key: np.uint64, tag: int) -> float:
    """The value stored in this search for a board's hash and a tag, or NaN."""
    if len(space.table):
        slot, check = _entry(space, key, tag)
        bits = space.table[slot, 1]
        # Hyatt and Mann's lockless entry: one torn by another thread fails this test.
        if space.table[slot, 0] ^ bits == check:
            return float(np.uint64(bits).view(np.float64))
    return np.nan


@inline
def remember(space: Workspace, key: np.uint64, tag: int, value: float) -> None:
    if len(space.table):
        slot, check = _entry(space, key, tag)
        bits = np.float64(value).view(np.uint64)
        space.table[slot, 0], space.table[slot, 1] = check ^ bits, bits


@inline
def forget(space: Workspace) -> None:
    """Empty the transposition table, without touching it."""
    space.own[0].epoch += np.uint64(0x9E3779B97F4A7C15)
