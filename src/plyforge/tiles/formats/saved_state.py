"""The `gameState` that the original web game keeps in its local storage."""

import json
import re
from typing import NamedTuple

from plyforge.core.errors import InputError
from plyforge.core.jsontext import NestingError, parse_json, parse_json_at

_START = re.compile(r"""["']?\{\s*\\?["']""")
_LIST = re.compile(r":\s*+(?:\[|[({]\s*+[({])")


class SavedState(NamedTuple):
    rows: list[list[int]]
    around: list[str]  # the other lines of the text


def saved_state(text: str) -> SavedState | None:
    """None if the text is no JSON object, or one with a plain list of rows."""
    start = _START.search(text)
    if not start or (_LIST.search(text) and "cells" not in text):
        return None
    rest = text[start.start() :].lstrip("'")
    rows, end = _saved_rows(rest)
    if "cells" in rest[end:]:
        raise InputError("It holds several saved games.", "Give one.")
    return SavedState(rows, f"{text[: start.start()]}\n{rest[end:]}".splitlines())


def _saved_rows(text: str) -> tuple[list[list[int]], int]:
    """Its rows, and where it ends. It lists columns, and may still be quoted."""
    try:
        state, end = parse_json_at(text)
        for _ in range(2):
            state = parse_json(state) if isinstance(state, str) else state
            state = state.get("gameState", state)
        columns = [[cell and cell["value"] for cell in line] for line in state["grid"]["cells"]]
        rows = [[face or 0 for face in row] for row in zip(*columns, strict=True)]
        if rows and all(type(face) in (int, float) for row in rows for face in row):
            return rows, end
        cause = "a tile's value is not a number" if rows else "it has no cells"
    except json.JSONDecodeError as error:
        cause = f"its JSON is cut short or damaged at character {error.pos + 1}"
    except NestingError as error:
        cause = str(error)
    except (AttributeError, LookupError, TypeError, ValueError):
        cause = "it needs grid.cells, a list of columns of tiles and nulls"
    raise InputError(f"The position is not a saved game of the original web 2048: {cause}.")
