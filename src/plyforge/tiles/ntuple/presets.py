"""What to train when the user does not say. docs/td-learning.md gives the reasons."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from plyforge.core.checks import one_of
from plyforge.core.errors import InputError, quote
from plyforge.core.memory import available_memory
from plyforge.core.runs import Budget
from plyforge.settings.td import USUAL_ALPHA, Settings, round_ranks
from plyforge.tiles.ntuple.patterns import covering_patterns, format_patterns, parse_patterns
from plyforge.tiles.ntuple.settings import table_layout, table_memory
from plyforge.tiles.rules import Game, highest_rank

PRESETS = ("auto", "small", "medium", "large", "textbook")

_MIB = 1 << 20
_LARGEST_EXACT_TILE = 50_000  # exact tables stop here by default: each rank more costs dearly
_OPTIMISM = 0.6  # of the largest tile times its rank: a little above a perfect score
_SMALLEST_AUTO_TABLE = 4 * _MIB
_GAMES_PER_CORE_SECOND = 700  # roughly, to turn a budget of games into one of time


class _Tier(NamedTuple):
    core_seconds: float  # the least work for which it is the best choice
    patterns: str
    table_size: int


_LEARNING = {"method": "tc", "alpha": 1.0, "lambda_": 0.5, "schedule": "cooldown", "restarts": 0.8}
_TIERS = {
    "small": _Tier(0, "4x5patt", 32 * _MIB),
    "medium": _Tier(35, "4x6patt", 128 * _MIB),
    "large": _Tier(400, "4x6patt", 512 * _MIB),
}


def choose_settings(
    game: Game, preset: str | None, given: Mapping[str, Any], budget: Budget, threads: int
) -> Settings:
    """Fill in what `given` leaves open, and check it against the game.

    Given patterns get exact tables. A method or a learning rate given without a preset gets the
    plain method, as in its paper.
    """
    ranks = [game.rules.rank(tile) for tile in given.get("stages", ())]
    if ranks != sorted(set(ranks)):
        raise InputError(f"Stages are tiles in rising order, not {quote(list(given['stages']))}.")
    name = one_of("preset", preset or "auto", PRESETS)
    tier = _TIERS.get(name) or _tier_for(budget, threads)
    plain = name == "textbook" or (preset is None and bool(given.keys() & {"method", "alpha"}))
    learning = {} if plain else dict(_LEARNING)
    if given.get("method", learning.get("method")) != learning.get("method"):
        learning["alpha"] = USUAL_ALPHA[given["method"]]
    if "patterns" in given:
        patterns = parse_patterns(given["patterns"], game)
    elif game.size == "4x4":
        patterns = parse_patterns("4x6patt" if name == "textbook" else tier.patterns, game)
    else:
        patterns = covering_patterns(game)
    if not plain and game.size != "4x4" and len(covering_patterns(game)[0]) == game.cells:
        # One table for the whole board generalises nothing, so only optimism makes it explore.
        top = highest_rank(game)
        learning["optimism"] = float(round(_OPTIMISM * top * game.rules.face(top)))
    chosen = {**learning, **given, "patterns": format_patterns(patterns)}
    hashed_ranks = round_ranks(highest_rank(game) + 1)
    exact_ranks = hashed_ranks
    if game.size == "4x4":
        tiles = sum(face <= _LARGEST_EXACT_TILE for face in game.rules.faces)
        exact_ranks = min(round_ranks(tiles + 1), hashed_ranks)
    settings = Settings(
        **{"ranks": hashed_ranks if given.get("table_size") else exact_ranks, **chosen}
    )
    if given.keys() & {"patterns", "table_size"} or name == "textbook":
        return settings

    room = available_memory() // 2
    # An exact table loses nothing to overlaps, so it is worth somewhat more memory.
    is_small = 4 * table_layout(game, settings).size <= 2.5 * tier.table_size
    if is_small and table_memory(game, settings) <= room:
        return settings
    settings = Settings(**{"ranks": hashed_ranks, "table_size": tier.table_size, **chosen})
    while table_memory(game, settings) > room and settings.table_size > _SMALLEST_AUTO_TABLE:
        settings = dataclasses.replace(settings, table_size=settings.table_size // 2)
    return settings


def _tier_for(budget: Budget, threads: int) -> _Tier:
    work = (
        budget.games / _GAMES_PER_CORE_SECOND if budget.games else (budget.seconds or 0) * threads
    )
    return [tier for tier in _TIERS.values() if tier.core_seconds <= work][-1]
