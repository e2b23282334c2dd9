"""FEN: the ranks from the top, `Q` for White, `q` for Black, `x` for an arrow; then the turn."""

import re
import unicodedata
from collections.abc import Mapping

from plyforge.amazons.moves import LARGEST_SIZE, SMALLEST_SIZE, Side, Square
from plyforge.core.errors import InputError, quote

WHITE, BLACK, ARROW = "Q", "q", "x"

_PIECES = {
    **dict.fromkeys("Qw", WHITE),
    **dict.fromkeys("qb", BLACK),
    **dict.fromkeys("xX*#pP", ARROW),
}
_TURNS = {"w": Side.WHITE, "white": Side.WHITE, "b": Side.BLACK, "black": Side.BLACK}
_LONGEST = 1000
_RANK = r"[0-9QqxX*#.pPwb]++"
# With whatever is joined to its end, so that a damaged board is refused whole.
_BOARD = re.compile(rf"""(?<![\w*#.]){_RANK}(?:\s*+/\s*+{_RANK}){{3,}}+[^\s"'\[\]_}},;]*+""")
_MOST_FIELDS = 4  # after the side to move, as in chess
# PlayStrategy's pocket, the side to move, and the further fields. `1.` would number a move.
_FIELDS = re.compile(
    r"(?:\[[pP]*+\])?(?:[\s_]++(?i:white|black|w|b)(?![^\W_])"
    rf"""(?:[\s_]++(?:-|\d++)(?![^\s_"'\]}}])){{0,{_MOST_FIELDS}}}+)?"""
)
_HALF_TURN = re.compile(r"\s*+1\u20442[a-j]\d++([a-j]\d++)")

Setup = tuple[int, dict[Square, str], Side]  # the size, the pieces, and the side to move


def find_fen(line: str) -> tuple[str, str, str] | None:
    """What comes before a line's FEN, the FEN, and what follows it."""
    for board in _BOARD.finditer(line):
        fields = _FIELDS.match(line, board.end()) or board
        end = (_HALF_TURN.match(line, fields.end()) or fields).end()
        if end > board.end() or re.search("[Qq]", board[0]):  # or it may be a date or a path
            return line[: board.start()], line[board.start() : end], line[end:]
    return None


def read_fen(fen: str) -> Setup:
    try:
        return _read(fen)
    except InputError as error:
        raise InputError(f"{quote(str(fen).strip(), 120)} is not a FEN: {error}") from None


def _read(fen: str) -> Setup:
    text = unicodedata.normalize("NFKC", str(fen)).strip("\ufeff \t\r\n").strip("\"'")
    if len(text) > _LONGEST:
        raise InputError(f"it is over {_LONGEST:,} characters long.")
    board, *fields = re.sub(r"\s*/\s*", "/", text).replace("_", " ").split() or [""]
    rows = re.sub(r"\[[pP]*\]$", "", board).split("/")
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
            elif token[0] in ".123456789":
                file += int(token.replace(".", "1"))
            else:
                raise InputError(
                    f"rank {rank + 1} has {quote(token)}. Write Q for White, q for Black, x for "
                    "an arrow, and a number for a run of empty squares."
                )
        if file != size:
            raise InputError(f"rank {rank + 1} has {file} squares, on a board of {size} ranks.")
    if not fields or fields[0].lower() not in _TURNS:
        raise InputError("after the board it needs a space, then w or b for the side to move.")
    for number, field in enumerate(fields[1:], 1):
        if half := _HALF_TURN.fullmatch(field):
            raise InputError(f"the turn is half done: the amazon on {half[1]} has yet to shoot.")
        if field.count("/") >= SMALLEST_SIZE - 1:
            raise InputError("it holds a second board. Give one at a time.")
        if number > _MOST_FIELDS or not re.fullmatch(r"-|[0-9]+", field):
            raise InputError(f"{quote(field)} follows it. Give moves apart from the position.")
    return size, pieces, _TURNS[fields[0].lower()]


def write_fen(size: int, pieces: Mapping[Square, str], turn: Side) -> str:
    rows = (
        "".join(pieces.get(Square(file, rank), ".") for file in range(size))
        for rank in reversed(range(size))
    )
    return re.sub(r"\.+", lambda run: str(len(run[0])), "/".join(rows)) + f" {turn[0]}"
