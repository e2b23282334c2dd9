"""A tournament's result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from plyforge.amazons.arena.referee import GameResult
from plyforge.amazons.arena.results import distinct_pairs
from plyforge.amazons.formats.record import FORFEIT, TIME, Record
from plyforge.core.ratings import ratings
from plyforge.core.sheets import html_table
from plyforge.core.statistics import Interval

Pair = tuple[int, int]
Games = Mapping[tuple[Pair, int], GameResult]  # by pair and number


@dataclass(frozen=True)
class Standing:
    """In the score and the rating, a repeated game counts once."""

    agent: str
    games: int
    wins: int
    score: float | None  # None before its first game
    elo: float  # against the mean of all
    elo_ci95: Interval
    forfeits: int
    losses_on_time: int


@dataclass(frozen=True)
class TournamentResult:
    agents: tuple[Standing, ...]  # as they were given
    cross_table: tuple[tuple[int, ...], ...]  # [a][b]: a's wins against b
    seed: int
    games: int
    distinct_games: int
    seconds: float  # since it began or resumed
    records: tuple[Record, ...] = field(repr=False)

    def _repr_html_(self) -> str:
        return html_table(self.agents)


class TournamentInterrupted(KeyboardInterrupt):
    """Ctrl-C. `result` covers the finished games."""

    def __init__(self, result: TournamentResult) -> None:
        super().__init__(f"The tournament was interrupted after {result.games:,} games.")
        self.result = result


def result_of(names: Sequence[str], games: Games, seed: int, seconds: float) -> TournamentResult:
    table, distinct = np.zeros((len(names),) * 2, int), np.zeros((len(names),) * 2)
    by_pair: dict[Pair, list[GameResult]] = {}
    losses: Counter[tuple[int, str]] = Counter()
    for (pair, _), game in sorted(games.items()):
        by_pair.setdefault(pair, []).append(game)
        table[pair[game.winner], pair[1 - game.winner]] += 1
        losses[pair[1 - game.winner], game.record.reason] += 1
    for (a, b), own in by_pair.items():
        won, split, lost = distinct_pairs(own, set())
        distinct[a, b], distinct[b, a] = 2 * won + split, 2 * lost + split
    elos, margins = (part.tolist() for part in ratings(distinct))
    counted = (distinct + distinct.T).sum(1)
    standings = (
        Standing(
            agent=name,
            games=int(table[at].sum() + table[:, at].sum()),
            wins=int(table[at].sum()),
            score=float(distinct[at].sum() / counted[at]) if counted[at] else None,
            elo=elos[at],
            elo_ci95=(elos[at] - margins[at], elos[at] + margins[at]),
            forfeits=losses[at, FORFEIT],
            losses_on_time=losses[at, TIME],
        )
        for at, name in enumerate(names)
    )
    records = tuple(games[key].record for key in sorted(games))
    cross_table = tuple(map(tuple, table.tolist()))
    return TournamentResult(
        tuple(standings), cross_table, seed, len(games), round(distinct.sum()), seconds, records
    )
