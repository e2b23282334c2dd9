"""An agent's view of every move of a game."""

import collections
import math
from dataclasses import dataclass
from typing import Any

from plyforge.core.grades import LEAVES, RATINGS, rating_of
from plyforge.core.sheets import html_table


@dataclass(frozen=True)
class ReviewedMove:
    number: int  # from 1
    position: Any  # the `Board` or `Position` before the move
    played: Any  # a `Move` of that game
    best: Any
    loss: float  # how much less the played move is worth than the best; never below 0
    value: float  # of the played move, as `advise` means it
    accuracy: float | None  # from 0 to 1; None if there was no choice to make
    side: str | None = None  # in Amazons, the mover
    luck: float | None = None  # in a tile game, the share of new tiles that were worse; 0.5 is fair
    # In a tile game, where a network or a table gives chances:
    chance: float | None = None  # the played move's; None if it leaves a table's formation
    best_chance: float | None = None
    chance_tile: int | None = None
    chance_source: str | None = None  # "model" or "table"

    @property
    def chance_lost(self) -> float:
        return 0.0 if self.chance is None else max((self.best_chance or 0) - self.chance, 0.0)

    @property
    def grade(self) -> float | None:
        """By a table: the played move's chance, as a share of the best move's."""
        if self.chance_source != "table" or self.chance is None or not self.best_chance:
            return None
        return self.chance / self.best_chance

    @property
    def rating(self) -> str | None:
        """The grade in words."""
        return rating_of(self.grade) if self.chance_source == "table" else None


@dataclass(frozen=True)
class Review:
    game: str
    agent: str
    moves: tuple[ReviewedMove, ...]

    def _repr_html_(self) -> str:
        return html_table(self.worst(10), ("number", "played", "best", "loss", "chance"))

    def worst(self, count: int = 3) -> list[ReviewedMove]:
        """The moves that lost most, worst first. If a table graded any, they are among those."""
        if self.goodness_of_fit is not None:
            return self.costliest(count)
        lossy = (move for move in self.moves if move.loss > 0)
        return sorted(lossy, key=lambda move: -move.loss)[:count]

    def costliest(self, count: int = 3) -> list[ReviewedMove]:
        """The moves that lost the most chance. A table's exact ones displace a network's."""
        source = "model" if self.goodness_of_fit is None else "table"
        lossy = (m for m in self.moves if m.chance_source == source and m.chance_lost > 0)
        return sorted(lossy, key=lambda move: -move.chance_lost)[:count]

    @property
    def goodness_of_fit(self) -> float | None:
        """The product of the grades, if there are any."""
        grades = [move.grade for move in self.moves if move.grade is not None]
        return math.prod(grades) if grades else None

    @property
    def ratings(self) -> dict[str, int]:
        """How many moves had each rating."""
        counts = collections.Counter(move.rating for move in self.moves)
        return {word: counts[word] for word in (*RATINGS, LEAVES) if counts[word]}

    @property
    def accuracy(self) -> float | None:
        """The mean over all moves. None if there was never a choice."""
        return _mean([move.accuracy for move in self.moves])

    @property
    def accuracy_by_side(self) -> dict[str, float | None]:
        sides = dict.fromkeys(move.side for move in self.moves if move.side)
        return {side: _mean([m.accuracy for m in self.moves if m.side == side]) for side in sides}

    @property
    def luck(self) -> float | None:
        return _mean([move.luck for move in self.moves])


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
