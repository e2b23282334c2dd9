"""Cutting an example's minutes down to moments. The budget that it names must still be valid."""

import functools
import inspect
import re

from plyforge import amazons, tiles
from plyforge.core.checks import whole_number
from plyforge.core.units import parse_duration

_ONE_GENERATION = {"time": None, "games": None, "generations": 1}
# What replaces the budget of each function. The commands call these too.
_SMALL = {
    (tiles, "train_td"): {"time": None, "games": 200},
    (tiles, "train_heuristic"): {"time": None, "games": 2},
    (tiles, "train_ga"): _ONE_GENERATION,
    (tiles, "train_es"): _ONE_GENERATION,
    (tiles, "train_neat"): _ONE_GENERATION,
    (tiles, "evaluate"): {"games": 2},
    (tiles, "compare"): {"games": 2},
    (tiles, "advise"): {"games": 2},
    (tiles, "compress"): {"games": 20},
    (amazons, "train_alphazero"): {"time": None, "games": 4, "sims": 2},
    (amazons, "train_evaluator"): {"time": None, "games": 2},
    (amazons, "train_heuristic"): {"time": None, "games": 2},
    (amazons, "train_book"): {"time": None, "games": 2, "nodes": 500},
    (amazons, "tournament"): {"games": 2},
    (amazons, "match"): {"games": 2},
}


def shrink_budgets(monkeypatch):
    for (module, name), small in _SMALL.items():
        monkeypatch.setattr(module, name, _with_budget(getattr(module, name), small))


def _with_budget(function, small):
    @functools.wraps(function)
    def shrunk(*arguments, **options):
        call = inspect.signature(function).bind(*arguments, **options)
        for name in small:
            if (given := call.arguments.get(name)) is not None:
                parse_duration(given) if name == "time" else whole_number(name, given, 1)
        call.arguments.update(small)
        return function(*call.args, **call.kwargs)

    return shrunk


def with_short_clock(word):
    """An agent's name, with less time to think. Another program would only forfeit on it."""
    if word.startswith("exec:"):
        return word
    return re.sub(
        r"(?<=[:,]time=)[^,]+", lambda clock: f"{parse_duration(clock[0]) / 1e3:f}s", word
    )
