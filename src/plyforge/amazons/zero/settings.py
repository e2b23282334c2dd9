"""The settings of an AlphaZero run: checking them, and choosing those that were not given."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from plyforge.amazons.zero.models import checked_blocks, checked_channels
from plyforge.amazons.zero.search import SEARCHES
from plyforge.core.checks import one_of, real_number, whole_number
from plyforge.core.runs import Budget

PRESETS = {
    "small": {"blocks": 2, "channels": 16, "sims": 16},
    "medium": {"blocks": 3, "channels": 32, "sims": 32},
    "large": {"blocks": 6, "channels": 64, "sims": 64},
}
STRUCTURE = ("blocks", "channels")  # a resumed run cannot change these

_ITERATIONS = 100  # that a budget is cut into, as far as the limits below allow
_FEWEST_GAMES, _MOST_GAMES = 16, 1024
_GAMES_PER_SECOND = 20  # roughly, for the medium preset on one core and 6x6
_GAMES_FOR_MEDIUM = 2000  # in a shorter run, the small preset gets further


@dataclass(frozen=True)
class Settings:
    """Every choice that shapes a run."""

    blocks: int
    channels: int
    sims: int
    iteration_games: int
    arena_games: int
    search: str = "gumbel"
    window: int = 20
    learning_rate: float = 0.004
    reuse: float = 2.0
    bootstrap_share: float = 0.0


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "blocks": checked_blocks,
    "channels": checked_channels,
    "sims": lambda value: whole_number("sims", value, 2, 10_000),
    "iteration_games": lambda value: whole_number("iteration-games", value, 1, 10**6),
    "arena_games": lambda value: -(-whole_number("arena-games", value, 0, 10**4) // 2) * 2,
    "search": lambda value: one_of("search", value, SEARCHES),
    "window": lambda value: whole_number("window", value, 1, 10**4),
    "learning_rate": lambda value: real_number("learning-rate", value, 1e-9, 1e9),
    "reuse": lambda value: real_number("reuse", value, 0.01, 100),
    "bootstrap_share": lambda value: real_number("bootstrap-share", value, 0, 1),
}


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, each in the form that `Settings` holds."""
    return {name: _CHECKS[name](value) for name, value in options.items() if value is not None}


def preset_options(preset: str | None) -> dict[str, Any]:
    """There are none for `auto`, which depends on the budget."""
    return dict(PRESETS.get(one_of("preset", preset or "auto", ("auto", *PRESETS)), {}))


def choose_settings(
    size: int, preset: str | None, given: Mapping[str, Any], budget: Budget, threads: int
) -> Settings:
    medium_games = (budget.seconds or 0) * _GAMES_PER_SECOND * threads * (6 / size) ** 4
    usual = "medium" if (budget.games or medium_games) >= _GAMES_FOR_MEDIUM else "small"
    chosen = {**(preset_options(preset) or PRESETS[usual]), **given}
    cost = chosen["blocks"] / 3 * (chosen["channels"] / 32) ** 2 * chosen["sims"] / 32
    planned = round((budget.games or medium_games / math.sqrt(cost)) / _ITERATIONS)
    chosen.setdefault("iteration_games", min(max(planned, _FEWEST_GAMES), _MOST_GAMES))
    chosen.setdefault("arena_games", min(max(chosen["iteration_games"] // 16 * 2, 4), 64))
    return Settings(**chosen)
