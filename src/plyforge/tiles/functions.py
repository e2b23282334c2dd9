"""A user's function of a tile board: an evaluator, a heuristic's term or a network's feature."""

import hashlib
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from plyforge.core.arrays import I64, U8
from plyforge.core.functions import Function, UserFunction
from plyforge.core.intrinsics import stack_array
from plyforge.tiles.board import from_bytes
from plyforge.tiles.mechanics import BOARD_BYTES
from plyforge.tiles.rules import Game, symmetries

RanksFunction = Callable[[I64], float]

_SAMPLES = 32


class BoardFunction(UserFunction):
    """Its ranks are signed and wide, so that no arithmetic on them wraps."""

    takes = "a read-only array of ranks"

    def __init__(self, function: RanksFunction, game: Game, role: str, size: int = 0) -> None:
        self._game = game
        ranks = numba.types.Array(numba.int64, 2, "C", readonly=True)
        super().__init__(function, role, ranks, BOARD_BYTES, size)

    def _caller(self, compiled: Function) -> Function:
        rows, columns = self._game.rows, self._game.columns
        new_ranks = stack_array(numba.int64, rows, columns)

        def on_bytes(cells: U8) -> Any:
            ranks = new_ranks()
            for row in range(rows):
                for column in range(columns):
                    ranks[row, column] = cells[row * columns + column]
            return compiled(ranks)

        return on_bytes

    def _place(self, data: U8) -> str:
        return f"On the board {from_bytes(self._game, data).rows}"

    def _samples(self) -> list[U8]:
        """Random boards, from small tiles to large ones; then ordered ones, as good play makes."""
        game, top = self._game, min(len(self._game.rules.faces), 16)
        noise = hashlib.shake_128(b"boards").digest(_SAMPLES * game.cells)
        draws = np.frombuffer(noise, np.uint8).reshape(_SAMPLES, -1)
        tops = np.linspace(2, top, _SAMPLES, dtype=int)[:, None]
        boards = [*np.where(draws < 200, 1 + draws % tops, 0)]
        for highest in (top, top * 2 // 3):
            rows = (highest - np.arange(game.cells)).clip(0).reshape(game.rows, -1)
            snake = np.array([row[:: (-1) ** at] for at, row in enumerate(rows)])
            images = symmetries(game.rows, game.columns)
            boards += [each.ravel()[image] for each in (rows, snake) for image in images]
        return [np.pad(ranks, (0, BOARD_BYTES - game.cells)).astype(np.uint8) for ranks in boards]

    def __reduce__(self) -> tuple[Any, ...]:
        # Its address means nothing in another process.
        arguments = self.function, self._game, self.role, self.size
        return BoardFunction, arguments, {"name": self.name}
