"""An error in two wordings: for a program, which has fields; and for a person, who has a page."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from plyforge.core.errors import PlyforgeError, quote
from plyforge.core.verdicts import Problem

SHORTER_SEGMENTS = "Send the game in shorter segments, or give a smaller budget."

_FIELD_OPTION = re.compile(r"--(game|size|spawn)\b")  # command-line options that are fields here
# The library's advice, where it does not suit a page.
_ADVICE = {
    "Give --size.": "Choose its board.",
    "Give --game.": "Choose its game.",
    "Leave out --game.": "Let the file tell the game.",
    "Leave out --game and --spawn.": "Let the file tell the game.",
    "Leave out --game, --size and --spawn.": "Let the file tell the game and the board.",
    "Give the moves with --moves.": "Give only the drawing, or a FEN and the moves.",
    "If they are, give --ranks.": "Write each tile's face, such as 16 for rank 4 in 2048.",
    SHORTER_SEGMENTS: "Choose a lower strength.",
}
_FIELDS = {
    "agent": "The agent's name",
    "board": "The board",
    "depth": "The depth",
    "drill": "The formation",
    "game": "The game",
    "index": "The game's number",
    "moves": "The list of moves",
    "position": "The position",
    "record": "The game",
    "seconds": "The time for a search",
    "size": "The board's size",
    "spawn": "The list of spawn odds",
    "start": "The first position",
}
_PROBLEMS = {
    "missing": "is missing",
    "extra_forbidden": "is not a field of this request",
    "less_than_equal": "must be at most {le:,g}",
    "less_than": "must be less than {lt:,}",
    "greater_than_equal": "must be at least {ge:,g}",
    "string_too_long": "is over {max_length:,} characters long",
    "too_long": "has more than {max_length:,} entries",
    "literal_error": "must be {expected}",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "float_parsing": "must be a number",
    "finite_number": "must be a number",
}


class Wording(NamedTuple):
    detail: str
    message: str


def of_error(error: PlyforgeError) -> Wording:
    advice = error.advice
    plain = _ADVICE.get(advice, "" if "--" in advice else advice.replace(", or give the size", ""))
    in_fields = _FIELD_OPTION.sub(r"'\1'", advice)
    detail = plain if "--" in in_fields else in_fields
    return Wording(f"{error.cause} {detail}".strip(), f"{error.cause} {plain}".strip())


def of_problem(problem: Problem) -> str:
    return re.sub(r" \(--[^()]*\)", "", str(problem))  # a hint about an option


def of_invalid_request(errors: Sequence[Mapping[str, Any]]) -> Wording:
    """A field that takes two types fails once for each; the one that got further says more."""
    error = max(errors, key=lambda error: (not error["type"].endswith("_type"), len(error["loc"])))
    # Pydantic names a union's branch in the path too, as in `list[int]` or `constrained-str`.
    steps = [step for step in map(str, error["loc"][1:]) if step.replace("_", "").isalnum()]
    problem = _PROBLEMS.get(error["type"], "").format_map(error.get("ctx", {}))
    field = quote(".".join(steps) or error["loc"][0])
    detail = f"{field} {problem}." if problem else f"{field}: {error['msg'][:300]}."
    known = [step for step in steps if step in _FIELDS]
    if not known:
        return Wording(detail, "The request is not valid.")
    whose = problem if known[-1] == steps[-1] else ""
    return Wording(detail, f"{_FIELDS[known[-1]]} {whose or 'is not valid'}.")
