"""From a board's lines to its cells. What could be either cells or decoration is refused."""

import itertools
import re

from plyforge.core.errors import InputError, quote
from plyforge.core.grids.captions import board_lines
from plyforge.core.grids.notation import EMPTY_MARKS, Grid, Notation, Rows, shape

_RULE = re.compile(r"(?=.*?(?:[-=_~]{2}|=|-[:+]|[:+]-))[-=_~+|:\s]++")
_TWO_CELLS = re.compile(r"\s*+[0-9._-]*+\s*+;\s*+[0-9._-]*+\s*+")
_WRITE_MARKS = "Write 0 or . for each empty cell, or give the size."


def read_grid(text: str, notation: Notation) -> Grid:
    """The cells in some `plain_text`. There may be no rows, or rows of different lengths."""
    lines, captions = board_lines(re.sub(r"(?m)^ *```\w*", "", text), notation)
    unmarked = str.maketrans(dict.fromkeys(notation.markers, " "))
    # Markers alone mark nothing, and may stand for cells.
    lines = [bare if (bare := line.translate(unmarked)).strip() else line for line in lines]
    lines = _one_line_a_row(_without_gaps(lines))
    _refuse_stacked_boxes(lines)
    rules = [line for line in lines if _RULE.fullmatch(line)]
    lines = _without_padding(lines)
    is_drawn = [not _RULE.fullmatch(line) for line in lines]
    texts = _without_frame([*itertools.compress(lines, is_drawn)], rules, notation)
    drawn = iter([_cells(text, notation) for text in texts])
    rows = _with_empty_rows(lines, [next(drawn) if each else None for each in is_drawn], notation)
    _refuse_unmarked_gaps(texts, rows, notation)
    return Grid(rows, captions)


def semicolons_separate_cells(lines: list[str]) -> bool:
    """On a single line a semicolon ends a row; over several, it is a spreadsheet's comma."""
    if sum(";" in line.strip().rstrip(";") or ";;" in line for line in lines) > 1:
        return True
    # `2;` is not a whole row, so an empty cell follows, unless the lines are one long column.
    return 1 < len(lines) <= 5 and all(map(_TWO_CELLS.fullmatch, lines))


def _without_gaps(lines: list[str]) -> list[str]:
    """Drop blank lines, unless they part several boards."""
    # An empty row of a pasted sheet is nothing but its tabs.
    tabs = {line.count("\t") for line in lines if line.strip()} - {0}
    runs = itertools.groupby(lines, lambda line: bool(line.strip()) or line.count("\t") in tabs)
    blocks = [[*run] for is_text, run in runs if is_text]
    heights = [sum(not _RULE.fullmatch(line) for line in block) for block in blocks]
    rows = (line for block in blocks for line in block if not _RULE.fullmatch(line))
    width = len(re.findall(r"[^\s,;|]+", next(rows, "")))
    if len(blocks) > 1 and len({*heights}) == 1 and heights[0] >= max(width, 2):
        raise InputError(f"It holds {len(blocks)} boards, with blank lines between.", "Give one.")
    return [line for block in blocks for line in block]


def _refuse_stacked_boxes(lines: list[str]) -> None:
    kinds = "".join("-" if _RULE.fullmatch(line) else "r" for line in lines)
    if "r--r" in kinds:
        raise InputError("It holds several boxes, so it may be several boards.", "Give one.")


def _one_line_a_row(lines: list[str]) -> list[str]:
    text = "\n".join(lines).replace(";", "," if semicolons_separate_cells(lines) else "/")
    # Where spaces, commas or bars separate the cells, a tab is only more space.
    if re.search(r"\S +\S|[,|]", text):
        text = text.replace("\t", " ")
    return [row for row in re.split(r"[/\n]", text) if row.strip(" ")]


def _without_padding(lines: list[str]) -> list[str]:
    """In a box whose cells are several lines high, keep one line of each."""
    runs = [[*run] for _, run in itertools.groupby(lines, lambda line: not _RULE.fullmatch(line))]
    bands = [[line for line in band if line.strip(" |")] or band[:1] for band in runs[1::2]]
    is_boxed = len(runs) >= 5 and len(runs) % 2 and _RULE.fullmatch(lines[0])
    if is_boxed and len({*map(len, runs[1::2])}) == 1 and all(len(band) == 1 for band in bands):
        return [band[0] for band in bands]
    return lines


def _without_frame(rows: list[str], rules: list[str], notation: Notation) -> list[str]:
    """Bars at both ends of every row are a frame, unless blank cells lie outside them."""
    if not rows or not all(re.fullmatch(r" *\|.*\| *", row) for row in rows):
        return rows
    inner = [row.strip()[1:-1] for row in rows]
    fields = [field for row in inner for field in row.split("|")]
    narrow = len(rows), len(_cells(inner[0], notation))
    wide = len(rows), narrow[1] + 2
    left, right = (min(len(row) - len(f(row)) for row in rows) for f in (str.lstrip, str.rstrip))
    has_corners = any(len(rule) - len(rule.lstrip()) == left for rule in rules)
    has_marks = not EMPTY_MARKS.isdisjoint(" ".join(fields).split())
    if has_corners or has_marks or wide[1] > notation.widest or len(fields) == len(rows):
        return inner
    as_a_cell = range(max(min(map(len, fields)) - 1, 1), max(map(len, fields)) + 1)
    if left in as_a_cell and right in as_a_cell and notation.is_likely(*wide):
        return rows
    if notation.is_usual(*narrow) or not (left in as_a_cell or notation.is_likely(*wide)):
        return inner
    raise InputError("The outer bars may be a frame, or have empty cells beyond.", _WRITE_MARKS)


def _cells(row: str, notation: Notation) -> list[str]:
    """Between commas or bars, and between the tabs of a pasted sheet, nothing is an empty cell."""
    fields = re.split(r"[,|]" if re.search(r"[,|]", row) else r"\t", row)
    words = [word for field in fields for word in field.split() or [""]]
    if notation.is_compact:
        return [cell for word in words for cell in re.findall(r"\d+|.", word) or [""]]
    return [*words[0]] if len(words) == 1 and re.fullmatch(r"\.+", words[0]) else words


def _with_empty_rows(lines: list[str], drawn: list[list[str] | None], notation: Notation) -> Rows:
    """Dashes, one for each column, may be an empty row or a ruled line."""
    sure = [row for row in drawn if row and not {"-", "_"}.issuperset(row)]
    if not sure:
        return [row for row in drawn if row]
    marks = {cell for row in sure for cell in row if cell in EMPTY_MARKS or not cell}
    columns, kept, doubtful, short = len(sure[0]), [], [], []
    narrowest = min(len(line.strip()) for line, row in zip(lines, drawn, strict=True) if row)
    for line, row in zip(lines, drawn, strict=True):
        dashes = re.sub(r"[\s|]", "", line)
        is_dashes = {"-", "_"}.issuperset(dashes) and bool(dashes)
        if row is None and is_dashes and "|" not in line:
            if columns in (len(dashes), len(line.split())):
                row = [dashes[0]] * columns
            elif len(dashes) < narrowest:
                short.append(line)
        is_plain_row = not _RULE.fullmatch(line) and ("|" not in line or dashes[:1] in marks)
        if row and is_dashes and not (is_plain_row and (not marks or dashes[0] in marks)):
            doubtful.append(line)
        kept += [row] if row else []
    if not doubtful:
        if short and marks & {"-", "_"} and not notation.is_likely(*shape(kept)):
            raise _rule_or_row(short[0])
        return kept
    is_spaced = all(len(line.split()) > 1 and "|" not in line for line in doubtful)
    may_be_rows = is_spaced or marks <= {"-", "_"}
    if may_be_rows and notation.is_usual(*shape(kept)):
        return kept
    if not may_be_rows and notation.is_likely(len(sure), columns) and not marks & {"-", "_"}:
        return sure
    raise _rule_or_row(doubtful[0])


def _rule_or_row(line: str) -> InputError:
    return InputError(f"{quote(line.strip())} may be an empty row, or a ruled line.", _WRITE_MARKS)


def _refuse_unmarked_gaps(texts: list[str], rows: Rows, notation: Notation) -> None:
    """With only spaces for its empty cells, a board would shrink to its tiles."""
    written = {cell for row in rows for cell in row}
    if "" in written or written & EMPTY_MARKS or notation.is_usual(*shape(rows)):
        return
    if any(re.search(r"[,|]", text) for text in texts) or not any("  " in text for text in texts):
        return
    widest = max(map(len, written))
    if texts == [" ".join(cell.rjust(widest) for cell in row) for row in rows]:
        return  # as a full board is printed, with no room for another cell
    spans = [[word.span() for word in re.finditer(r"\S+", text)] for text in texts]
    is_aligned = any(len({(*(s[edge] for s in row),) for row in spans}) == 1 for edge in (0, 1))
    if len({*map(len, rows)}) == 1 and not (is_aligned and notation.is_likely(*shape(rows))):
        raise InputError("The gaps between its tiles may be empty cells.", _WRITE_MARKS)
