"""Results as rows: for a spreadsheet, and for a notebook."""

import csv
import dataclasses
import html
import numbers
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from plyforge.core.errors import InputError, quote
from plyforge.core.storage import claimed, replacing
from plyforge.core.textio import PathLike, one_line

SUFFIX = ".csv"

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CONVERTED = rf"[\d.][\d\s.,:/%e+-]*|true|false|\d+[ /-]{_MONTH}[\d /-]*|{_MONTH}[ /-][\d ,/-]+"
_NOT_TEXT = re.compile(rf"(?i)\s*(?:[=+@-]|(?:{_CONVERTED})$)")


def flat_row(result: Any) -> dict[str, Any]:
    """A mapping or a result, with a column for each number. Games and boards are left out."""
    if dataclasses.is_dataclass(result):
        result = {f.name: getattr(result, f.name) for f in dataclasses.fields(result) if f.repr}
    if not isinstance(result, Mapping):
        raise InputError(f"{quote(result)} is neither a result nor a dictionary.")
    row: dict[str, Any] = {}
    for key, value in result.items():
        if isinstance(value, tuple | list) and not hasattr(value, "_fields"):
            is_interval = "_ci95" in str(key) and len(value) == 2
            value = dict(
                zip(
                    ("low", "high") if is_interval else range(1, len(value) + 1), value, strict=True
                )
            )
        if isinstance(value, Mapping):
            row |= flat_row({f"{key}_{name}": part for name, part in value.items()})
        elif not dataclasses.is_dataclass(value):
            row[str(key)] = value
    return row


def csv_path(out: PathLike) -> Path:
    if (path := Path(out)).suffix.lower() != SUFFIX:
        raise InputError(f"Cannot write a table as {path}: end its name in {SUFFIX}.")
    return path


def write_csv(results: Any, out: PathLike, *, force: bool = False) -> Path:
    """A row for each result or dictionary, such as those of `compare` or `read_metrics`."""
    is_one = isinstance(results, Mapping) or not isinstance(results, Iterable)
    path, rows = csv_path(out), [*map(flat_row, [results] if is_one else results)]
    names = _columns(rows)
    with (
        claimed(path, force),
        replacing(path) as (draft,),
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        lines: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
        csv.writer(file).writerows(map(_cell, line) for line in lines)
    return path


def html_table(results: Iterable[Any], columns: Iterable[str] | None = None) -> str:
    rows = [*map(flat_row, results)]
    names = [name for name in _columns(rows) if columns is None or name.startswith((*columns,))]

    def line(tag: str, cells: Iterable[Any]) -> str:
        return (
            f"<tr>{''.join(f'<{tag}>{html.escape(_shown(cell))}</{tag}>' for cell in cells)}</tr>"
        )

    body = "".join(line("td", map(row.get, names)) for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{line("th", names)}{body}</table>'


def _columns(rows: list[dict[str, Any]]) -> list[str]:
    return [*{name: None for row in rows for name, cell in row.items() if cell is not None}]


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula, and convert a number or a date."""
    value = value.item() if getattr(value, "shape", None) == () else value  # NumPy's scalars
    if value is None or isinstance(value, numbers.Real):
        return value
    text = one_line(str(value))
    return f"'{text}" if _NOT_TEXT.match(text) else text


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)
