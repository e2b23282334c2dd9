"""Who wins a board plus some spare moves: a depth-first search, cut short by the bounds."""

import numpy as np
from numpy.typing import NDArray

from plyforge.amazons.endgame.bitboards import (
    Board,
    count,
    load_board,
    nothing,
    spread,
    store_board,
    turned,
    without,
)
from plyforge.amazons.endgame.bounds import is_safe_lead, safe_part, survey
from plyforge.amazons.endgame.filling import fill
from plyforge.amazons.endgame.movelist import (
    NO_MOVE,
    RATING,
    TOP_RATING,
    list_moves,
    played,
    take_best,
)
from plyforge.amazons.endgame.workspace import CONTEST, LARGEST, Workspace, is_spent, remember
from plyforge.core.arrays import Struct, Structs, signed, unsigned
from plyforge.core.jit import inline, kernel, routine

SURVEY, SUGGEST, LIST, GLANCE, SEARCH, RESUME = range(6)  # the jobs
LOST, WON, OPEN, PAUSED = range(4)  # the verdicts
_NEW, _HINTS, _RATED, _PASSED = range(4)  # a frame's stages

_PAUSE_NODES = 50_000  # so that Python gets to see a Ctrl-C
_RATINGS_PER_NODE = 8


@inline
def _promise(board: Board) -> int:
    """How well the side that has just moved stands: who gets to each square first, and at all."""
    empty, mine, theirs = board
    my_reach, their_reach, lead = mine, theirs, 0
    while mine | theirs:
        mine, theirs = spread(mine) & empty & ~my_reach, spread(theirs) & empty & ~their_reach
        my_reach, their_reach = my_reach | mine, their_reach | theirs
        lead += count(mine & ~their_reach) - count(theirs & ~my_reach)
    return signed(2 * lead + count(my_reach) - count(their_reach))


@routine
def _rate_moves(space: Workspace, frame: Struct) -> None:
    board = load_board(frame.board, 0)
    for index in range(frame.next, frame.end):
        move = signed(space.moves[unsigned(index)])
        space.moves[unsigned(index)] += (TOP_RATING // 2 + _promise(played(board, move))) * RATING
    space.own[0].nodes += (frame.end - frame.next) // _RATINGS_PER_NODE


@routine
def _judge(space: Workspace, frame: Struct) -> int:
    """Settle a new frame from its bounds, if they allow."""
    own, board = space.own[0], load_board(frame.board, 0)
    frame.entered = own.nodes
    own.nodes += 1
    if is_safe_lead(space, board, 1 - frame.spare, frame.next):
        return WON
    if is_safe_lead(space, turned(board), frame.spare, frame.next):
        return LOST
    survey(space, frame, False)
    if frame.low + frame.spare > 0:
        return WON
    return LOST if frame.high + frame.spare <= 0 else OPEN


@inline
def _choose_move(space: Workspace, frame: Struct) -> bool:
    """Pick the next move to try, if any is left: the hints, the rest, and last a spare move."""
    if frame.stage == _NEW:
        board = load_board(frame.board, 0)
        list_moves(space, frame, board[0], board[1], nothing())
        frame.stage = _HINTS
    if frame.stage == _HINTS:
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
    """Go on from the frame at `own.depth`, which is open."""
    own = space.own[0]
    pause, verdict = own.nodes + _PAUSE_NODES, OPEN
    while True:
        frame = space.frames[unsigned(own.depth)]
        if verdict != LOST:  # that of the move last tried, for the opponent
            if is_spent(own):
                return OPEN
            if own.nodes >= pause:
                return PAUSED
            if _choose_move(space, frame):
                child = space.frames[unsigned(own.depth + 1)]
                board, spare = load_board(frame.board, 0), frame.spare
                if frame.move == NO_MOVE:
                    spare -= 1
                else:
                    board = played(board, frame.move)
                store_board(child.board, 0, turned(board))
                child.spare, child.next, child.stage = -spare, frame.end, _NEW
                verdict = _judge(space, child)
                own.depth += verdict == OPEN
                continue
            frame.low, frame.high, verdict = -LARGEST, -frame.spare, LOST
        else:
            frame.low, frame.high, verdict = 1 - frame.spare, LARGEST, WON
            frame.best = frame.killer = frame.move
        remember(space, CONTEST, frame)
        if own.depth == 0:
            return verdict
        own.depth -= 1


@kernel
def run(
    own: Structs, frames: Structs, moves: NDArray[np.int32], table: Structs, job: int, spare: int
) -> int:
    """Do a job on the first frame's board. One entry point compiles faster than several.

    SURVEY bounds it. SUGGEST leaves three likely moves at the start of `moves`, and LIST all of
    them, rated; both return how many. GLANCE gives the bounds' verdict, and SEARCH the full one.
    """
    space, frame = Workspace(own, frames, moves, table), frames[0]
    own[0].next_look = 0
    if job != RESUME:
        board = load_board(frame.board, 0)
        frame.spare, frame.next, frame.stage, own[0].depth = spare, 0, _NEW, 0
        if job == LIST:
            list_moves(space, frame, board[0], board[1], nothing())
            _rate_moves(space, frame)
            return signed(frame.end)
        if job <= SUGGEST:
            survey(space, frame, job == SURVEY)
            if job == SURVEY:
                return 0
            contested = load_board(frame.board, 0)
            moves[0] = frame.best
            for place in (1, 2):
                part = without(board, contested) if place == 1 else contested
                fill(space, safe_part(part)[0], own[0].effort, 3)
                moves[place] = own[0].filling_move
            return 3
        verdict = _judge(space, frame)
        if verdict != OPEN or job == GLANCE:
            return verdict
    return _search(space)
