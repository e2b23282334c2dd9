"""The settings of `train heuristic`. A resumed run replays its past, so it may change none."""

from dataclasses import dataclass
from typing import Any

from plyforge.core.known import names_of
from plyforge.core.options import Options, choice, option, seed_option, whole


def _terms() -> Any:
    meaning = "The terms to tune: built-in ones, and module:function.  [default: all built-in]"
    return option(None, names_of, "TERM,...", meaning)


@dataclass(frozen=True)
class Settings:
    terms: str | None = _terms()
    search: str = option(
        "expectimax", choice("expectimax", "minimax"), "NAME", "expectimax or minimax."
    )
    depth: int = option(2, whole(1, 7), "N", "The depth of the search.")
    trials: int = option(12, whole(1, 100_000), "N", "Games for each candidate.")
    seed: int = seed_option(may_change=False)


@dataclass(frozen=True)
class AmazonsSettings:
    terms: str | None = _terms()
    size: int = option(10, whole(4, 10), "N", "The board's side.")
    seed: int = seed_option(may_change=False)


OPTIONS, AMAZONS_OPTIONS = Options("heuristic", Settings), Options("heuristic", AmazonsSettings)
