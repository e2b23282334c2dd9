"""Sides, squares and moves, to and from text."""

import enum
import itertools
import re
import unicodedata
from typing import NamedTuple

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, quote

SMALLEST_SIZE, LARGEST_SIZE = 4, 10
SYMMETRIES = 8
FILES = "abcdefghij"

_SQUARE = r"([a-z])([0-9]{1,2})"
_GAP = r"[\s\-\u2010-\u2015,/()x\u00d7]*(?:p@)?"
# The optional third square is the landing again, as in d1d7,d7g7.
_MOVE = re.compile(rf"{_SQUARE}{_GAP}{_SQUARE}(?:{_GAP}{_SQUARE})??{_GAP}{_SQUARE}\s*\)?")


class Side(enum.StrEnum):
    """White moves first, from the bottom."""

    WHITE = "white"
    BLACK = "black"

    @property
    def other(self) -> "Side":
        return Side.BLACK if self is Side.WHITE else Side.WHITE


class Square(NamedTuple):
    """`file` and `rank` count from 0 at a1, the bottom left."""

    file: int
    rank: int

    def __str__(self) -> str:
        if 0 <= self.file < LARGEST_SIZE and self.rank >= 0:
            return f"{FILES[self.file]}{self.rank + 1}"
        return f"({self.file}, {self.rank})"

    @classmethod
    def parse(cls, square: "Square | str") -> "Square":
        if isinstance(square, Square):
            return square
        found = re.fullmatch(_SQUARE, _plain(square))
        if not found or found[1] not in FILES or not 1 <= int(found[2]) <= LARGEST_SIZE:
            raise InputError(f"{quote(square)} is not a square. They run from a1 to j10.")
        return cls(FILES.index(found[1]), int(found[2]) - 1)

    def transform(self, symmetry: int, size: int) -> "Square":
        """The image under a symmetry from 0 to 7. Its bit 1 mirrors the files, bit 2 the ranks,
        and bit 4 then swaps the two."""
        symmetry = whole_number("symmetry", symmetry, 0, SYMMETRIES - 1)
        file = size - 1 - self.file if symmetry & 1 else self.file
        rank = size - 1 - self.rank if symmetry & 2 else self.rank
        return Square(rank, file) if symmetry & 4 else Square(file, rank)


_NAMED = {
    str(square): square
    for square in map(Square._make, itertools.product(range(LARGEST_SIZE), repeat=2))
}
_USUAL_MOVE = re.compile("{0}-{0}/{0}".format("([a-j](?:10|[1-9]))"))


class Move(NamedTuple):
    """The amazon's square, where it lands, and where its arrow lands."""

    amazon: Square
    landing: Square
    arrow: Square

    def __str__(self) -> str:
        return f"{self.amazon}-{self.landing}/{self.arrow}"

    @classmethod
    def parse(cls, move: "Move | str") -> "Move":
        """Read `d1-d7/g7`, `d1d7(g7)`, `D1-D7xG7`, `d1d7,d7g7`, `d1d7,P@g7` or `d1 d7 g7`."""
        if isinstance(move, Move):
            return cls(*map(Square.parse, move))
        if isinstance(move, str) and (usual := _USUAL_MOVE.fullmatch(move)):  # files have millions
            return tuple.__new__(cls, (_NAMED[usual[1]], _NAMED[usual[2]], _NAMED[usual[3]]))
        found = _MOVE.fullmatch(_plain(move))
        if not found:
            raise InputError(
                f"{quote(move)} is not a move. Give the amazon's square, its landing and its "
                "arrow, such as d1-d7/g7."
            )
        names = [found[part] + found[part + 1] for part in (1, 3, 5, 7) if found[part]]
        try:
            amazon, landing, *again, arrow = map(Square.parse, names)
        except InputError as error:
            raise InputError(f"{quote(move)} is not a move: {error}") from None
        if again and again[0] != landing:
            raise InputError(
                f"{quote(move)} is not a move: it lands on {landing} but shoots from {again[0]}."
            )
        return cls(amazon, landing, arrow)

    def transform(self, symmetry: int, size: int) -> "Move":
        return Move(*(square.transform(symmetry, size) for square in self))


def board_size(size: int | str) -> int:
    """Check a size, given as 8, "8" or "8x8"."""
    square = re.fullmatch(r"([0-9]+)\s*[x\u00d7]\s*\1", _plain(size))
    return whole_number("size", square[1] if square else size, SMALLEST_SIZE, LARGEST_SIZE)


def _plain(text: object) -> str:
    """Chinese keyboards type full-width letters, digits and brackets."""
    return unicodedata.normalize("NFKC", str(text)).strip().lower()
