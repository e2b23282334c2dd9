"""What to train when the user does not say. docs/td-learning.md gives the reasons."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from plyforge.core.checks import one_of
from plyforge.core.errors import InputError, quote
from plyforge.core.memory import available_memory
from plyforge.core.runs import Budget
from plyforge.core.specs import spec_name
from plyforge.settings.td import OPTIONS, USUAL_ALPHA, Settings, round_ranks
from plyforge.tiles.ntuple.codes import checked_relative_from, merge_span
from plyforge.tiles.ntuple.layout import Layout
from plyforge.tiles.ntuple.patterns import PatternSet, covering_patterns, parse_patterns
from plyforge.tiles.ntuple.settings import table_layout, table_memory
from plyforge.tiles.rules import Game, Rules, highest_rank

PRESETS = ("auto", "small", "medium", "large", "textbook")

_MIB = 1 << 20
_LARGEST_EXACT_TILE = 50_000  # exact tables stop here by default: each rank more costs dearly
_OPTIMISM = 0.6  # of the largest tile times its rank: a little above a perfect score
_SMALLEST_AUTO_TABLE = 4 * _MIB
_GAMES_PER_CORE_SECOND = 500  # roughly, to turn a budget of games into one of time


class _Tier(NamedTuple):
    core_seconds: float  # the least work for which it is the best choice
    patterns: str
    wide_patterns: str  # for relative codes if unequal tiles merge, which makes far more of them
    table_size: int


_TC = {"method": "tc", "alpha": 1.0, "schedule": "cooldown"}
_SCORE_LEARNER = {**_TC, "lambda_": 0.5}
_SURVIVAL_LEARNER = {
    **_TC,
    "codes": "relative",
    "value": "survival",
    "practice": "phases",
    "lambda_": 0.65,
    "updates": "backward",
}
_RESTARTS, _DISCOUNT = 0.8, 0.99995
_SMALL_TILE_RATIO = {False: 64, True: 21}  # the first large tile over the smallest
# An option, and the choice that it belongs to.
_DETAILS = (
    ("discount", "value", "survival"),
    ("optimism", "value", "score"),
    ("stages", "value", "score"),
    ("relative_from", "codes", "relative"),
    ("restarts", "practice", "games"),
)
_TIERS = {
    "small": _Tier(0, "4x5patt", "4x5patt", 32 * _MIB),
    "medium": _Tier(15, "4x6patt", "4x5patt", 128 * _MIB),
    "large": _Tier(400, "4x6patt", "4x5patt,012345,012456", 512 * _MIB),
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
    # A lower rate is the usual way to go on from a trained network, and asks for no other learner.
    naming_a_method = {"method"} if given.get("init") else {"method", "alpha"}
    plain = name == "textbook" or (preset is None and bool(given.keys() & naming_a_method))
    given = {name: value for name, value in given.items() if value is not None}
    learning = {} if plain else _learner(game, given)
    if given.get("method", learning.get("method")) != learning.get("method"):
        learning["alpha"] = USUAL_ALPHA[given["method"]]
    if "patterns" in given:
        patterns = parse_patterns(given["patterns"], game)
    elif game.size == "4x4":
        is_relative = {**learning, **given}.get("codes") == "relative"
        is_wide = is_relative and _merges_unequal_tiles(game.rules)
        usual = tier.wide_patterns if is_wide else tier.patterns
        patterns = parse_patterns("4x6patt" if name == "textbook" else usual, game)
    else:
        patterns = PatternSet(covering_patterns(game))
    is_one_table = len(covering_patterns(game)[0]) == game.cells
    if not plain and is_one_table and given.get("value") != "survival" and "discount" not in given:
        # One table for the whole board generalises nothing, so only optimism makes it explore.
        top = highest_rank(game)
        learning["optimism"] = float(round(_OPTIMISM * top * game.rules.face(top)))
    chosen = _completed(game, {**learning, **given, "patterns": str(patterns)}, given)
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


def plain_layout(game: Game, given: Mapping[str, Any], games: int = 1) -> Layout:
    """The tables that `train td --method td` would choose, for a learner that is not that."""
    checked = OPTIONS.checked({**given, "method": "td"})
    return table_layout(game, choose_settings(game, None, checked, Budget(games=games), 1))


def score_option(given: Mapping[str, Any]) -> str | None:
    """The name of a given option that serves only a network of scores."""
    return next((name for name in ("optimism", "stages") if given.get(name)), None)


def _learner(game: Game, given: Mapping[str, Any]) -> dict[str, Any]:
    """Survival with all its parts, wherever it measures better than scores with restarts."""
    suits = game.size == "4x4" and spec_name(given.get("against", "random")) == "random"
    usual = "survival" if suits and not score_option(given) else "score"
    is_survival = given.get("value", "survival" if "discount" in given else usual) == "survival"
    learning: dict[str, Any] = dict(_SURVIVAL_LEARNER if is_survival else _SCORE_LEARNER)
    if given.get("restarts") and "practice" not in given:
        learning["practice"] = "games"
    if given.get("practice", learning.get("practice")) != "phases":
        learning["restarts"] = _RESTARTS
    return learning


def _completed(game: Game, chosen: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Add what the learner's parts need, and refuse options that cannot go together."""
    for detail, part, needed in _DETAILS:
        if given.get(detail) and part not in given and detail in ("discount", "relative_from"):
            chosen[part] = needed
        elif given.get(detail) and chosen.get(part, needed) != needed:
            other = part if part in given or not given.get("discount") else "discount"
            flags = OPTIONS.flags({detail: given[detail]}), OPTIONS.flags({other: chosen[other]})
            raise InputError("{} does not go with {}.".format(*flags), "Leave one out.")
    if chosen.get("value") == "survival":
        chosen.setdefault("discount", _DISCOUNT)
    if chosen.get("codes") == "relative":
        tile = chosen.get("relative_from") or _first_large_tile(game.rules)
        chosen["relative_from"] = checked_relative_from(game.rules, tile)
    return chosen


def _merges_unequal_tiles(rules: Rules) -> bool:
    return merge_span(rules, len(rules.faces) // 2) > 0


def _first_large_tile(rules: Rules) -> int:
    ratio = _SMALL_TILE_RATIO[_merges_unequal_tiles(rules)]
    return next((face for face in rules.faces if face >= ratio * rules.faces[0]), rules.faces[-1])


def _tier_for(budget: Budget, threads: int) -> _Tier:
    work = (
        budget.games / _GAMES_PER_CORE_SECOND if budget.games else (budget.seconds or 0) * threads
    )
    return [tier for tier in _TIERS.values() if tier.core_seconds <= work][-1]
