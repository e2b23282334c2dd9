"""Positions as people give them: rows of faces, a drawn box, ranks, or the web game's state."""

import functools
import json
import re
import unicodedata
from typing import TypeVar

from plyforge.core.errors import InputError, quote
from plyforge.tiles.formats.sheets import Grid, board_in
from plyforge.tiles.rules import BUILT_IN, Game, Rules

Cell = TypeVar("Cell")

LONGEST_POSITION = 64 << 10  # bytes

_EMPTY = {"": None, ".": 0, "-": 0, "_": 0}
_EXAMPLE = 'Give rows of face values, such as "2 4 0 0/0 0 0 0/0 0 0 0/0 0 0 2".'
_RULED_LINE = re.compile(r"[\s+|]*+(?:[-=]{3,}+[\s+|]*+)+|```\w*")
_LETTER = re.compile(r"[^\W\d_]")
_SAVED_STATE = re.compile(r"""["']?\{\s*\\?["']""")
_TWO_CELLS = re.compile(r'\s*+[0-9."_-]*+\s*+;\s*+[0-9."_-]*+\s*+')
_BOX_CELL = 6  # characters
_KNOWN_FACES = frozenset(face for rules in BUILT_IN.values() for face in rules.faces)


def parse_rows(text: str, game: Game) -> list[list[int]]:
    """The faces in a text, row by row. One long row is folded to the game's size."""
    if len(text) > LONGEST_POSITION:
        raise InputError(f"The position is over {LONGEST_POSITION:,} characters long.")
    text = unicodedata.normalize("NFKC", text).replace("\ufeff", "").rstrip("\x1a")
    if state := _SAVED_STATE.search(text):
        return _saved_rows(text[state.start() :])
    lines = text.splitlines()
    # An empty row of a pasted sheet is nothing but its tabs.
    tabs = {line.count("\t") for line in lines if line.strip()} - {0}
    lines = [line for line in lines if line.strip() or line.count("\t") in tabs]
    lines = [line for line in lines if not _RULED_LINE.fullmatch(line)]
    lines, captions = _without_captions(lines, game)
    if len(lines) == 1 and (ranks := _ranks(lines[0], game)):
        return _folded([game.rules.face(int(rank, 36)) for rank in ranks], game)
    rows = board_in(_listed_rows([*map(_unboxed, lines)], game), game, bool(captions))
    # A first or last row with a typo must not be mistaken for a title.
    if captions and (len(rows), len(rows[0])) not in ((len(rows),) * 2, (game.rows, game.columns)):
        raise InputError(
            f"{quote(captions[0].strip())} is not a row of tiles, and without it the board is "
            f"{len(rows)}x{len(rows[0])}. Correct that row; or, if it is a title, give the size."
        )
    return rows


def _without_captions(lines: list[str], game: Game) -> tuple[list[str], list[str]]:
    """The board's lines, and the lines of words above and below them."""
    words = {at: t for at, t in enumerate(lines) if _LETTER.search(t) and not _ranks(t, game)}
    rows = len(lines) - len(words)
    words |= {at: line for at, line in enumerate(lines) if _is_game_title(line, rows, game)}
    tiles = [at for at, line in enumerate(lines) if at not in words and line.strip(" \t,;")]
    if not tiles:
        return lines, []
    first = max((at + 1 for at in words if at < tiles[0]), default=0)
    end = min((at for at in words if at > tiles[-1]), default=len(lines))
    return lines[first:end], [line for at, line in words.items() if not first <= at < end]


def _is_game_title(line: str, rows: int, game: Game) -> bool:
    """`2048,,,` is a title, unless the board's shape needs it as a row."""
    cells = 1 + max(map(line.count, ",;\t"))
    is_row = cells == rows or (rows, cells) == (game.rows, game.columns)
    return line.strip(" \t#,;") in BUILT_IN and not is_row


def _ranks(line: str, game: Game) -> str:
    """The line's digits, if it is one for each cell, in base 36."""
    word = line.strip().strip("\"'")
    fits = re.fullmatch(f"[0-9a-zA-Z]{{{game.cells}}}", word) and word not in BUILT_IN
    return word if fits and not word.isalpha() else ""


def _saved_rows(text: str) -> list[list[int]]:
    """From the original web game's `gameState`, which lists columns. It may still be quoted."""
    try:
        state = json.JSONDecoder().raw_decode(text.lstrip("'"))[0]
        for _ in range(2):
            state = json.loads(state) if isinstance(state, str) else state
            state = state.get("gameState", state)
        columns = [[cell and cell["value"] for cell in line] for line in state["grid"]["cells"]]
        rows = [[face or 0 for face in row] for row in zip(*columns, strict=True)]
        if rows and all(type(face) in (int, float) for row in rows for face in row):
            return rows
        cause = "a tile's value is not a number" if rows else "it has no cells"
    except json.JSONDecodeError as error:
        cause = f"its JSON is cut short or damaged at character {error.pos + 1}"
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        cause = "it needs grid.cells, a list of columns of tiles and nulls"
    raise InputError(f"The position is not a saved game of the original web 2048: {cause}.")


def _unboxed(line: str) -> str:
    """Separate the cells of a drawn row, in which tiles of six digits or more touch."""
    boxed = re.fullmatch(r"\s*\|([ 0-9]+)\|\s*", line)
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


def _semicolons_separate_cells(lines: list[str], game: Game) -> bool:
    """On a single line a semicolon ends a row; over several, it is a spreadsheet's comma."""
    if sum(";" in line.strip().rstrip(";") or ";;" in line for line in lines) > 1:
        return True
    # `2;` is not a whole row, so an empty cell follows, unless the lines are one long column.
    return len(lines) not in (1, game.cells) and all(map(_TWO_CELLS.fullmatch, lines))


def _listed_rows(lines: list[str], game: Game) -> Grid:
    is_sheet = _semicolons_separate_cells(lines, game)
    text = _grouped_tiles(game.rules).sub(lambda tile: re.sub(r"\D", "", tile[0]), "\n".join(lines))
    if is_sheet and all(field.count(",") <= 1 for field in re.split(r"[;\n]", text)):
        text = re.sub(r"(?<=[0-9]),(?=0)", ".", text)  # a decimal comma
    text = text.replace(";", "," if is_sheet else "/")
    # Where spaces, commas or bars separate the cells, a tab is only more space.
    if re.search(r"[0-9._-] +[0-9._-]|[,|]", text):
        text = text.replace("\t", " ")
    text = re.sub(r"[\])}]\s*,?|[\[({]", "/", text)
    texts = [row.strip(" ") for row in re.split(r"[/\n]", text) if row.strip(" ")]
    parsed = [_parse_row(row) for row in texts]
    # A separator may end each row, or stand before an empty last cell: the board's size decides.
    if len(parsed) == game.rows and all(row.endswith((",", "\t")) for row in texts[:-1]):
        parsed = [row[:-1] if row[game.columns :] == [None] else row for row in parsed]
    if not parsed:
        raise InputError(f"The position is empty. {_EXAMPLE}")
    if len(parsed) == game.cells and all(len(row) == 1 for row in parsed):
        parsed = [[row[0] for row in parsed]]
    return parsed if len(parsed) > 1 else _folded(parsed[0], game)


def _folded(faces: list[Cell], game: Game) -> list[list[Cell]]:
    if len(faces) != game.cells:
        raise InputError(
            f"The position is one row of {len(faces)} cells, and a {game.size} board has "
            f"{game.cells}. {_EXAMPLE}"
        )
    return [faces[start : start + game.columns] for start in range(0, game.cells, game.columns)]


def _parse_row(row: str) -> list[int | None]:
    if (bare := row.strip()).startswith("|") and bare.endswith("|"):
        row = bare[1:-1]
    # Between commas or bars, and between the tabs of a pasted sheet, nothing is an empty cell.
    fields = re.split(r"[,|]" if re.search(r"[,|]", row) else r"\t", row)
    words = [word.strip("\"'") for field in fields for word in field.split() or [""]]
    for word in words:
        # A leading zero is the tail of a number such as 1,000.
        if word not in _EMPTY and not re.fullmatch(r"(0|[1-9][0-9]{0,17})(\.0*)?", word):
            raise InputError(f"{quote(word)} in the row {quote(row)} is not a tile. {_EXAMPLE}")
    return [_EMPTY[word] if word in _EMPTY else int(word.partition(".")[0]) for word in words]
