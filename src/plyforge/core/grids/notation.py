"""What a family of games tells the reader of grids, and what it gets back."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

Rows = list[list[str]]  # "" where nothing is written

EMPTY_MARKS = frozenset("0.-_\u00b7")

_COLOUR = re.compile(r"\x1b\[[0-9;?]*+[ -/]*+[@-~]")
_TOKEN = re.compile(r"[^\W_]++(?:(?<=\de)[+-]\d++)?")
_BOX = {
    **dict.fromkeys(range(0x2500, 0x2580), "+"),
    **dict.fromkeys(map(ord, "\u2502\u2503\u2506\u2507\u250a\u250b\u254e\u254f\u2551"), "|"),
    **dict.fromkeys(map(ord, "\u2500\u2501\u2504\u2505\u2508\u2509\u254c\u254d\u2550"), "="),
    **dict.fromkeys(map(ord, "\ufeff\x1a\u200b"), ""),
    **dict.fromkeys(map(ord, "\u2013\u2014\u2212"), "-"),
}


class Notation(NamedTuple):
    cell: re.Pattern[str]  # the words with letters that are cells, such as `null`
    markers: str  # the characters that only point a cell out
    is_compact: bool  # a cell is one character, and needs no separator
    widest: int  # columns
    is_usual: Callable[[int, int], bool]  # whether so many rows and columns are expected
    titles: frozenset[str] = frozenset()  # numbers that can be a title

    def is_likely(self, rows: int, columns: int) -> bool:
        return rows == columns or self.is_usual(rows, columns)

    def has_words(self, text: str) -> bool:
        words = (word for word in _TOKEN.findall(text) if any(map(str.isalpha, word)))
        return not all(map(self.cell.fullmatch, words))


class Grid(NamedTuple):
    rows: Rows
    captions: list[str]  # the lines of words around it


def plain_text(text: str) -> str:
    """Without colours, and with ASCII for box drawing and for full-width characters."""
    return unicodedata.normalize("NFKC", _COLOUR.sub("", text)).translate(_BOX)


def shape(rows: Rows) -> tuple[int, int]:
    return len(rows), len(rows[0]) if rows else 0
