"""The rules, for kernels.

A bitboard is one 16-bit word per rank, and a square is the byte `16 * rank + file`. The board fills
at most 10 by 10 of that grid and the rest is never empty, so a ray needs no test for the edge.
"""

import numpy as np

from plyforge.amazons.moves import Move, Square
from plyforge.core.arrays import U8, U16, U64, Struct, signed, unsigned
from plyforge.core.jit import inline
from plyforge.core.rng import below, next_bits

STRIDE = 16
AMAZONS = 4  # the most that a side can have
NOWHERE = 13 * STRIDE + 13  # the square of an amazon that a side lacks; it touches no other
MAX_REACH = 35  # squares that a queen sees from the middle of 10x10
MAX_MOVES = AMAZONS * MAX_REACH**2
STEPS = (1, STRIDE + 1, STRIDE, STRIDE - 1, -1, -STRIDE - 1, -STRIDE, 1 - STRIDE)

STATE = np.dtype(
    [
        ("empty", np.uint16, (STRIDE,)),  # [rank], a bit for each file
        ("amazons", np.uint8, (2, AMAZONS)),  # [side, slot]
        ("turn", np.int32),  # 0 is White
        ("size", np.int32),
    ],
    align=True,
)


def square_code(square: Square) -> int:
    return STRIDE * square.rank + square.file


def coded_square(code: int) -> Square:
    return Square(int(code) % STRIDE, int(code) // STRIDE)


def coded_move(amazon: int, landing: int, arrow: int) -> Move:
    return Move(coded_square(amazon), coded_square(landing), coded_square(arrow))


@inline
def is_empty(empty: U16, square: int) -> bool:
    """`square` may be one step off the board, in any direction."""
    return (signed(empty[unsigned((square >> 4) & 15)]) >> (square & 15)) & 1 != 0


@inline
def toggle(bitboard: U16, square: int) -> None:
    bitboard[unsigned(square >> 4)] ^= np.uint16(1 << (signed(square) & 15))


@inline
def reach(empty: U16, square: int, out: U8) -> int:
    """List the squares that a queen's move from `square` can end on, and return how many."""
    count = 0
    for step in STEPS:
        target = signed(square) + step
        while is_empty(empty, target):
            out[unsigned(count)] = target
            count += 1
            target += step
    return count


@inline
def has_room(empty: U16, square: int) -> bool:
    """Whether an amazon can move. It can then always shoot, back to where it came from."""
    room = False
    for step in STEPS:
        room |= is_empty(empty, signed(square) + step)
    return room


@inline
def can_move(state: Struct) -> bool:
    room = False
    for slot in range(AMAZONS):
        room |= has_room(state.empty, state.amazons[state.turn, slot])
    return room


@inline
def move_amazon(state: Struct, slot: int, landing: int) -> None:
    """The first two parts of a move. Moving back undoes them."""
    toggle(state.empty, state.amazons[state.turn, slot])
    toggle(state.empty, landing)
    state.amazons[state.turn, slot] = landing


@inline
def shoot(state: Struct, arrow: int) -> None:
    """The last part of a move, which passes the turn. Shooting again undoes it."""
    toggle(state.empty, arrow)
    state.turn ^= 1


@inline
def copy_state(source: Struct, target: Struct) -> None:
    for rank in range(STRIDE):
        target.empty[rank] = source.empty[rank]
    for side in range(2):
        for slot in range(AMAZONS):
            target.amazons[side, slot] = source.amazons[side, slot]
    target.turn, target.size = source.turn, source.size


@inline
def random_move(state: Struct, stream: U64, squares: U8) -> None:
    """Play each part of a move at random. The side must be able to move; `squares` is scratch."""
    slot = count = 0
    while count == 0:
        slot = below(next_bits(stream), AMAZONS)
        count = reach(state.empty, state.amazons[state.turn, slot], squares)
    landing = squares[below(next_bits(stream), count)]
    move_amazon(state, slot, landing)
    count = reach(state.empty, landing, squares)
    shoot(state, squares[below(next_bits(stream), count)])
