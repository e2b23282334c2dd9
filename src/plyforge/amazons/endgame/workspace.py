"""The stacks, budget and transposition table of the proof search and the filling search."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.amazons.endgame.bitboards import (
    BITS,
    Board,
    load_board,
    low_word,
    store_board,
)
from plyforge.amazons.mechanics import AMAZONS, MAX_REACH
from plyforge.core.arrays import Struct, Structs, signed, unsigned
from plyforge.core.clock import now
from plyforge.core.jit import inline, routine
from plyforge.core.memory import zeros
from plyforge.core.rng import scramble

INFINITE = 127  # beyond any margin, and any number of moves
FILLING, PROOF = range(2)  # the kinds of table entry

_PROOF_FRAMES = 208  # a move for each square, and a spare move after each
_FRAMES = _PROOF_FRAMES + 104
FIRST_FILLING_FRAME = _PROOF_FRAMES
_TABLE_SIZE = 1 << 17
_CLOCK_NODES = 16  # between checks of the clock

# One level of a search's stack, in place of recursion, which Numba cannot cache.
_FRAME = np.dtype(
    [
        ("board", np.uint64, (6,)),
        ("low", np.int64),  # bounds on the margin, or on the moves that a room holds
        ("high", np.int64),
        ("next", np.int64),  # its untried moves are `moves[next:end]`
        ("end", np.int64),
        ("move", np.int64),  # the one being tried
        ("best", np.int64),
        ("entered", np.int64),  # the node count when the frame was entered
        ("spare", np.int64),  # proof: the mover's moves elsewhere, less the opponent's
        ("stage", np.int64),  # proof
        ("killer", np.int64),  # proof: the move that last won at this level
        ("alpha", np.int64),  # filling: a result of no more than this is of no interest
        ("ceiling", np.int64),  # filling: the most that any move tried so far may lead to
        ("pending", np.uint64, (6,)),  # filling: the rooms left by `move` and not yet counted
        ("sum_low", np.int64),  # filling: bounds on what `move` leads to
        ("sum_high", np.int64),
    ],
    align=True,
)

# An entry holds its whole board, so a hash collision cannot corrupt a proof.
_ENTRY = np.dtype(
    [
        ("board", np.uint64, (6,)),
        ("tag", np.int32),  # the generation plus the kind
        ("move", np.int32),  # achieves `low`
        ("work", np.int32),  # nodes
        ("low", np.int8),
        ("high", np.int8),
    ],
    align=True,
)

_CONTROL = np.dtype(
    [
        ("nodes", np.int64),  # spent since the table was cleared
        ("limit", np.int64),
        ("deadline", np.float64),
        ("next_clock_check", np.int64),
        ("generation", np.int64),
        ("effort", np.int64),  # nodes for one attempt to fill a room
        ("unsettled", np.int64),  # set when such an attempt ends with no proof
        ("filling_move", np.int64),  # the first move of the last filling
        ("depth", np.int64),  # of the proof search's current frame
        ("costs", np.int64, (BITS,)),  # [square]: scratch
    ],
    align=True,
)


class Workspace(NamedTuple):
    control: Structs  # [1]
    frames: Structs
    moves: NDArray[np.int32]  # a stack of every frame's moves
    table: Structs


def new_workspace() -> Workspace:
    control = zeros(1, _CONTROL)
    control["generation"] = 2  # so that a zeroed entry never matches
    moves = np.zeros(_FRAMES * AMAZONS * MAX_REACH**2, np.int32)
    return Workspace(control, zeros(_FRAMES, _FRAME), moves, zeros(_TABLE_SIZE, _ENTRY))


def clear(space: Workspace) -> None:
    """Empty the table by starting a new generation, and reset the nodes and killer moves."""
    space.control["generation"] += 2
    space.control["nodes"] = space.frames["killer"] = 0


@inline
def is_out_of_budget(control: Struct) -> bool:
    if control.nodes >= control.next_clock_check:
        control.next_clock_check = control.nodes + _CLOCK_NODES
        if now() >= control.deadline:
            control.limit = control.nodes
    return bool(control.nodes >= control.limit)


@routine
def _slot(table: Structs, tag: int, board: Board) -> tuple[int, bool]:
    """A board's slot, or else the one to replace: that of its two with less work in it."""
    key = np.uint64(tag & 1)
    for squares in board:
        key = scramble(key + np.uint64(low_word(squares) + 0x2545F491 * low_word(squares >> 64)))
    home = signed(key) & (_TABLE_SIZE - 1)
    victim, least = home, 1 << 32
    for slot in (home, home ^ 1):
        entry = table[unsigned(slot)]
        held = load_board(entry.board, 0)
        differences = (held[0] ^ board[0]) | (held[1] ^ board[1]) | (held[2] ^ board[2])
        if entry.tag == tag and not differences:
            return slot, True
        work = entry.work if entry.tag | 1 == tag | 1 else -1
        if work < least:
            victim, least = slot, work
    return victim, False


@routine
def probe(space: Workspace, kind: int, board: Board) -> tuple[int, int, int, int]:
    """A board's two bounds, the move that gives the lower, and the most nodes spent on it."""
    slot, found = _slot(space.table, space.control[0].generation + kind, board)
    if not found:
        return (0 if kind == FILLING else -INFINITE), INFINITE, 0, 0
    entry = space.table[unsigned(slot)]
    return signed(entry.low), signed(entry.high), signed(entry.move), signed(entry.work)


@routine
def store(space: Workspace, kind: int, frame: Struct) -> None:
    """Store a frame's board, its bounds and its best move."""
    control, board = space.control[0], load_board(frame.board, 0)
    slot, found = _slot(space.table, control.generation + kind, board)
    entry = space.table[unsigned(slot)]
    work = min(control.nodes - frame.entered, 1 << 30)
    if not found:
        store_board(entry.board, 0, board)
        entry.tag, entry.work, entry.move = control.generation + kind, 0, 0
        entry.low, entry.high = -INFINITE, INFINITE
    if frame.low > entry.low:
        entry.low, entry.move = frame.low, frame.best
    entry.high, entry.work = min(entry.high, frame.high), max(entry.work, work)
