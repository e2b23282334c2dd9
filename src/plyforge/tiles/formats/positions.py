"""Positions as people give them: rows of faces, a drawn box, ranks, or the web game's state."""

import functools
import json
import re
import unicodedata

from plyforge.core.errors import InputError, quote
from plyforge.tiles.rules import BUILT_IN, Game, Rules

LONGEST_POSITION = 64 << 10  # bytes

_EMPTY = ("", ".", "-", "_")
_EXAMPLE = 'Give rows of face values, such as "2 4 0 0/0 0 0 0/0 0 0 0/0 0 0 2".'
_RULED_LINE = re.compile(r"[\s+|]*+(?:[-=]{3,}+[\s+|]*+)+|```\w*")
_LETTER = re.compile(r"[^\W\d_]")
_SAVED_STATE = re.compile(r"""["']?\{\s*\\?["']""")
_MOST_ROWS = 5
_BOX_CELL = 6  # characters
_KNOWN_FACES = frozenset(face for rules in BUILT_IN.values() for face in rules.faces)


def parse_rows(text: str, game: Game) -> list[list[int]]:
    """The faces in a text, row by row. One long row is folded to the game's size."""
    if len(text) > LONGEST_POSITION:
        raise InputError(f"The position is over {LONGEST_POSITION:,} characters long.")
    text = unicodedata.normalize("NFKC", text).replace("\ufeff", "")
    if state := _SAVED_STATE.search(text):
        return _saved_rows(text[state.start() :])
    lines = [line for line in text.splitlines() if line.strip(" \t")]
    lines = [line for line in lines if not _RULED_LINE.fullmatch(line)]
    lines, captions = _without_captions(lines, game)
    if len(lines) == 1 and (ranks := _ranks(lines[0], game)):
        return _folded([game.rules.face(int(rank, 36)) for rank in ranks], game)
    rows = _listed_rows([*map(_unboxed, lines)], game)
    if (captions or len(rows) > _MOST_ROWS) and len(rows) == len(lines) != game.rows:
        rows = _without_padding(rows, lines)
    # A first or last row with a slip in it must not pass for a title.
    if captions and (len(rows), len(rows[0])) not in ((len(rows),) * 2, (game.rows, game.columns)):
        raise InputError(
            f"{quote(captions[0].strip())} is not a row of tiles, and without it the board is "
            f"{len(rows)}x{len(rows[0])}. Mend that row; or, if it is a title, give the size."
        )
    return rows


def _without_captions(lines: list[str], game: Game) -> tuple[list[str], list[str]]:
    """The board's lines, and the lines of words above and below them."""
    board = [
        at
        for at, line in enumerate(lines)
        if _ranks(line, game) or not (_LETTER.search(line) or line.strip(" #,;") in BUILT_IN)
    ]
    if not board:
        return lines, []
    first, end = board[0], board[-1] + 1
    return lines[first:end], lines[:first] + lines[end:]


def _without_padding(rows: list[list[int]], lines: list[str]) -> list[list[int]]:
    """Drop a sheet's blank rows, if they lie at one end only and leave a square."""
    blank, extra = [not line.strip(",;\t ") for line in lines], len(rows) - len(rows[0])
    if extra > 0 and all(blank[:extra]) and not blank[-1]:
        return rows[extra:]
    return rows[:-extra] if extra > 0 and all(blank[-extra:]) and not blank[0] else rows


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
    raise InputError(f"The position is not a saved game of the web's 2048: {cause}.")


def _unboxed(line: str) -> str:
    """Part the cells of a drawn row, in which tiles of six digits or more touch."""
    boxed = re.fullmatch(r"\s*\|([ 0-9]+)\|\s*", line)
    rest, cells = boxed[1] if boxed else "", []
    while rest:
        longer = rest[: _BOX_CELL + 1]
        width = _BOX_CELL + (longer.isdigit() and int(longer) in _KNOWN_FACES)
        cell, rest = rest[:width], rest[width:]
        if len(cell) < _BOX_CELL or not cell.lstrip().isdigit():
            return line
        cells.append(cell)
    return "|".join(cells) or line


@functools.lru_cache(maxsize=8)
def _grouped_tiles(rules: Rules) -> re.Pattern[str]:
    """Finds tiles written as 1,024 or 1 024, unless each group of digits is a tile too."""
    faces = sorted(_KNOWN_FACES.union(rules.faces), reverse=True)
    names = set(map(str, rules.faces))
    groups = [f"{face:,}".split(",") for face in faces if face > 999]
    spellings = ["[,. '\u2019]".join(parts) for parts in groups if not names.issuperset(parts)]
    return re.compile(rf"(?<![0-9])(?:{'|'.join(spellings)})(?![0-9])")


def _listed_rows(lines: list[str], game: Game) -> list[list[int]]:
    # On a single line a semicolon ends a row; over several, it is a spreadsheet's comma.
    is_sheet = sum(";" in line.strip().rstrip(";") or ";;" in line for line in lines) > 1
    text = _grouped_tiles(game.rules).sub(lambda tile: re.sub(r"\D", "", tile[0]), "\n".join(lines))
    if is_sheet and all(field.count(",") <= 1 for field in re.split(r"[;\n]", text)):
        text = re.sub(r"(?<=[0-9]),(?=0)", ".", text)  # a decimal comma
    text = text.replace(";", "," if is_sheet else "/")
    text = re.sub(r"[\])]\s*,?|[\[(]", "/", text)
    texts = [row.strip(" ") for row in re.split(r"[/\n]", text) if row.strip(" ")]
    parsed = [_parse_row(row) for row in texts]
    # A comma may end each row, or stand before an empty last cell: the board's size decides.
    if len(texts) == game.rows and all(row.endswith(",") for row in texts[:-1]):
        pairs, wide = zip(parsed, texts, strict=True), game.columns + 1
        parsed = [row[:-1] if len(row) == wide and t.endswith(",") else row for row, t in pairs]
    if not parsed:
        raise InputError(f"The position is empty. {_EXAMPLE}")
    return parsed if len(parsed) > 1 else _folded(parsed[0], game)


def _folded(faces: list[int], game: Game) -> list[list[int]]:
    if len(faces) != game.cells:
        raise InputError(
            f"The position is one row of {len(faces)} cells, and a {game.size} board has "
            f"{game.cells}. {_EXAMPLE}"
        )
    return [faces[start : start + game.columns] for start in range(0, game.cells, game.columns)]


def _parse_row(row: str) -> list[int]:
    row = row.strip(" ")
    if row.startswith("|") and row.endswith("|"):
        row = row[1:-1]
    # Between commas or bars, and between the tabs of a pasted sheet, nothing is an empty cell.
    fields = re.split(r"[,|]" if re.search(r"[,|]", row) else r"\t", row)
    words = [word.strip("\"'") for field in fields for word in field.split() or [""]]
    for word in words:
        # A leading zero is the tail of a number such as 1,000.
        if word not in _EMPTY and not re.fullmatch(r"(0|[1-9][0-9]{0,17})(\.0+)?", word):
            raise InputError(f"{quote(word)} in the row {quote(row)} is not a tile. {_EXAMPLE}")
    return [0 if word in _EMPTY else int(word.partition(".")[0]) for word in words]
