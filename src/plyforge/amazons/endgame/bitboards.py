"""Sets of squares as 128-bit integers, since the solver flood-fills far more than it moves.

In Python they are plain ints. For kernels this module adds the type, with `&`, `|`, `^`, `~`, the
shifts and a truth value. Each rank ends in a bit that is never set, so nothing wraps round.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

from plyforge.amazons.moves import LARGEST_SIZE, Square
from plyforge.core.intrinsics import accessors
from plyforge.core.jit import inline

Bitboard = int
Board = tuple[Bitboard, Bitboard, Bitboard]  # empty squares, the mover's amazons, the opponent's

RANK = LARGEST_SIZE + 1
A1 = RANK + 1  # leaves room for a step off the board
BITS = 128
STEPS = (1, RANK + 1, RANK, RANK - 1, -1, -RANK - 1, -RANK, 1 - RANK)
SQUARES = {
    A1 + RANK * rank + file: Square(file, rank)
    for rank in range(LARGEST_SIZE)
    for file in range(LARGEST_SIZE)
}
_SINGLES = {square: 1 << index for index, square in SQUARES.items()}

_WIDE, _WORD = ir.IntType(BITS), ir.IntType(64)


def bitboard_of(squares: Iterable[Square]) -> Bitboard:
    return sum(map(_SINGLES.__getitem__, squares))


class _BitboardType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="plyforge.Bitboard")


_bitboard = _BitboardType()


@register_model(_BitboardType)
class _BitboardModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _WIDE)


load_board, store_board = accessors(types.UniTuple(_bitboard, 3), ir.ArrayType(_WIDE, 3), 48)


def _define(function: Any, result: Any, others: tuple[Any, ...], build: Callable[..., Any]) -> None:
    """Give a bitboard an operator. `overload` would compile a function for each."""

    class Typing(AbstractTemplate):
        key = function

        def generic(self, args: Any, keywords: Any) -> Any:
            return signature(result, _bitboard, *others) if args[:1] == (_bitboard,) else None

    infer_global(function, types.Function(Typing))
    lower_builtin(function, _bitboard, *others)(lambda _c, builder, _s, args: build(builder, *args))


for _function, _build in (
    (operator.and_, ir.IRBuilder.and_),
    (operator.iand, ir.IRBuilder.and_),
    (operator.or_, ir.IRBuilder.or_),
    (operator.ior, ir.IRBuilder.or_),
    (operator.xor, ir.IRBuilder.xor),
    (operator.ixor, ir.IRBuilder.xor),
):
    _define(_function, _bitboard, (_bitboard,), _build)
_define(operator.lshift, _bitboard, (types.int64,), lambda b, x, by: b.shl(x, b.zext(by, _WIDE)))
_define(operator.rshift, _bitboard, (types.int64,), lambda b, x, by: b.lshr(x, b.zext(by, _WIDE)))
_define(operator.invert, _bitboard, (), ir.IRBuilder.not_)
_define(bool, types.boolean, (), lambda b, x: b.icmp_unsigned("!=", x, _WIDE(0)))


@intrinsic
def no_squares(_typing: Any) -> Any:
    return _bitboard(), lambda _c, _b, _s, _args: _WIDE(0)


@intrinsic
def single(_typing: Any, square: Any) -> Any:
    return _bitboard(types.int64), lambda _c, b, _s, args: b.shl(_WIDE(1), b.zext(args[0], _WIDE))


@intrinsic
def low_word(_typing: Any, squares: Any) -> Any:
    return types.int64(_bitboard), lambda _c, b, _s, args: b.trunc(args[0], _WORD)


@intrinsic
def popcount(_typing: Any, squares: Any) -> Any:
    return types.int64(_bitboard), lambda _c, b, _s, args: b.trunc(b.ctpop(args[0]), _WORD)


@intrinsic
def lowest(_typing: Any, squares: Any) -> Any:
    """The lowest square of a set that is not empty."""
    defined = ir.IntType(1)(0)
    return types.int64(_bitboard), lambda _c, b, _s, args: b.trunc(b.cttz(args[0], defined), _WORD)


@inline
def contains(squares: Bitboard, square: int) -> bool:
    """`square` may be a step off the board: past the top, it wraps to the bits below a1."""
    return bool(low_word(squares >> (square & BITS - 1)) & 1)


@inline
def dilate(squares: Bitboard) -> Bitboard:
    """The squares and all their neighbours, on the board or off it."""
    wide = squares | squares << 1 | squares >> 1
    return wide | wide << RANK | wide >> RANK


@inline
def flood(start: Bitboard, within: Bitboard) -> Bitboard:
    """The squares of `within` that steps from `start` lead to, without leaving it."""
    reached = dilate(start) & within
    while True:
        further = dilate(reached) & within
        if not further ^ reached:
            return reached
        reached = further


@inline
def first_region(board: Board) -> Board:
    """The part of a board that holds its lowest amazon. Amazons move, so they are not walls."""
    empty, mine, theirs = board
    region = flood(single(lowest(mine | theirs)), empty | mine | theirs)
    return empty & region, mine & region, theirs & region


@inline
def without(board: Board, part: Board) -> Board:
    return board[0] & ~part[0], board[1] & ~part[1], board[2] & ~part[2]


@inline
def swap_sides(board: Board) -> Board:
    """The same board with the other side to move."""
    return board[0], board[2], board[1]
