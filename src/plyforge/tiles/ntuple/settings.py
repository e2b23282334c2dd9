"""What follows from the settings of TD learning: the tables, the horizon and the rates."""

import dataclasses
import math

import numpy as np

from plyforge.core.arrays import F64
from plyforge.settings.td import SCHEDULES, Settings
from plyforge.tiles.ntuple.layout import MAX_WEIGHTS, Layout
from plyforge.tiles.ntuple.lookup import MAX_FEATURES
from plyforge.tiles.ntuple.patterns import parse_patterns
from plyforge.tiles.ntuple.trace import MAX_HORIZON
from plyforge.tiles.rules import Game

_NEGLIGIBLE_TRACE = 0.1  # the lambda-return is cut off where its terms weigh less
_BACKWARD_MOVES = 256
_WARM_UP = 200  # thousandths of the budget


def table_layout(game: Game, settings: Settings) -> Layout:
    hash_bits = (settings.table_size // 4).bit_length() - 1 if settings.table_size else 0
    cells, contexts = parse_patterns(settings.patterns, game)
    layout = Layout(game.rows, game.columns, cells, settings.ranks, hash_bits, contexts=contexts)
    if (settings.codes, settings.value) != ("relative", "survival"):
        return layout
    whole = dataclasses.replace(layout, has_outlook=True)
    return whole if whole.reads <= MAX_FEATURES and whole.size <= MAX_WEIGHTS else layout


def table_memory(game: Game, settings: Settings) -> int:
    """Bytes of tables while training. TC keeps two sums beside each weight."""
    weights = table_layout(game, settings).size * (len(settings.stages) + 1)
    return weights * (12 if settings.method == "tc" else 4)


def horizon(settings: Settings) -> int:
    return _BACKWARD_MOVES if settings.updates == "backward" else delayed_horizon(settings.lambda_)


def delayed_horizon(lambda_: float) -> int:
    if lambda_ in (0, 1):
        return MAX_HORIZON if lambda_ else 1
    return max(2, min(int(math.log(_NEGLIGIBLE_TRACE, lambda_)), MAX_HORIZON))


def learning_rates(settings: Settings, is_new: bool) -> F64:
    """Alpha in each thousandth of the budget."""
    schedule = SCHEDULES[settings.schedule]
    rates = np.array([settings.alpha * schedule(n / 1000) for n in range(1000)])
    # Until the pools fill, the network would learn from openings alone.
    if settings.init and is_new:
        rates[:_WARM_UP] *= np.linspace(0, 1, _WARM_UP) ** 2
    return rates
