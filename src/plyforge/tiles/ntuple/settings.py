"""The settings of TD learning: checking them, and what follows from them."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.core.arrays import F64
from plyforge.core.checks import one_of, real_number, whole_number
from plyforge.core.errors import InputError, quote
from plyforge.core.flags import as_flag
from plyforge.core.specs import spec_name
from plyforge.core.units import format_bytes, parse_bytes
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.ntuple.layout import Layout
from plyforge.tiles.ntuple.learning import MAX_HORIZON
from plyforge.tiles.ntuple.patterns import format_patterns, parse_patterns
from plyforge.tiles.rules import Game

# How much of `alpha` is left, by the share of the budget that is used.
SCHEDULES: dict[str, Callable[[F64], F64]] = {
    "constant": np.ones_like,
    "linear": lambda used: 1 - used,
    "cosine": lambda used: (1 + np.cos(np.pi * used)) / 2,
    "step": lambda used: np.select([used < 0.5, used < 0.75], [1.0, 0.1], 0.01),
    "cooldown": lambda used: np.minimum(1, 3 * (1 - used)),
}
USUAL_ALPHA = {"td": 0.1, "tc": 1.0}
# These decide what the weights mean, so a resumed run cannot change them.
STRUCTURE = ("patterns", "ranks", "table_size", "stages", "optimism")

_SMALLEST_TABLE, _LARGEST_TABLE = 64 << 10, 16 << 30
_NEGLIGIBLE_TRACE = 0.1  # the lambda-return is cut off where its terms weigh less


@dataclass(frozen=True)
class Settings:
    """Every choice that shapes a run. The defaults are the textbook's TD(0)."""

    patterns: str
    ranks: int
    table_size: int = 0  # bytes in a stage's hashed table; 0 for exact tables
    stages: tuple[int, ...] = ()
    optimism: float = 0.0
    method: str = "td"
    alpha: float = 0.1
    lambda_: float = 0.0
    schedule: str = "constant"
    restarts: float = 0.0
    against: str = "random"

    def layout(self, game: Game) -> Layout:
        hash_bits = (self.table_size // 4).bit_length() - 1 if self.table_size else 0
        patterns = parse_patterns(self.patterns, game)
        return Layout(game.rows, game.columns, patterns, self.ranks, hash_bits)

    def memory(self, game: Game) -> int:
        """Bytes of tables while training. TC keeps two sums beside each weight."""
        return self.layout(game).size * (len(self.stages) + 1) * (12 if self.method == "tc" else 4)

    @property
    def horizon(self) -> int:
        if self.lambda_ in (0, 1):
            return MAX_HORIZON if self.lambda_ else 1
        return max(2, min(int(math.log(_NEGLIGIBLE_TRACE, self.lambda_)), MAX_HORIZON))

    def alphas(self) -> F64:
        return self.alpha * SCHEDULES[self.schedule](np.arange(1000) / 1000)


def checked(game: Game, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, each in the form that `Settings` holds."""
    checks: dict[str, Callable[[Any], Any]] = {
        "patterns": lambda value: format_patterns(parse_patterns(value, game)),
        "ranks": lambda value: round_ranks(whole_number("ranks", value, 2, RANKS)),
        "table_size": _table_size,
        "stages": lambda value: _stages(game, value),
        "optimism": lambda value: real_number("optimism", value, 0, 1e12),
        "method": lambda value: one_of("method", value, USUAL_ALPHA),
        "alpha": lambda value: real_number("alpha", value, 1e-9, 1e9),
        "lambda_": lambda value: real_number("lambda", value, 0, 1),
        "schedule": lambda value: one_of("schedule", value, SCHEDULES),
        "restarts": lambda value: real_number("restarts", value, 0, 0.99),
        "against": _spawner_name,
    }
    return {name: checks[name](value) for name, value in options.items() if value is not None}


def round_ranks(ranks: int) -> int:
    return -(-ranks // 4) * 4


def as_flags(options: Mapping[str, Any] | Settings) -> str:
    """Settings as they would be typed on the command line."""
    given = dataclasses.asdict(options) if isinstance(options, Settings) else dict(options)
    if (size := given.get("table_size")) is not None:
        given["table_size"] = format_bytes(size).replace(" ", "") if size else "exact"
    return " ".join(as_flag(name, value) for name, value in given.items())


def _spawner_name(against: object) -> str:
    if not isinstance(against, str) or spec_name(against) not in ("random", "evil"):
        raise InputError(
            f"Training runs compiled, so it cannot play {quote(against)}.", "Name random or evil."
        )
    return against


def _table_size(size: int | str) -> int:
    if size in (0, "exact"):
        return 0
    wanted = parse_bytes(size)
    if not _SMALLEST_TABLE <= wanted <= _LARGEST_TABLE:
        raise InputError(f"A table's size is from 64KiB to 16GiB, or exact, not {quote(size)}.")
    return 1 << int(math.log2(1.1 * wanted))  # down to a power of two, but 256MB means 256MiB


def _stages(game: Game, stages: str | Iterable[int]) -> tuple[int, ...]:
    if isinstance(stages, str):
        stages = [] if stages == "none" else re.findall(r"[^\s,]+", stages)
    tiles = [whole_number("A stage's tile", tile, 1) for tile in stages]
    ranks = [game.rules.rank(tile) for tile in tiles]
    if ranks != sorted(set(ranks)):
        raise InputError(f"Stages are tiles in rising order, not {quote(tiles)}.")
    return tuple(tiles)
