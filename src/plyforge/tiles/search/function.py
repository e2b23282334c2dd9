"""A user's function as a search's evaluator."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from plyforge.core.arrays import I64, U8
from plyforge.core.errors import AgentError
from plyforge.core.intrinsics import call_pointer, fetch_add
from plyforge.core.jit import inline
from plyforge.core.memory import zeros
from plyforge.tiles.board import from_bytes
from plyforge.tiles.evaluator import Evaluator, LeafModel
from plyforge.tiles.mechanics import BOARD_BYTES, Mechanics, copy_board
from plyforge.tiles.rules import Game

LeafFunction = Callable[[I64], float]

_LARGEST_VALUE = 1e100


class _Function(NamedTuple):
    address: int
    ranks: I64  # [cell]: signed and wide, so that no arithmetic on them wraps
    failures: I64  # [1]; all threads share this and the next
    failed_on: U8  # the first such board


class FunctionEvaluator(Evaluator, _Function):
    """It calls through a pointer, so that one compiled search serves every function."""

    @inline
    def value(self, game: Mechanics, after: U8) -> float:
        if self.failures[0]:
            return 0.0
        for cell in range(game.cells):
            self.ranks[cell] = after[cell]
        value = float(call_pointer(self.address, self.ranks))
        if not math.isnan(value):
            return min(max(value, -_LARGEST_VALUE), _LARGEST_VALUE)
        if fetch_add(self.failures, 0, 1) == 0:
            copy_board(after, self.failed_on)
        return 0.0


class CompiledFunction(LeafModel):
    """A user's evaluator, which takes a board's ranks as a [row, column] array."""

    def __init__(self, function: LeafFunction, game: Game) -> None:
        self._function, self._game, shape = function, game, (game.rows, game.columns)
        self._name = getattr(function, "__name__", "<function>")
        self._failures, self._failed_on = zeros(1, np.int64), zeros(BOARD_BYTES, np.uint8)
        # Without bounds checks, a wrong index would read some believable number.
        options = {**getattr(function, "targetoptions", {}), "nopython": True, "boundscheck": True}
        try:
            compiled = numba.jit(**options)(getattr(function, "py_func", function))
            read_only = numba.types.Array(numba.int64, 2, "C", readonly=True)
            guarded = numba.njit(numba.float64(read_only))(_as_float(compiled, read_only))

            def at_pointer(cells: Any) -> float:
                try:
                    value: float = guarded(numba.carray(cells, shape))
                except Exception:  # it cannot leave a search, so `check` raises it again
                    value = math.nan
                return value

            self._guarded = guarded
            self._callback = numba.cfunc("float64(CPointer(int64))")(at_pointer)
        except Exception as error:
            raise AgentError(
                "An evaluator must be a function that Numba can compile, from a read-only array of "
                f"ranks to a number. {self._name} gave {type(error).__name__}: {error}"
            ) from error

    def evaluator(self, game: Game) -> Evaluator:
        """It is valid for as long as this object lives."""
        ranks = zeros(BOARD_BYTES, np.int64)
        return FunctionEvaluator(self._callback.address, ranks, self._failures, self._failed_on)

    def check(self) -> None:
        if not self._failures[0]:
            return
        board = from_bytes(self._game, self._failed_on)
        name = f"the evaluator {self._name}"
        try:
            self._guarded(np.array(board.ranks, np.int64).reshape(board.game.rows, -1))
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise AgentError(f"On the board {board.rows}, {name} raised {cause}") from error
        raise AgentError(f"On the board {board.rows}, {name} returned NaN.")

    def __reduce__(self) -> tuple[Any, ...]:
        # Its address means nothing in another process.
        return CompiledFunction, (self._function, self._game)


def _as_float(compiled: Any, ranks_type: Any) -> LeafFunction:
    """To Numba, a function that always raises returns None. Its own error says more than that."""

    def never_a_number(ranks: I64) -> float:
        compiled(ranks)
        raise TypeError("it returned None")

    compiled.compile((ranks_type,))
    if compiled.nopython_signatures[0].return_type == numba.types.none:
        return never_a_number
    return lambda ranks: float(compiled(ranks))
