"""Positions as people type them: rows of face values."""

import re
import unicodedata

from plyforge.core.errors import InputError, quote

LONGEST_POSITION = 64 << 10  # bytes

_EMPTY = ("", ".", "-", "_")
_EXAMPLE = 'Give rows of face values, such as "2 4 0 0/0 0 0 0/0 0 0 0/0 0 0 2".'
_RULED_LINE = re.compile(r"[\s+|]*(?:[-=]{3,}[\s+|]*)+")


def parse_rows(text: str, rows: int, columns: int) -> list[list[int]]:
    """The faces in a text, row by row. One long row is folded to `rows` by `columns`."""
    text = unicodedata.normalize("NFKC", text).replace("\ufeff", "")
    lines = [line for line in text.splitlines() if line.strip(" \t")]
    lines = [line for line in lines if not _RULED_LINE.fullmatch(line)]
    # On a single line a semicolon ends a row; over several, it is a spreadsheet's comma.
    is_sheet = sum(";" in line.strip().rstrip(";") or ";;" in line for line in lines) > 1
    text = "\n".join(lines).replace(";", "," if is_sheet else "/")
    text = re.sub(r"[\])]\s*,?|[\[(]", "/", text)
    texts = [row.strip(" ") for row in re.split(r"[/\n]", text) if row.strip(" ")]
    parsed = [_parse_row(row) for row in texts]
    # A comma may end each row, or stand before an empty last cell: the board's size decides.
    if len(texts) == rows and all(row.endswith(",") for row in texts[:-1]):
        pairs = zip(parsed, texts, strict=True)
        parsed = [
            row[:-1] if len(row) == columns + 1 and t.endswith(",") else row for row, t in pairs
        ]
    if not parsed:
        raise InputError(f"The position is empty. {_EXAMPLE}")
    if len(parsed) > 1:
        return parsed
    if len(parsed[0]) != rows * columns:
        raise InputError(
            f"The position is one row of {len(parsed[0])} cells, and a {rows}x{columns} board has "
            f"{rows * columns}. {_EXAMPLE}"
        )
    return [parsed[0][start : start + columns] for start in range(0, rows * columns, columns)]


def _parse_row(row: str) -> list[int]:
    row = row.strip(" ")
    if row.startswith("|") and row.endswith("|"):
        row = row[1:-1]
    # Between commas or bars, and between the tabs of a pasted sheet, nothing is an empty cell.
    fields = re.split(r"[,|]" if re.search(r"[,|]", row) else r"\t", row)
    words = [word.strip("\"'") for field in fields for word in field.split() or [""]]
    for word in words:
        # A leading zero is the tail of a number such as 1,024.
        if word not in _EMPTY and not re.fullmatch(r"(0|[1-9][0-9]{0,17})(\.0)?", word):
            raise InputError(f"{quote(word)} in the row {quote(row)} is not a tile. {_EXAMPLE}")
    return [0 if word in _EMPTY else int(word.removesuffix(".0")) for word in words]
