"""What `train alphazero` chooses for the settings that were not given."""

import math
from collections.abc import Mapping
from typing import Any

from plyforge.core.checks import one_of
from plyforge.core.runs import Budget
from plyforge.settings.alphazero import Settings

PRESETS = {
    "small": {"blocks": 2, "channels": 16, "sims": 16},
    "medium": {"blocks": 3, "channels": 32, "sims": 32},
    "large": {"blocks": 6, "channels": 64, "sims": 64},
}

_ITERATIONS = 100  # that a budget is cut into, as far as the limits below allow
_FEWEST_GAMES, _MOST_GAMES = 16, 1024
_GAMES_PER_SECOND = 20  # roughly, for the medium preset on one core and 6x6
_GAMES_FOR_MEDIUM = 2000  # in a shorter run, the small preset gets further


def choose_settings(
    size: int, preset: str | None, given: Mapping[str, Any], budget: Budget, threads: int
) -> Settings:
    medium_games = (budget.seconds or 0) * _GAMES_PER_SECOND * threads * (6 / size) ** 4
    usual = "medium" if (budget.games or medium_games) >= _GAMES_FOR_MEDIUM else "small"
    name = one_of("preset", preset or "auto", ("auto", *PRESETS))
    chosen = {**PRESETS.get(name, PRESETS[usual]), **given}
    cost = chosen["blocks"] / 3 * (chosen["channels"] / 32) ** 2 * chosen["sims"] / 32
    planned = round((budget.games or medium_games / math.sqrt(cost)) / _ITERATIONS)
    chosen.setdefault("iteration_games", min(max(planned, _FEWEST_GAMES), _MOST_GAMES))
    chosen.setdefault("arena_games", usual_arena_games(chosen["iteration_games"]))
    return Settings(**chosen)


def usual_arena_games(iteration_games: int) -> int:
    return min(max(iteration_games // 16 * 2, 4), 64)
