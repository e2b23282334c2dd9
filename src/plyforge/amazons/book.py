"""An opening book: for each of its positions, the moves that a long search found best.

A position stands once for all its rotations and mirror images.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.mechanics import coded_move, square_code
from plyforge.amazons.moves import SYMMETRIES, Move, board_size
from plyforge.amazons.position import Position
from plyforge.core.errors import ModelError, quote
from plyforge.core.modelfile import BUNDLED, Contents, parsing, read_file

KIND = "book"
BUNDLED_SIZES = (8, 10)
WIDTH = 8  # the most moves that a position keeps

_NO_MOVE = 255


class Entry(NamedTuple):
    """A position's moves, as on its canonical image. The first is the one to play."""

    moves: tuple[Move, ...]
    searched: tuple[float, ...]  # the mover's chances, from this position's own search
    value: float  # the first move's, backed up through the book


def canonical(position: Position) -> tuple[bytes, int]:
    """The least of a position's images, as a byte for each square and one for the turn; and the
    symmetry that gives it."""
    grid = np.zeros((position.size, position.size), np.uint8)  # [file, rank]
    for kind, squares in enumerate((position.white, position.black, position.arrows), 1):
        for square in squares:
            grid[square] = kind
    turn = bytes([position.turn != "white"])

    def image(symmetry: int) -> bytes:
        mirrored = grid[:: -1 if symmetry & 1 else 1, :: -1 if symmetry & 2 else 1]
        return (mirrored.T if symmetry & 4 else mirrored).tobytes() + turn

    return min((image(symmetry), symmetry) for symmetry in range(SYMMETRIES))


def inverse(symmetry: int) -> int:
    """After a swap of files and ranks, the two mirrors have changed places."""
    return {5: 6, 6: 5}.get(symmetry, symmetry)


@dataclass
class Book:
    size: int
    entries: dict[bytes, Entry] = field(default_factory=dict)

    def advice(self, position: Position) -> Advice | None:
        key, symmetry = canonical(position)
        if (entry := self.entries.get(key)) is None:
            return None
        move = entry.moves[0].transform(inverse(symmetry), self.size)
        is_legal = position.after([move]) is not None  # a file may come from anywhere
        return Advice((MoveAdvice(move, entry.value, (move,)),)) if is_legal else None

    def contents(self) -> Contents:
        moves = np.full((len(self.entries), WIDTH, 3), _NO_MOVE, np.uint8)
        searched = np.zeros(moves.shape[:2], np.float32)
        for at, entry in enumerate(self.entries.values()):
            moves[at, : len(entry.moves)] = [[*map(square_code, move)] for move in entry.moves]
            searched[at, : len(entry.moves)] = entry.searched
        tensors = {
            "positions": np.frombuffer(b"".join(self.entries), np.uint8).reshape(
                -1, self.size**2 + 1
            ),
            "moves": moves,
            "searched": searched,
            "values": np.array([entry.value for entry in self.entries.values()], np.float32),
        }
        facts = {"kind": KIND, "game": "amazons", "size": f"{self.size}x{self.size}"}
        return Contents({**facts, "book": json.dumps({"positions": len(moves)})}, tensors)


def stored_book(path: Path, contents: Contents) -> Book:
    if (kind := contents.metadata.get("kind")) != KIND:
        raise ModelError(
            f"{path} is of the kind {quote(kind)}, not an opening book.",
            "`plyforge train book amazons` makes one.",
        )
    with parsing(path):
        book, tensors = Book(board_size(contents.metadata["size"])), contents.tensors
        count = len(tensors["values"])
        keys = tensors["positions"].astype(np.uint8).reshape(count, book.size**2 + 1)
        codes, searched = tensors["moves"].reshape(count, WIDTH, 3), tensors["searched"]
        chances = np.column_stack([tensors["values"], searched.reshape(count, WIDTH)])
        if not ((chances >= 0) & (chances <= 1)).all() or (codes[:, 0] == _NO_MOVE).any():
            raise ValueError("a position lacks a move or a chance")
        for key, parts, (value, *own) in zip(keys, codes.tolist(), chances.tolist(), strict=True):
            moves = tuple(coded_move(*move) for move in parts if move[0] != _NO_MOVE)
            book.entries[key.tobytes()] = Entry(moves, tuple(own[: len(moves)]), value)
        return book


def book_path(name: str, size: int) -> Path:
    return BUNDLED / f"amazons-book-{size}.safetensors" if name.lower() == "on" else Path(name)


def load_book(name: str, size: int) -> Book | None:
    """From an agent's option: `on` for the bundled one, if this size has one; `off`; or a file."""
    if name.lower() == "off" or (name.lower() == "on" and size not in BUNDLED_SIZES):
        return None
    path = book_path(name, size)
    book = stored_book(path, read_file(path))
    if book.size != size:
        raise ModelError(
            f"{path} is a book for {book.size}x{book.size}, and the board is {size}x{size}.",
            f"Give --size {book.size}, or another book.",
        )
    return book


def known_move(position: Position, book: Book | None) -> Advice | None:
    """The move that needs no search: the only one, or the book's."""
    if move := position.only_move:
        return Advice((MoveAdvice(move, None, (move,)),))
    return book.advice(position) if book else None
