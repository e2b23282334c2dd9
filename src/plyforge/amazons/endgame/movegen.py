"""Move generation. A move is one integer: a rating above three squares of seven bits each."""

from plyforge.amazons.endgame.bitboards import (
    SQUARES,
    STEPS,
    Bitboard,
    Board,
    contains,
    lowest,
    single,
)
from plyforge.amazons.endgame.workspace import Workspace
from plyforge.amazons.moves import Move
from plyforge.core.arrays import Struct, signed, unsigned
from plyforge.core.jit import inline, routine

RATING = 1 << 21  # one point of a move's rating
TOP_RATING = 1023
NO_MOVE = 0


@inline
def squares_of(move: int) -> tuple[int, int, int]:
    """The amazon, its landing and its arrow."""
    return move >> 14 & 127, move >> 7 & 127, move & 127


def decoded(move: int) -> Move:
    amazon, landing, arrow = squares_of(move)
    return Move(SQUARES[amazon], SQUARES[landing], SQUARES[arrow])


@inline
def moved(board: Board, amazon: Bitboard, landing: Bitboard, arrow: Bitboard) -> Board:
    """The board after a move, with the turn unchanged."""
    empty, mine, theirs = board
    return empty ^ amazon ^ landing ^ arrow, mine ^ amazon ^ landing, theirs


@inline
def played(board: Board, move: int) -> Board:
    amazon, landing, arrow = squares_of(move)
    return moved(board, single(amazon), single(landing), single(arrow))


@routine
def list_moves(
    space: Workspace, frame: Struct, empty: Bitboard, amazons: Bitboard, blockers: Bitboard
) -> None:
    """List the amazons' moves from `frame.next` on. Those among `blockers` must shoot back."""
    moves, end = space.moves, frame.next
    while amazons:
        amazon = lowest(amazons)
        amazons ^= single(amazon)
        vacated = empty | single(amazon)
        for step in STEPS:
            landing = amazon + step
            while contains(empty, landing):
                start = amazon << 14 | landing << 7
                if contains(blockers, amazon):
                    moves[unsigned(end)] = start | amazon
                    end += 1
                else:
                    for flight in STEPS:
                        arrow = landing + flight
                        while contains(vacated, arrow):
                            moves[unsigned(end)] = start | arrow
                            end += 1
                            arrow += flight
                landing += step
    frame.end = end


@routine
def take_best(space: Workspace, frame: Struct) -> int:
    """Take the untried move with the highest rating. There must be one."""
    moves, place = space.moves, frame.next
    best = moves[unsigned(place)]
    for index in range(place + 1, frame.end):
        best = max(best, moves[unsigned(index)])
    while moves[unsigned(place)] != best:
        place += 1
    moves[unsigned(place)] = moves[unsigned(frame.next)]
    frame.next += 1
    return signed(best) & (RATING - 1)
