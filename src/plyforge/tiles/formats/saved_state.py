"""The `gameState` that the original web game keeps in its local storage."""

import json
import re

from plyforge.core.errors import InputError

_START = re.compile(r"""["']?\{\s*\\?["']""")
_LIST = re.compile(r":\s*+(?:\[|[({]\s*+[({])")


def saved_state(text: str) -> list[list[int]] | None:
    """Its rows, or None if the text is no JSON object, or one with a plain list of rows."""
    start = _START.search(text)
    if not start or (_LIST.search(text) and "cells" not in text):
        return None
    return _saved_rows(text[start.start() :])


def _saved_rows(text: str) -> list[list[int]]:
    """It lists columns, and may still be quoted."""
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
