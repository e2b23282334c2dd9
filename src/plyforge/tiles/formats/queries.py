"""The line protocol for asking a solver, from the Theory of Computer Games course."""

import re
from typing import NamedTuple

from plyforge.core.errors import InputError, quote
from plyforge.tiles.rules import Game


class Query(NamedTuple):
    slid: bool  # `a`, just slid; or `b`, about to slide
    rows: list[list[int]] | None  # faces; None if a rank is past the game's largest tile


def parse_query(line: str, number: int, game: Game) -> Query | None:
    """None for a blank line."""
    words = re.findall(r"[^\s,]+", line.lower())
    if not words:
        return None
    role, *digits = words
    numeric = all(re.fullmatch("[0-9]{1,18}", word) for word in digits)
    if role not in ("a", "b") or len(digits) != game.cells or not numeric:
        raise InputError(
            f"Line {number}, {quote(line.strip())}, is not a query. Write b (to slide) or "
            f"a (just slid), then the {game.cells} ranks row by row, with 0 for an empty cell."
        )
    ranks = [*map(int, digits)]
    if max(ranks) > len(game.rules.faces):
        return Query(role == "a", None)
    faces = [*map(game.rules.face, ranks)]
    rows = [faces[start : start + game.columns] for start in range(0, game.cells, game.columns)]
    return Query(role == "a", rows)


def format_answer(value: float | None) -> str:
    """None stands for a board that no game reaches."""
    return f"= {-1 if value is None else value:.10g}"
