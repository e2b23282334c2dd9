"""A drawn board: a character for each square, from the top."""

import math
import re

from plyforge.amazons.fen import ARROW, BLACK, WHITE, Setup
from plyforge.amazons.moves import LARGEST_SIZE, SMALLEST_SIZE, Side, Square
from plyforge.core.errors import InputError, quote
from plyforge.core.grids.notation import EMPTY_MARKS, Notation, Rows, plain_text
from plyforge.core.grids.reading import read_grid
from plyforge.core.notices import notify

_LONGEST = 1 << 16
# White's amazon, Black's, and the arrows. With X and O, as in OpenSpiel, X moves first.
_ALPHABETS = (
    ("Q", "q", "xX*#"),
    ("W", "B", "xX*#"),
    ("w", "b", "xX*#"),
    ("\u2655", "\u265b", "xX*#"),
    ("X", "O", "*#"),
)
_NOTATION = Notation(
    re.compile(r"[\dQqWwBbxXO]+"),
    "<>\"'`",
    True,
    LARGEST_SIZE,
    lambda rows, columns: rows == columns,
)
_ABOUT_THE_TURN = re.compile(r"(?i)\b(?:moves?|turn|to play|current|next)\b")
_COLOUR = re.compile(r"(?i)\b(white|black)\b|[:=]\s*+([wb])\b")
_PIECES = frozenset("QqWwBbXO\u2655\u265b")
_SQUARES = re.compile(r"(?i)(?<![a-z])[a-j]\d{1,2}\W?[a-j]\d")


def drawn_rows(text: str) -> list[str]:
    """The lines of a text that look like the rows of a board, if there are enough for one."""
    squares = {*_PIECES, *EMPTY_MARKS, *"x*#"}
    rows = [
        line
        for line in plain_text(text).splitlines()
        if SMALLEST_SIZE
        <= len(cells := re.sub(r"""[\s|,;"'\[\]]|[1-9]0?\b""", "", line))
        <= LARGEST_SIZE
        and squares.issuperset(cells)
    ]
    return rows if len(rows) >= SMALLEST_SIZE and not _PIECES.isdisjoint("".join(rows)) else []


def read_diagram(text: str) -> Setup:
    if len(text) > _LONGEST:
        raise InputError(f"The position is over {_LONGEST:,} characters long.")
    rows, captions = read_grid(plain_text(text), _NOTATION)
    for caption in filter(_SQUARES.search, captions):
        raise InputError(f"{quote(caption.strip())} looks like moves.", "Give them apart.")
    if len(rows) == 1 and (side := math.isqrt(len(rows[0]))) ** 2 == len(rows[0]):
        rows = [rows[0][start : start + side] for start in range(0, side * side, side)]
    rows = _without_ranks(rows)
    size = len(rows)
    if not SMALLEST_SIZE <= size <= LARGEST_SIZE or {*map(len, rows)} != {size}:
        raise InputError(
            f"The position is neither a FEN, such as 1q2q1/q4q/6/6/Q4Q/1Q2Q1 w, nor a square "
            f"drawing of {SMALLEST_SIZE} to {LARGEST_SIZE} rows."
        )
    kinds = _kinds({cell for row in rows for cell in row if cell} - EMPTY_MARKS)
    pieces = {
        Square(file, size - 1 - down): kinds[cell]
        for down, row in enumerate(rows)
        for file, cell in enumerate(row)
        if cell in kinds
    }
    return size, pieces, _turn(captions, [*pieces.values()].count(ARROW))


def _without_ranks(rows: Rows) -> Rows:
    """The ranks' numbers, on either side. Numbered downward, the board may be upside down."""
    numbers = [str(rank) for rank in range(len(rows), 0, -1)]
    for end in (0, -1):
        if [row[end] for row in rows if row] == numbers:
            rows = [row[:-1] if end else row[1:] for row in rows]
            if all(row and not row[end] and len(row) > len(rows) for row in rows):
                rows = [row[:-1] if end else row[1:] for row in rows]
    if any(cell.isdigit() and cell != "0" for row in rows for cell in row):
        raise InputError("A drawing's only numbers may be its ranks, with 1 at the bottom.")
    return [row[:-1] if row[len(rows) :] == [""] else row for row in rows]


def _kinds(symbols: set[str]) -> dict[str, str]:
    for white, black, arrows in _ALPHABETS:
        if symbols & {white, black} and symbols <= {white, black, *arrows}:
            return {white: WHITE, black: BLACK, **dict.fromkeys(arrows, ARROW)}
    raise InputError(
        f"A drawing with {quote(' '.join(sorted(symbols)))} does not show which is which.",
        "Write Q for White, q for Black, x for an arrow, and . for an empty square.",
    )


def _turn(captions: list[str], arrows: int) -> Side:
    stated = set()
    for line in filter(_ABOUT_THE_TURN.search, captions):
        named = {"".join(found)[0].lower() for found in _COLOUR.findall(line)}
        stated |= {side for side in Side if side[0] in named}
        if len(stated) > 1 or (named and re.search(r"(?i)\b(?:last|after|previous)\b", line)):
            raise InputError(
                f"{quote(line.strip())} leaves the side to move in doubt.",
                "Write White to move, or Black to move.",
            )
    if stated:
        return stated.pop()
    turn = Side.BLACK if arrows % 2 else Side.WHITE
    notify(f"The drawing names no side to move. By its {arrows} arrows, it is {turn.title()}.")
    return turn
