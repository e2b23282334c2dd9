"""Finding the board in a spreadsheet, among blank margins and numbered headings."""

import re
import string

from plyforge.core.errors import InputError
from plyforge.core.grids.notation import Rows
from plyforge.tiles.rules import Game

Grid = list[list[int | None]]  # None where nothing is written, and 0 for a written empty cell

_MOST_ROWS = 5


def without_labels(rows: Rows, captions: list[str]) -> Rows:
    """Drop the rows' numbers, if the columns are lettered or numbered too."""
    top, *rest = rows
    if rest and top == [*map(str, range(len(rest[0]) - 1))] and len(top) > 1:
        return [["", *top], *rest]  # a printed data frame has nothing in its corner
    letters = " ".join(string.ascii_lowercase[: len(top) - 1])
    is_lettered = any(" ".join(re.findall(r"\w+", line.lower())) == letters for line in captions)
    counts = range(len(rows)), range(1, len(rows) + 1), range(len(rows), 0, -1)
    is_numbered = [row[0] for row in rows] in ([*map(str, count)] for count in counts)
    return [row[1:] for row in rows] if is_lettered and is_numbered and len(top) > 2 else rows


def board_in(grid: Grid, game: Game, is_sized: bool, has_captions: bool) -> list[list[int]]:
    """A grid of the game's own size is the board as it stands. Uneven rows are left as they are."""
    size = game.rows, game.columns
    if len({*map(len, grid)}) > 1:
        return [[face or 0 for face in row] for row in grid]
    if _shape(grid) == size and not is_sized:
        _refuse_mixed_edge(grid)
    elif _shape(grid) != size:
        grid = _without_blanks(_without_headings(grid, size), size)
        if has_captions or len(grid) > _MOST_ROWS:
            grid = _without_padding(grid, size)
        if not has_captions:  # with captions, a row was more likely mistaken for one
            _refuse_ambiguous_edge(grid, size)
    return [[face or 0 for face in row] for row in grid]


def _without_headings(grid: Grid, size: tuple[int, int]) -> Grid:
    """A data frame numbers its columns from 0, and perhaps its rows."""
    (top, *rest), (rows, columns) = grid, size
    numbered_rows = [row[0] for row in rest] == [*range(len(rest))]
    if len(top) > 2 and top == [None, *range(len(top) - 1)] and numbered_rows:
        return [row[1:] for row in rest]
    if top == [*range(columns)] and len(rest) == rows:
        raise InputError(
            "The first row may be tiles, or the columns' numbers.", "Remove it, or give the size."
        )
    return grid


def _without_blanks(grid: Grid, size: tuple[int, int]) -> Grid:
    """Drop blank rows and columns, if the rest is a board with every cell written."""
    rest = _written_part(grid)
    if not rest or any(None in row for row in rest):
        return grid
    writes_empty_cells = len(rest) == len(rest[0]) > 1 and any(0 in row for row in rest)
    return rest if writes_empty_cells or _shape(rest) == size else grid


def _without_padding(grid: Grid, size: tuple[int, int]) -> Grid:
    """Drop blank rows, if they lie at one end only and leave a square."""
    blank, extra = [*map(_is_blank, grid)], len(grid) - len(grid[0])
    if extra <= 0 or _shape(grid) == size:
        return grid
    if all(blank[:extra]) and not blank[-1]:
        return grid[extra:]
    return grid[:-extra] if all(blank[-extra:]) and not blank[0] else grid


def _refuse_ambiguous_edge(grid: Grid, size: tuple[int, int]) -> None:
    rows, columns = _shape(grid)
    lines = grid if rows > columns else [*map(list, zip(*grid, strict=True))]
    if rows != columns and (rows, columns) != size and any(map(_is_blank, (lines[0], lines[-1]))):
        raise InputError(
            f"The position is {rows}x{columns} with a blank {'row' if lines is grid else 'column'} "
            "at its edge, which may be empty cells or a margin. Write 0 for each empty cell."
        )


def _refuse_mixed_edge(grid: Grid) -> None:
    """Where empty cells are written, and the only blanks are whole edges, those may be margins."""
    edges = grid[0], grid[-1], [row[0] for row in grid], [row[-1] for row in grid]
    rest = _written_part(grid)
    has_marks = any(0 in row for row in rest) and not any(None in row for row in rest)
    if has_marks and any(map(_is_blank, edges)):
        raise InputError(
            "The position has a blank edge, which may be empty cells or a margin.",
            "Write 0 for each empty cell, or give the size.",
        )


def _written_part(grid: Grid) -> Grid:
    used = [any(face is not None for face in column) for column in zip(*grid, strict=True)]
    rest = [[face for face, kept in zip(row, used, strict=True) if kept] for row in grid]
    return [row for row in rest if not _is_blank(row)]


def _shape(grid: Grid) -> tuple[int, int]:
    return len(grid), len(grid[0])


def _is_blank(line: list[int | None]) -> bool:
    return all(face is None for face in line)
