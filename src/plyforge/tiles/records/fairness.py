"""Tests of whether spawns were fair, whose false-alarm rate holds for any number of games.

Each test watches one event, such as "the new tile is a 4", whose fair chance is known at every
spawn. Its evidence is the likelihood ratio of a spawner that tilts the event's odds, averaged
over many tilts. Under fair spawns that is a martingale with mean 1, so by Ville's inequality it
ever reaches 1/a with a chance of at most a. Bonferroni's correction shares a among the tests.
"""

import math
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F64, I64
from plyforge.tiles.records.replay import SpawnCounts
from plyforge.tiles.rules import Game

FALSE_ALARM_RATE = 1e-4

_TILTS = np.outer((-1, 1), 0.005 * 2.0 ** np.arange(11)).reshape(-1, 1)  # of the log-odds


class _Event(NamedTuple):
    """The arrays hold one number for each kind of spawn in which the event could happen."""

    text: str
    hits: I64
    trials: I64
    chances: F64

    @property
    def evidence(self) -> float:
        """The logarithm of the mean likelihood ratio."""
        norms = np.log1p(self.chances * np.expm1(_TILTS))
        ratios = (_TILTS * self.hits - norms * self.trials).sum(axis=1)
        return float(np.logaddexp.reduce(ratios)) - math.log(len(ratios))

    def __str__(self) -> str:
        trials = int(self.trials.sum())
        seen, fair = self.hits.sum() / trials, (self.trials * self.chances).sum() / trials
        return f"{self.text} in {seen:.1%} of {trials:,} spawns, where {fair:.1%} is expected."


def unfairness(game: Game, spawns: SpawnCounts, cells: bool) -> list[str]:
    """The strongest significant evidence against the odds and, with `cells`, the cells."""
    families = {"the spawn odds are wrong": _tile_events(game, spawns)}
    if cells:
        families["the spawn cells are not uniform"] = _cell_events(game, spawns)
    threshold = math.log(sum(map(len, families.values())) / FALSE_ALARM_RATE)
    strongest = {name: max(events, key=lambda e: e.evidence) for name, events in families.items()}
    return [f"{name}: {event}" for name, event in strongest.items() if event.evidence >= threshold]


def _tile_events(game: Game, spawns: SpawnCounts) -> list[_Event]:
    trials = spawns.ranks.sum(keepdims=True)
    # With two tiles, one test covers both.
    watched = sorted(game.spawn, key=lambda pair: pair[1])[: 1 if len(game.spawn) == 2 else None]
    return [
        _Event(
            f"the tile is {face}", spawns.ranks[[game.rules.rank(face)]], trials, np.array([odds])
        )
        for face, odds in watched
    ]


def _cell_events(game: Game, spawns: SpawnCounts) -> list[_Event]:
    empties = np.arange(2, game.cells + 1)
    trials, chances = spawns.places[empties].sum(axis=1), 1 / empties
    last = spawns.places[empties, empties - 1]
    events = [_Event("the last empty cell is chosen", last, trials, chances)]
    offered = spawns.offers
    for at in range(game.cells):
        place = f"empty cell number {at + 1}" if at else "the first empty cell"
        hits, offers = spawns.places[empties, at], offered[empties, at]
        events += [
            _Event(f"{place} is chosen", hits, trials * (empties > at), chances),
            _Event(f"cell {at}, when empty, is chosen", spawns.cells[empties, at], offers, chances),
        ]
    return events
