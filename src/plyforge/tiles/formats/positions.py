"""Positions as people give them: a grid of tiles, one digit for each, or the web game's state."""

import functools
import re
from typing import TypeVar

from plyforge.core.errors import InputError, quote
from plyforge.core.grids.captions import not_a_row, refuse_stray_numbers
from plyforge.core.grids.notation import EMPTY_MARKS, Notation, Rows, plain_text, shape
from plyforge.core.grids.reading import read_grid, semicolons_separate_cells
from plyforge.core.notices import notify
from plyforge.tiles.formats.saved_state import saved_state
from plyforge.tiles.formats.sheets import board_in, without_labels
from plyforge.tiles.rules import BUILT_IN, Game, Rules

Cell = TypeVar("Cell")

LONGEST_POSITION = 64 << 10  # bytes

_EXAMPLE = 'Give rows of face values, such as "2 4 0 0/0 0 0 0/0 0 0 0/0 0 0 2".'
_NOTHING = "null|none|nil|nan|undefined"
_WORD_CELL = re.compile(rf"(?i)\d+k|x|{_NOTHING}|\d+e[+-]\d+")
# A leading zero is the tail of a number such as 1,000.
_NUMBER = re.compile(r"(?:0|[1-9]\d{0,14})(?:\.0*)?|\d\.\d*e\+[01]\d")
_SLIDES = r"(?:up|down|left|right|[urdl])"
_MOVES = re.compile(
    rf"(?i)(?:^|(?<!last )(?<!best )\b(?:moves?|then|play|slide)\b)\W*+(?>{_SLIDES}\W*+)++$"
    rf"""|\bmoves?["']\s*+:\W*+{_SLIDES}++\b"""
)
_BOXED = re.compile(r"\s*+\|([ 0-9]++)\|\s{0,5}")
_MOST_SIDE, _BOX_CELL = 5, 6  # cells; characters
_KNOWN_FACES = frozenset(face for rules in BUILT_IN.values() for face in rules.faces)


def parse_rows(
    text: str, game: Game, is_sized: bool, ranks: bool = False, locked: int = 0
) -> list[list[int]]:
    """The faces in a text, row by row. One long row is folded to the game's size.

    `is_sized` says that the user gave that size, and `ranks` that the cells are not faces. An x is
    read as the face `locked`, if there is one.
    """
    if len(text) > LONGEST_POSITION:
        raise InputError(f"The position is over {LONGEST_POSITION:,} characters long.")
    text = plain_text(text)
    size = game.rows, game.columns
    notation = Notation(
        _WORD_CELL, "<>*!\"'`", False, _MOST_SIDE, lambda *found: found == size, frozenset(BUILT_IN)
    )
    if state := saved_state(text):
        refuse_stray_numbers(state.around, notation)
        _refuse_moves(state.around)
        return state.rows
    lines = text.splitlines()
    if spelled := {
        at: row for at, line in enumerate(lines) if (row := _digits(line, game, bool(locked)))
    }:
        lines, ranks = [spelled.get(at, line) for at, line in enumerate(lines)], True
    else:
        is_boxed = all(_BOXED.fullmatch(line) for line in lines if "|" in line)
        lines = _whole_numbers([*map(_unboxed, lines)] if is_boxed else lines, game.rules)
    cells, captions = read_grid("\n".join(lines), notation)
    if not cells:
        raise (
            not_a_row(captions[0], _EXAMPLE)
            if captions
            else InputError("The position is empty.", _EXAMPLE)
        )
    _refuse_moves(captions)
    cells = _one_board(without_labels(cells, captions), game)
    if locked:
        word = str(game.rules.rank(locked) if ranks else locked)
        cells = [[word if cell.lower() == "x" else cell for cell in row] for row in cells]
    rows = board_in(
        [[_number(cell, row) for cell in row] for row in cells], game, is_sized, bool(captions)
    )
    # A first or last row with a typo must not be mistaken for a title.
    if len({*map(len, rows)}) == 1 and not notation.is_likely(len(rows), len(rows[0])):
        for caption in (line for line in captions if _may_be_a_row(line, len(rows[0]))):
            raise InputError(
                f"{quote(caption.strip())} is not a row of tiles, and without it the board is "
                f"{len(rows)}x{len(rows[0])}.",
                "Correct that row; or, if it is a title, give the size.",
            )
    if ranks:
        return [[*map(game.rules.face, row)] for row in rows]
    _refuse_ranks([[face for face in row if face != locked] for row in rows], game.rules)
    return rows


def _refuse_moves(captions: list[str]) -> None:
    for caption in filter(_MOVES.search, captions):
        raise InputError(
            f"{quote(caption.strip())} looks like moves.", "Give the board after them."
        )


def _may_be_a_row(caption: str, columns: int) -> bool:
    """A field for each column, with a number among them or a word for an empty cell."""
    words, fields = caption.replace("|", " ").split(), re.split(r"[,;|\t]", caption.strip(" |"))
    is_prose = not re.search(r"\d|[,;|\t]", caption) and len({*words}) == len(words)
    return columns in (len(fields), len(words)) and not is_prose


def _digits(line: str, game: Game, has_locks: bool) -> str:
    """The ranks of a line that has one digit for each cell: in base 36, after 0x, or in a URL."""
    word = line.strip().strip("\"'")
    found = re.fullmatch(
        rf"(?ai)(0x|https?://\S+/)?([0-9a-z]{{{game.cells}}})(?(1)(?:ull)?/?)", word
    )
    if not found or found[2] in BUILT_IN or (found[2].isalpha() and not found[1]):
        return ""
    if found[1]:
        notify("The first digit is read as the top left cell. Some programs put that one last.")
    return " ".join(d if has_locks and d in "xX" else str(int(d, 36)) for d in found[2])


def _unboxed(line: str) -> str:
    """Separate the cells of a drawn row, in which tiles of six digits or more touch."""
    boxed = _BOXED.fullmatch(line)
    rest, cells = boxed[1] if boxed else "", []
    while rest:
        longer = rest[: _BOX_CELL + 1]
        width = _BOX_CELL + (longer.isdigit() and int(longer) in _KNOWN_FACES)
        cell, rest = rest[:width], rest[width:]
        if len(cell) < _BOX_CELL or " " in cell.lstrip():
            return line
        cells.append(cell)
    return f"|{'|'.join(cells)}|" if cells else line


@functools.lru_cache(maxsize=8)
def _grouped_tiles(rules: Rules) -> re.Pattern[str]:
    """Finds tiles written as 1,024 or 1 024, unless each group of digits is a tile too."""
    faces = sorted(_KNOWN_FACES.union(rules.faces), reverse=True)
    names = set(map(str, rules.faces))
    groups = [f"{face:,}".split(",") for face in faces if face > 999]
    spellings = ["[,. '\u2019]".join(parts) for parts in groups if not names.issuperset(parts)]
    return re.compile(rf"(?<![0-9])(?:{'|'.join(spellings)})(?![0-9])")


def _whole_numbers(lines: list[str], rules: Rules) -> list[str]:
    """Without separators of thousands, and with a point for a sheet's decimal comma."""
    text = _grouped_tiles(rules).sub(lambda tile: re.sub(r"\D", "", tile[0]), "\n".join(lines))
    fields = re.split(r"[;\n]", text)
    if semicolons_separate_cells(lines) and all(field.count(",") <= 1 for field in fields):
        text = re.sub(r"(?<=[0-9]),(?=0)", ".", text)
    return text.split("\n")


def _one_board(rows: Rows, game: Game) -> Rows:
    (height, width), is_even = shape(rows), len({*map(len, rows)}) == 1
    if height == game.rows + 1 == 5 and width == 4 and rows[-1] in map(list, "0123"):
        notify(f"The last line, {rows[-1][0]}, is taken for the direction of Kattis's problem.")
        return rows[:-1]
    if height == 1 or (height == game.cells and width == 1 and is_even):
        return _folded([cell for row in rows for cell in row], game)
    if is_even and width == game.cells > _MOST_SIDE:
        raise InputError(f"It holds {height:,} boards, one to a row.", "Give one.")
    is_written = all(map(any, rows))
    if is_written and width == game.columns and height > _MOST_SIDE and height % game.rows == 0:
        raise InputError(f"It holds {height // game.rows:,} boards.", "Give one.")
    # A separator may end each row, or stand before an empty last cell: the board's size decides.
    if height == game.rows and not any(row[-1] for row in rows[:-1]):
        return [row[:-1] if row[game.columns :] == [""] else row for row in rows]
    return rows


def _folded(cells: list[Cell], game: Game) -> list[list[Cell]]:
    if len(cells) != game.cells:
        raise InputError(
            f"The position is one row of {len(cells)} cells, and a {game.size} board has "
            f"{game.cells}. {_EXAMPLE}"
        )
    return [cells[start : start + game.columns] for start in range(0, game.cells, game.columns)]


def _number(cell: str, row: list[str]) -> int | None:
    """None where nothing is written."""
    word = cell.lower()
    if word in EMPTY_MARKS or re.fullmatch(_NOTHING, word):
        return 0
    if _NUMBER.fullmatch(word) and float(word).is_integer():
        return int(float(word))
    if re.fullmatch(r"[1-9]\d{0,8}k", word):
        return 1024 * int(word[:-1])
    if not word:
        return None
    place = f"{quote(cell)} in the row {quote(' '.join(row))}"
    if word == "x":
        raise InputError(f"{place} stands for an unnamed large tile.", "Give its value.")
    raise InputError(f"{place} is not a tile.", _EXAMPLE)


def _refuse_ranks(rows: list[list[int]], rules: Rules) -> None:
    numbers = {number for row in rows for number in row} - {0}
    fits_a_game = any(numbers <= {*each.faces} for each in (rules, *BUILT_IN.values()))
    if not fits_a_game and max(numbers) <= len(rules.faces):
        raise InputError(
            f"{min(numbers - {*rules.faces})} is not a tile of {rules.name}. The cells look like "
            "ranks (exponents), not face values.",
            "If they are, give --ranks.",
        )
