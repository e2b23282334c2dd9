"""Finding the best network of a run, when a few games say little about any of them.

A generation's fittest member was probably also its luckiest. So it becomes the champion only by
winning on fresh games, and is then scored on yet others.
"""

import dataclasses
from dataclasses import dataclass

import numpy as np

from plyforge.core.checks import real_number, whole_number
from plyforge.core.jsontext import parse_json
from plyforge.tiles.evolve.network import Individual
from plyforge.tiles.evolve.trials import Trials

_SHARE_OF_GAMES = 1 / 6  # of a run's games, that challenges may take
_FINAL_SHARE, _LONGEST_FINAL = 1 / 60, 1000  # games
_ROUNDS = (1 / 16, 1 / 4, 1)  # shares of the final's length; a challenger must win each
_GAMES_TO_CONFIRM = 400  # before a target fitness counts as reached
_GAMES_PER_ROW = 4  # the smallest share of a contest that a thread takes


@dataclass(frozen=True)
class Standing:
    """How a network did on games that played no part in choosing it."""

    generation: int = 0  # in which it was bred
    games: int = 0
    fitness: float = 0.0
    mean_score: float = 0.0

    @classmethod
    def parse(cls, text: str) -> "Standing":
        stored = parse_json(text)
        generation, games = (whole_number(key, stored[key], 0) for key in ("generation", "games"))
        means = (real_number(key, stored[key], -1e200, 1e200) for key in ("fitness", "mean_score"))
        return cls(generation, games, *means)

    def reaches(self, target: float | None) -> bool:
        return target is not None and self.fitness >= target and self.games >= _GAMES_TO_CONFIRM

    def pooled(self, later: "Standing") -> "Standing":
        games = self.games + later.games
        return Standing(
            self.generation,
            games,
            (self.games * self.fitness + later.games * later.fitness) / games,
            (self.games * self.mean_score + later.games * later.mean_score) / games,
        )


@dataclass(frozen=True)
class Champion:
    """The best network so far."""

    network: Individual
    standing: Standing = dataclasses.field(default_factory=Standing)
    contest_games: int = 0  # in the whole run

    def challenged(
        self, challenger: Individual, generation: int, run_games: int, trials: Trials
    ) -> "Champion":
        """The champion after a challenge, if the run can afford one."""
        if self.contest_games > _SHARE_OF_GAMES * run_games:
            return self
        before, final = trials.games, min(_FINAL_SHARE * run_games, _LONGEST_FINAL)
        network, standing = self.network, self.standing
        for share in _ROUNDS if standing.games else ():
            # The champion plays too, or one lucky start would keep it there for ever.
            standing = standing.pooled(_scored(network, generation, share * final / 2, trials))
            if _scored(challenger, generation, share * final, trials).fitness <= standing.fitness:
                break
        else:
            network, standing = challenger, _scored(challenger, generation, final, trials)
        return Champion(network, standing, self.contest_games + trials.games - before)

    def confirmed(self, target: float | None, trials: Trials) -> "Champion":
        """Score the champion again if it seems to reach the target, since that may be luck."""
        if target is None or self.standing.fitness < target:
            return self
        standing = _scored(self.network, self.standing.generation, _GAMES_TO_CONFIRM, trials)
        return dataclasses.replace(self, standing=standing)


def _scored(individual: Individual, generation: int, games: float, trials: Trials) -> Standing:
    rows = max(round(games / _GAMES_PER_ROW), 1)
    numbers = np.arange(rows * _GAMES_PER_ROW).reshape(rows, -1)
    values, outcomes = trials.play([individual] * rows, numbers)
    return Standing(generation, numbers.size, float(values.mean()), float(outcomes["score"].mean()))
