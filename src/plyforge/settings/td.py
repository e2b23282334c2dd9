"""The settings of `train td`. docs/td-learning.md explains each."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, quote
from plyforge.core.known import names_of
from plyforge.core.options import REQUIRED, Options, choice, option, real, seed_option, whole
from plyforge.core.specs import model_name, spec_name
from plyforge.core.units import format_bytes, parse_bytes

# How much of `alpha` is left, by the share of the budget that is used.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda used: 1.0,
    "linear": lambda used: 1 - used,
    "cosine": lambda used: (1 + math.cos(math.pi * used)) / 2,
    "step": lambda used: 1.0 if used < 0.5 else 0.1 if used < 0.75 else 0.01,
    "cooldown": lambda used: min(1.0, 3 * (1 - used)),
}
USUAL_ALPHA = {"td": 0.1, "tc": 1.0}
MOST_RANKS = 36  # as many as the tile kernels have

_SMALLEST_TABLE, _LARGEST_TABLE = 64 << 10, 16 << 30


def round_ranks(ranks: int) -> int:
    return -(-ranks // 4) * 4


def _table_size(name: str, size: Any) -> int:
    if size in (0, "exact"):
        return 0
    wanted = parse_bytes(size)
    if not _SMALLEST_TABLE <= wanted <= _LARGEST_TABLE:
        raise InputError(f"A table's size is from 64KiB to 16GiB, or exact, not {quote(size)}.")
    return 1 << int(math.log2(1.1 * wanted))  # down to a power of two, but 256MB means 256MiB


def _stages(name: str, stages: Any) -> tuple[int, ...]:
    if isinstance(stages, str):
        stages = [] if stages == "none" else re.findall(r"[^\s,]+", stages)
    return tuple(whole_number("A stage's tile", tile, 1) for tile in stages)


def _spawner(name: str, against: Any) -> str:
    if not isinstance(against, str) or spec_name(against) not in ("random", "evil"):
        raise InputError(
            f"Training runs compiled, so it cannot play {quote(against)}.", "Name random or evil."
        )
    return against


@dataclass(frozen=True)
class Settings:
    """The defaults are the textbook's TD(0). Nothing that defines the weights may change."""

    patterns: str = option(
        REQUIRED,
        lambda name, patterns: patterns,  # `choose_settings` checks them against the board
        "SET",
        "2x4patt, 5x4patt, 4x5patt, 4x6patt, 8x6patt, or cells such as 012345,0145+room.",
    )
    ranks: int = option(
        REQUIRED,
        lambda name, ranks: round_ranks(whole_number(name, ranks, 2, MOST_RANKS)),
        "N",
        "How many kinds of cell the tables tell apart.",
    )
    table_size: int = option(  # bytes in a stage's hashed table; 0 for exact tables
        0,
        _table_size,
        "SIZE",
        "Hash the weights into this much, such as 256MiB. TC needs 3 times it.",
        show=lambda size: format_bytes(size).replace(" ", "") if size else "exact",
    )
    features: str | None = option(
        None, names_of, "MODULE:FUNCTION,...", "Features of your own, beside the patterns."
    )
    stages: tuple[int, ...] = option(
        (), _stages, "TILE,...", "Tiles at which a further set of weights takes over."
    )
    optimism: float = option(0.0, real(0, 1e12), "SCORE", "Every board's value before training.")
    codes: str = option(
        "absolute",
        choice("relative", "absolute"),
        "relative|absolute",
        "Whether large tiles are told apart by their order alone, or by their size.",
    )
    relative_from: int | None = option(
        None, whole(1, 2**48), "TILE", "The smallest tile that relative codes count as large."
    )
    value: str = option(
        "score",
        choice("survival", "score"),
        "survival|score",
        "What the network predicts: the moves still to come, or the points.",
    )
    discount: float | None = option(
        None, real(0.5, 1), "G", "For survival: what each later move counts for."
    )
    practice: str = option(
        "games",
        choice("phases", "games"),
        "phases|games",
        "Whether to play the parts of a game where most are lost, or whole games.",
        may_change=True,
    )
    method: str = option(
        "td",
        choice(*USUAL_ALPHA),
        "td|tc",
        "One learning rate, or temporal coherence.",
        may_change=True,
    )
    alpha: float = option(
        0.1,
        real(1e-9, 1e9),
        "A",
        "The learning rate, shared out among a board's weights.",
        may_change=True,
    )
    lambda_: float = option(
        0.0, real(0, 1), "L", "From 0 to 1: how far back an error reaches.", may_change=True
    )
    updates: str = option(
        "delayed",
        choice("backward", "delayed"),
        "backward|delayed",
        "Learn from 256 moves at a time, last first; or from each move a little later.",
        may_change=True,
    )
    schedule: str = option(
        "constant",
        choice(*SCHEDULES),
        "S",
        f"How alpha falls: {', '.join(SCHEDULES)}.",
        may_change=True,
    )
    restarts: float = option(
        0.0,
        real(0, 0.99),
        "P",
        "The chance that a lost game restarts from part-way.",
        may_change=True,
    )
    against: str = option(
        "random", _spawner, "SPAWNER", "random, or evil with its options.", may_change=True
    )
    init: str | None = option(
        None,
        model_name,
        "MODEL",
        "Start from this network's weights: a path, or best for the bundled one.",
    )
    seed: int = seed_option(may_change=True)


_TABLES = ("patterns", "ranks", "table_size", "optimism", "codes", "relative_from")
_LEARNING = ("value", "discount", "practice", "restarts", "method", "alpha", "lambda_", "updates")
OPTIONS = Options("td", Settings, (*_TABLES, *_LEARNING, "schedule"))
