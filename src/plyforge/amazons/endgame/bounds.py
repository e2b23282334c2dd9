"""Static bounds on a margin, found without searching the contested regions.

A side's safe moves fill the squares that the opponent cannot reach, and keep the opponent out: a
blocker, an amazon next to the opponent's amazons or squares, shoots back as it leaves. The
opponent then has no more moves than its own squares hold, whatever the order of play.
"""

from plyforge.amazons.endgame.bitboards import (
    Board,
    dilate,
    first_region,
    flood,
    load_board,
    no_squares,
    popcount,
    store_board,
    swap_sides,
    without,
)
from plyforge.amazons.endgame.filling import fill
from plyforge.amazons.endgame.workspace import PROOF, Workspace, probe
from plyforge.core.arrays import Struct
from plyforge.core.jit import inline, routine


@routine
def safe_part(board: Board) -> tuple[Board, int]:
    """The mover's safe squares, amazons and blockers, and the size of the opponent's reach."""
    empty, mine, theirs = board
    exposed = flood(theirs, empty)
    safe = flood(mine, empty & ~exposed)
    return (safe, mine, mine & dilate(exposed | theirs)), popcount(exposed)


@routine
def is_safe_lead(space: Workspace, board: Board, lead: int, stack_top: int) -> bool:
    """Whether the mover's safe moves outnumber the opponent's squares by `lead` or more."""
    safe, exposed = safe_part(board)
    if popcount(safe[0]) - exposed < lead:
        return False
    return fill(space, safe, space.control[0].effort, stack_top)[0] - exposed >= lead


@routine
def _moves_of(space: Workspace, board: Board, effort: int, stack_top: int) -> tuple[int, int]:
    """How many safe moves the mover has, and the most that it has against safe moves."""
    safe, _ = safe_part(board)
    reach = flood(board[1], board[0])
    least, _ = fill(space, safe, effort, stack_top)
    if least == popcount(reach):
        return least, least
    return least, fill(space, (reach, board[1], no_squares()), effort, stack_top)[1]


@inline
def is_shared(board: Board) -> bool:
    """Whether both sides can reach some square."""
    return bool(flood(board[1], board[0]) & flood(board[2], board[0]))


@routine
def bound_margin(space: Workspace, frame: Struct, thorough: bool) -> None:
    """Bound the margin of a frame's board, region by region.

    A region that is worth a whole number of moves, whoever starts, is taken off the board and
    added to `spare`. Unless `thorough`, no new filling is tried in a region with shared squares.
    """
    board = rest = load_board(frame.board, 0)
    high = their_high = 0
    initiative = 0  # the most that moving first in one region is known to gain over moving second
    while rest[1] | rest[2]:
        region = first_region(rest)
        rest = without(rest, region)
        low, mine, theirs = 0, 0, 0
        if region[0]:
            low, mine, _, _ = probe(space, PROOF, region)
            _, theirs, _, _ = probe(space, PROOF, swap_sides(region))
        if mine + theirs > 0:
            effort = space.control[0].effort if thorough or not is_shared(region) else 0
            my_least, my_most = _moves_of(space, region, effort, frame.next)
            their_least, their_most = _moves_of(space, swap_sides(region), effort, frame.next)
            mine, theirs = min(mine, my_most - their_least), min(theirs, their_most - my_least)
        if mine + theirs == 0:
            frame.spare += mine
            board = without(board, region)
        else:
            high, their_high = high + mine, their_high + theirs
            initiative = max(initiative, low + theirs)
    board = board[0] & flood(board[1] | board[2], board[0]), board[1], board[2]
    store_board(frame.board, 0, board)
    low, known_high, frame.best, _ = probe(space, PROOF, board)
    frame.low, frame.high = max(low, initiative - their_high), min(known_high, high)
