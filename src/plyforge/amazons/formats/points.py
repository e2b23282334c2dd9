"""Squares as two letters, column then row from the top left, as in SGF and the SAU protocol."""

import re

from plyforge.amazons.moves import FILES, Move, Square
from plyforge.core.errors import InputError, quote


def write_points(squares: tuple[Square, ...], size: int) -> str:
    return "".join(FILES[file] + FILES[size - 1 - rank] for file, rank in squares)


def read_point(text: str, size: int) -> Square:
    return _read(text, size, 1, "a square")[0]


def read_move(text: str, size: int) -> Move:
    return Move(*_read(text, size, 3, "a move"))


def _read(text: str, size: int, count: int, kind: str) -> list[Square]:
    letters, last = text.strip().lower(), FILES[size - 1]
    if not re.fullmatch(f"[a-{last}]{{{2 * count}}}", letters):
        raise InputError(
            f"{quote(text)} is not {kind}, which is {2 * count} letters from a to {last}."
        )
    return [
        Square(FILES.index(column), size - 1 - FILES.index(row))
        for column, row in zip(letters[::2], letters[1::2], strict=True)
    ]
