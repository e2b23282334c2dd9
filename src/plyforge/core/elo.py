"""The statistics of a match without draws, in which each opening is played from both sides.

The two games of a pair are not independent, so the pair is the sample: won, split or lost.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from plyforge.core.checks import real_number
from plyforge.core.errors import InputError, quote
from plyforge.core.statistics import Z_95, Interval

UNBOUNDED_ELO = 9999.0  # stands for infinity, which JSON lacks

_SPRT_ERROR_RATE = 0.05
_LARGEST_HYPOTHESIS = 1000


def elo_of(score: float) -> float:
    """The difference in rating at which a player expects this share of the games."""
    if not 0 < score < 1:
        return math.copysign(UNBOUNDED_ELO, score - 0.5)
    return 400 * math.log10(score / (1 - score))


def score_of(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


class Pairs(NamedTuple):
    """How many pairs of games a player won, split and lost."""

    won: float = 0
    split: float = 0
    lost: float = 0

    @classmethod
    def of(cls, wins: Mapping[int, bool]) -> "Pairs":
        """Count results by game number. Games 2k and 2k + 1 pair up; a single game counts half."""
        pairs = defaultdict(list)
        for number, won in wins.items():
            pairs[number // 2].append(won)
        counts = [0.0, 0.0, 0.0]
        for games in pairs.values():
            counts[0 if all(games) else 1 if any(games) else 2] += len(games) / 2
        return cls(*counts)

    @property
    def score(self) -> float:
        return (self.won + self.split / 2) / sum(self)

    @property
    def elo(self) -> float:
        """A clean sweep is rated as if one more game had been drawn."""
        margin = 0.5 / (2 * sum(self) + 1)
        return elo_of(min(max(self.score, margin), 1 - margin))

    @property
    def score_interval(self) -> Interval:
        """Tango's (1998) 95% interval, which like Wilson's stays valid at 0% and 100%."""
        return self._limit(0.0), self._limit(1.0)

    @property
    def elo_interval(self) -> Interval:
        low, high = self.score_interval
        return elo_of(low), elo_of(high)

    def log_likelihood(self, score: float) -> float:
        """Of these counts, under the likeliest odds that give this expected score."""
        odds = self._likeliest_odds(score)
        return sum(n * math.log(chance) for n, chance in zip(self, odds, strict=True) if n)

    def _likeliest_odds(self, score: float) -> tuple[float, float, float]:
        total, lead = sum(self), 2 * score - 1
        linear = (2 * total - self.won + self.lost) * lead - self.won - self.lost
        discriminant = linear**2 + 8 * total * self.lost * lead * (1 - lead)
        lost = (math.sqrt(max(discriminant, 0)) - linear) / (4 * total)
        return lost + lead, 1 - 2 * lost - lead, lost

    def _limit(self, outside: float) -> float:
        """Bisect for the furthest score, on the way to `outside`, that the counts allow."""
        inside = self.score
        for _ in range(50):
            middle = (inside + outside) / 2
            won, _, lost = self._likeliest_odds(middle)
            variance = (won + lost - (won - lost) ** 2) / 4
            if (self.score - middle) ** 2 * sum(self) <= Z_95**2 * variance:
                inside = middle
            else:
                outside = middle
        return inside


@dataclass(frozen=True)
class Sprt:
    """Wald's sequential test of a lead of `elo1` against one of `elo0`, at 5% for either error."""

    elo0: float
    elo1: float
    llr: float = 0.0  # the log-likelihood ratio so far
    accepted: str | None = None  # "elo0" or "elo1", once the games suffice

    @classmethod
    def parse(cls, bounds: Any) -> "Sprt":
        """From two numbers, or text such as `0,20`."""
        try:
            low, high = bounds.split(",") if isinstance(bounds, str) else bounds
        except (TypeError, ValueError):
            raise InputError(
                f"sprt takes two Elo leads, as in 0,20, not {quote(bounds)}."
            ) from None
        elo0, elo1 = (
            real_number("Each bound of sprt", bound, -_LARGEST_HYPOTHESIS, _LARGEST_HYPOTHESIS)
            for bound in (low, high)
        )
        if elo0 >= elo1:
            raise InputError(f"Give sprt the lower bound first, as in 0,20, not {quote(bounds)}.")
        return cls(elo0, elo1)

    def given(self, pairs: Pairs) -> "Sprt":
        """The test's state after these pairs in all."""
        llr = pairs.log_likelihood(score_of(self.elo1)) - pairs.log_likelihood(score_of(self.elo0))
        decided = abs(llr) >= math.log((1 - _SPRT_ERROR_RATE) / _SPRT_ERROR_RATE)
        accepted = ("elo1" if llr > 0 else "elo0") if decided else None
        return Sprt(self.elo0, self.elo1, llr, accepted)
