"""A user's function as a search's evaluator."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba

from plyforge.core.arrays import U8
from plyforge.core.errors import AgentError
from plyforge.core.intrinsics import call_pointer
from plyforge.core.jit import inline
from plyforge.tiles.evaluator import Evaluator, LeafModel
from plyforge.tiles.mechanics import Mechanics
from plyforge.tiles.rules import Game

LeafFunction = Callable[[U8], float]

_LARGEST_VALUE = 1e100


class _Address(NamedTuple):
    address: int


class FunctionEvaluator(Evaluator, _Address):
    """It calls through a pointer, so that one compiled search serves every function."""

    @inline
    def value(self, game: Mechanics, after: U8) -> float:
        return float(call_pointer(self.address, after))


class CompiledFunction(LeafModel):
    """A user's evaluator, which takes a board's ranks as a [row, column] array of bytes."""

    def __init__(self, function: LeafFunction, game: Game) -> None:
        self._recipe, shape = (function, game), (game.rows, game.columns)
        try:
            compiled = function if numba.extending.is_jitted(function) else numba.njit(function)
            # Read-only, since a changed rank would later be used as an unchecked index.
            read_only = numba.types.Array(numba.uint8, 2, "C", readonly=True)
            guarded = numba.njit(numba.float64(read_only))(lambda ranks: float(compiled(ranks)))

            def at_pointer(cells: Any) -> float:
                try:
                    value: float = guarded(numba.carray(cells, shape))
                except Exception:  # it cannot leave a search
                    value = math.nan
                if math.isnan(value):
                    return -_LARGEST_VALUE
                return min(max(value, -_LARGEST_VALUE), _LARGEST_VALUE)

            self._callback = numba.cfunc("float64(CPointer(uint8))")(at_pointer)
        except Exception as error:
            raise AgentError(
                "An evaluator must be a function that Numba can compile, from a read-only array of "
                f"ranks to a number. This one gave {type(error).__name__}: {error}"
            ) from error

    def evaluator(self, game: Game) -> Evaluator:
        """It is valid for as long as this object lives."""
        return FunctionEvaluator(self._callback.address)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledFunction, self._recipe  # its address means nothing in another process
