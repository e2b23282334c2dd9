"""A depth-first proof search: who wins a board, given some spare moves elsewhere."""

import numpy as np
from numpy.typing import NDArray

from plyforge.amazons.endgame.bitboards import (
    Board,
    dilate,
    load_board,
    no_squares,
    popcount,
    store_board,
    swap_sides,
    without,
)
from plyforge.amazons.endgame.bounds import bound_margin, is_safe_lead, safe_part
from plyforge.amazons.endgame.filling import fill
from plyforge.amazons.endgame.movegen import (
    NO_MOVE,
    RATING,
    TOP_RATING,
    list_moves,
    played,
    take_best,
)
from plyforge.amazons.endgame.workspace import INFINITE, PROOF, Workspace, is_out_of_budget, store
from plyforge.core.arrays import Struct, Structs, signed, unsigned
from plyforge.core.jit import inline, kernel, routine

BOUND, SUGGEST, LIST, CHECK, SEARCH, RESUME = range(6)  # the jobs
LOST, WON, UNKNOWN, PAUSED = range(4)  # the verdicts
_NEW, _HASH_AND_KILLER, _RATED, _PASSED = range(4)  # a frame's stages

_PAUSE_NODES = 50_000  # so that Python can handle a Ctrl-C
_RATINGS_PER_NODE = 8


@inline
def _ordering_score(board: Board) -> int:
    """The lead of the side that has just moved, in squares reached first and reached at all."""
    empty, mine, theirs = board
    my_reach, their_reach, lead = mine, theirs, 0
    while mine | theirs:
        mine, theirs = dilate(mine) & empty & ~my_reach, dilate(theirs) & empty & ~their_reach
        my_reach, their_reach = my_reach | mine, their_reach | theirs
        lead += popcount(mine & ~their_reach) - popcount(theirs & ~my_reach)
    return signed(2 * lead + popcount(my_reach) - popcount(their_reach))


@routine
def _rate_moves(space: Workspace, frame: Struct) -> None:
    board = load_board(frame.board, 0)
    for index in range(frame.next, frame.end):
        move = signed(space.moves[unsigned(index)])
        rating = TOP_RATING // 2 + _ordering_score(played(board, move))
        space.moves[unsigned(index)] += rating * RATING
    space.control[0].nodes += (frame.end - frame.next) // _RATINGS_PER_NODE


@routine
def _check_bounds(space: Workspace, frame: Struct) -> int:
    """A new frame's verdict from its bounds alone: WON, LOST or UNKNOWN."""
    control, board = space.control[0], load_board(frame.board, 0)
    frame.entered = control.nodes
    control.nodes += 1
    if is_safe_lead(space, board, 1 - frame.spare, frame.next):
        return WON
    if is_safe_lead(space, swap_sides(board), frame.spare, frame.next):
        return LOST
    bound_margin(space, frame, False)
    if frame.low + frame.spare > 0:
        return WON
    return LOST if frame.high + frame.spare <= 0 else UNKNOWN


@inline
def _choose_move(space: Workspace, frame: Struct) -> bool:
    """Pick the next move, if any: the hash move and the killer, the rest, then a spare move."""
    if frame.stage == _NEW:
        board = load_board(frame.board, 0)
        list_moves(space, frame, board[0], board[1], no_squares())
        frame.stage = _HASH_AND_KILLER
    if frame.stage == _HASH_AND_KILLER:
        for index in range(frame.next, frame.end):
            move = signed(space.moves[unsigned(index)])
            if move == frame.best or move == frame.killer:
                space.moves[unsigned(index)] = space.moves[unsigned(frame.next)]
                frame.next += 1
                frame.move = move
                return True
        _rate_moves(space, frame)
        frame.stage = _RATED
    if frame.next < frame.end:
        frame.move = take_best(space, frame)
        return True
    may_pass = frame.spare > 0 and frame.stage == _RATED
    frame.move, frame.stage = NO_MOVE, _PASSED
    return bool(may_pass)


@inline
def _search(space: Workspace) -> int:
    """Continue from the frame at `control.depth`, whose verdict is unknown."""
    control = space.control[0]
    pause, verdict = control.nodes + _PAUSE_NODES, UNKNOWN
    while True:
        frame = space.frames[unsigned(control.depth)]
        if verdict != LOST:  # the opponent's verdict after the move last tried
            if is_out_of_budget(control):
                return UNKNOWN
            if control.nodes >= pause:
                return PAUSED
            if _choose_move(space, frame):
                child = space.frames[unsigned(control.depth + 1)]
                board, spare = load_board(frame.board, 0), frame.spare
                if frame.move == NO_MOVE:
                    spare -= 1
                else:
                    board = played(board, frame.move)
                store_board(child.board, 0, swap_sides(board))
                child.spare, child.next, child.stage = -spare, frame.end, _NEW
                verdict = _check_bounds(space, child)
                control.depth += verdict == UNKNOWN
                continue
            frame.low, frame.high, verdict = -INFINITE, -frame.spare, LOST
        else:
            frame.low, frame.high, verdict = 1 - frame.spare, INFINITE, WON
            frame.best = frame.killer = frame.move
        store(space, PROOF, frame)
        if control.depth == 0:
            return verdict
        control.depth -= 1


@kernel
def run(
    control: Structs,
    frames: Structs,
    moves: NDArray[np.int32],
    table: Structs,
    job: int,
    spare: int,
) -> int:
    """Do a job on the first frame's board. One entry point compiles faster than several.

    BOUND bounds it. SUGGEST leaves three likely moves at the start of `moves`, and LIST all of
    them, rated; both return how many. CHECK gives the bounds' verdict, and SEARCH the full one.
    """
    space, frame = Workspace(control, frames, moves, table), frames[0]
    control[0].next_clock_check = 0
    if job != RESUME:
        board = load_board(frame.board, 0)
        frame.spare, frame.next, frame.stage, control[0].depth = spare, 0, _NEW, 0
        if job == LIST:
            list_moves(space, frame, board[0], board[1], no_squares())
            _rate_moves(space, frame)
            return signed(frame.end)
        if job <= SUGGEST:
            bound_margin(space, frame, job == BOUND)
            if job == BOUND:
                return 0
            contested = load_board(frame.board, 0)
            moves[0] = frame.best
            for place in (1, 2):
                part = without(board, contested) if place == 1 else contested
                fill(space, safe_part(part)[0], control[0].effort, 3)
                moves[place] = control[0].filling_move
            return 3
        verdict = _check_bounds(space, frame)
        if verdict != UNKNOWN or job == CHECK:
            return verdict
    return _search(space)
