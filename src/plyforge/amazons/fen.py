"""FEN: the ranks from the top, `Q` for White, `q` for Black, `x` for an arrow; then the turn."""

import re
import unicodedata
from collections.abc import Mapping

from plyforge.amazons.moves import LARGEST_SIZE, SMALLEST_SIZE, Side, Square
from plyforge.core.errors import InputError, quote

WHITE, BLACK, ARROW = "Q", "q", "x"

_PIECES = {WHITE: WHITE, BLACK: BLACK, ARROW: ARROW, "X": ARROW, "*": ARROW}
_TURNS = {"w": Side.WHITE, "white": Side.WHITE, "b": Side.BLACK, "black": Side.BLACK}
_LONGEST = 1000


def read_fen(fen: str) -> tuple[int, dict[Square, str], Side]:
    """The size, the piece on each occupied square, and the side to move."""
    try:
        return _read(fen)
    except InputError as error:
        raise InputError(f"{quote(str(fen).strip(), 120)} is not a FEN: {error}") from None


def _read(fen: str) -> tuple[int, dict[Square, str], Side]:
    text = unicodedata.normalize("NFKC", str(fen)).strip("\ufeff \t\r\n").strip("\"'")
    if len(text) > _LONGEST:
        raise InputError(f"it is over {_LONGEST:,} characters long.")
    board, *fields = re.sub(r"\s*/\s*", "/", text).split() or [""]
    rows = board.split("/")
    size = len(rows)
    if not SMALLEST_SIZE <= size <= LARGEST_SIZE:
        raise InputError(
            f"it needs {SMALLEST_SIZE} to {LARGEST_SIZE} ranks separated by /, and has {size}. "
            "An example is 1q2q1/q4q/6/6/Q4Q/1Q2Q1 w."
        )
    pieces = {}
    for rank, row in zip(reversed(range(size)), rows, strict=True):
        file = 0
        for token in re.findall(r"[1-9][0-9]*|.", row):
            if token in _PIECES:
                pieces[Square(file, rank)] = _PIECES[token]
                file += 1
            elif token[0] in "123456789":
                file += int(token)
            else:
                raise InputError(
                    f"rank {rank + 1} has {quote(token)}. Write Q for White, q for Black, x for "
                    "an arrow, and a number for a run of empty squares."
                )
        if file != size:
            raise InputError(f"rank {rank + 1} has {file} squares, on a board of {size} ranks.")
    if not fields or fields[0].lower() not in _TURNS:
        raise InputError("after the board it needs a space, then w or b for the side to move.")
    if any(field.count("/") >= SMALLEST_SIZE - 1 for field in fields):
        raise InputError("it holds a second board. Give one at a time.")
    return size, pieces, _TURNS[fields[0].lower()]


def write_fen(size: int, pieces: Mapping[Square, str], turn: Side) -> str:
    rows = (
        "".join(pieces.get(Square(file, rank), ".") for file in range(size))
        for rank in reversed(range(size))
    )
    return re.sub(r"\.+", lambda run: str(len(run[0])), "/".join(rows)) + f" {turn[0]}"
