"""A position that people can read and programs can play on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from plyforge.core.arrays import I64, U8
from plyforge.core.batches import board_array
from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, quote
from plyforge.tiles.formats.positions import parse_rows
from plyforge.tiles.mechanics import BOARD_BYTES, ILLEGAL, slide_each
from plyforge.tiles.rules import Game, GameLike, Move, as_game
from plyforge.tiles.tables import general_mechanics

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, init=False, repr=False)
class Board:
    """Tiles on a board. It never changes: sliding or placing returns a new one.

    `Board("2048", [[2, 0], [0, 4]])` takes rows of face values, and `Board("2048")` is empty. A
    game given by name takes its size from the rows. Cells count row by row from the top left.
    """

    game: Game
    ranks: tuple[int, ...]  # by cell: 0 if empty, 1 for the smallest tile, and so on

    def __init__(self, game: GameLike, rows: Iterable[Iterable[int]] | None = None) -> None:
        known = as_game(game)
        try:
            faces = [[0] * known.columns] * known.rows if rows is None else [*map(list, rows)]
        except TypeError:
            raise InputError(
                "A board takes rows of face values, such as [[2, 0], [0, 4]]."
            ) from None
        for number, row in enumerate(faces, 1):
            if len(row) != len(faces[0]):
                raise InputError(
                    f"Row {number} has {len(row)} cells and row 1 has {len(faces[0])}. "
                    "Give every cell, with 0 for an empty one."
                )
        size = len(faces), len(faces[0]) if faces else 0
        if size != (known.rows, known.columns):
            if isinstance(game, Game):
                raise InputError(f"The position is {size[0]}x{size[1]}, but the game is {game}.")
            known = Game(known.rules, size)
        ranks = tuple(known.rules.rank(face) for row in faces for face in row)
        vars(self).update(game=known, ranks=ranks)

    @classmethod
    def parse(cls, game: GameLike, text: str, *, ranks: bool = False) -> "Board":
        """Read `2 4 0 0/0 0 0 0/0 0 0 0/0 0 0 2`, or any other form in docs/games.md.

        With `ranks`, the cells are ranks and not face values.
        """
        return cls(game, parse_rows(text, as_game(game), isinstance(game, Game), ranks))

    @property
    def faces(self) -> tuple[int, ...]:
        """The face values by cell, with 0 for an empty one."""
        return tuple(map((0, *self.game.rules.faces).__getitem__, self.ranks))

    @property
    def rows(self) -> list[list[int]]:
        faces, width = self.faces, self.game.columns
        return [list(faces[start : start + width]) for start in range(0, len(faces), width)]

    @property
    def max_tile(self) -> int:
        return self.game.rules.face(max(self.ranks))

    def empty_cells(self) -> list[int]:
        return [cell for cell, rank in enumerate(self.ranks) if rank == 0]

    def afterstates(self) -> dict[Move, tuple["Board", int]]:
        """Each legal move's board, before the next tile appears, and its reward."""
        afters, rewards = slide_boards(self.game, to_bytes(self)[None])
        return {
            move: (from_bytes(self.game, afters[0, move]), reward)
            for move, reward in zip(Move, rewards[0].tolist(), strict=True)
            if reward != ILLEGAL
        }

    def legal_moves(self) -> list[Move]:
        return list(self.afterstates())

    @property
    def is_over(self) -> bool:
        return not self.afterstates()

    def slide(self, move: Move | int | str) -> tuple["Board", int]:
        """The board after a slide, with no new tile yet, and the slide's reward."""
        move = Move.parse(move)
        outcome = self.afterstates().get(move)
        if outcome is None:
            raise InputError(f"Sliding {move} is illegal here, because it changes nothing.")
        return outcome

    def place(self, cell: int, face: int) -> "Board":
        """The board with one more tile."""
        cell = whole_number("A cell", cell, 0, self.game.cells - 1)
        if self.ranks[cell]:
            raise InputError(f"Cell {cell} already holds {self.faces[cell]}. Choose an empty one.")
        if face == 0:
            raise InputError(f"{quote(face)} is an empty cell, not a tile to place.")
        ranks = (*self.ranks[:cell], self.game.rules.rank(face), *self.ranks[cell + 1 :])
        return from_ranks(self.game, ranks)

    def rotate(self, turns: int = 1) -> "Board":
        """The board after clockwise quarter turns. An oblong's rows and columns swap."""
        return self._reshaped(np.rot90(self._grid(), -turns))

    def reflect(self) -> "Board":
        """The board mirrored from left to right."""
        return self._reshaped(np.fliplr(self._grid()))

    def _grid(self) -> U8:
        return np.array(self.ranks, np.uint8).reshape(self.game.rows, self.game.columns)

    def _reshaped(self, grid: U8) -> "Board":
        game = Game(self.game.rules, (grid.shape[0], grid.shape[1]), self.game.spawn)
        return from_bytes(game, grid.ravel())

    def picture(self, caption: str | None = None) -> "Image":
        """A Pillow image."""
        from plyforge.tiles.pictures import draw_tiles  # only drawing pays for Pillow

        return draw_tiles(self.game, self.ranks, self.game.name if caption is None else caption)

    def _repr_png_(self) -> bytes:
        from plyforge.core.drawing import png_bytes

        return png_bytes(self.picture())

    def __str__(self) -> str:
        width = len(str(self.max_tile))
        return "\n".join(" ".join(f"{face or '.':>{width}}" for face in row) for row in self.rows)

    def __repr__(self) -> str:
        return f"Board({self.game.name!r}, {self.rows})"


def from_ranks(game: Game, ranks: tuple[int, ...]) -> Board:
    """Skip the checks, for ranks that are known to be good."""
    board = object.__new__(Board)
    vars(board).update(game=game, ranks=ranks)
    return board


def from_bytes(game: Game, cells: U8) -> Board:
    return from_ranks(game, tuple(cells[: game.cells].tolist()))


def slide_boards(game: Game, boards: U8) -> tuple[U8, I64]:
    """The afterstates and rewards of boards as kernels take them, by board and move."""
    afters = np.zeros((len(boards), 4, BOARD_BYTES), np.uint8)
    rewards = np.zeros((len(boards), 4), np.int64)
    slide_each(general_mechanics(game), boards, afters, rewards)
    return afters, rewards


def array_to_bytes(game: Game, ranks: ArrayLike) -> U8:
    """Check a user's [board, row, column] array of ranks."""
    shape, most = (game.rows, game.columns), len(game.rules.faces)
    given = board_array(ranks, most, f"ranks, where 0 is empty and 1 is {game.rules.faces[0]}")
    if given.shape[1:] != shape:
        raise InputError(
            f"Boards of {game} have the shape (n, {shape[0]}, {shape[1]}), not {given.shape}."
        )
    boards = np.zeros((len(given), BOARD_BYTES), np.uint8)
    boards[:, : game.cells] = given.reshape(-1, game.cells)
    return boards


def to_bytes(board: Board) -> U8:
    """The board as kernels take it."""
    return np.frombuffer(bytearray(board.ranks).ljust(BOARD_BYTES, b"\0"), np.uint8)
