"""A match's result, and the running tally of its games."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, field
from statistics import fmean

from plyforge.amazons.arena.referee import GameResult
from plyforge.amazons.formats.record import ADJUDICATION, FORFEIT, TIME, Record
from plyforge.core.elo import Pairs, Sprt
from plyforge.core.sheets import html_table
from plyforge.core.statistics import Interval


@dataclass(frozen=True)
class Forfeited:
    game: int  # its place in `records`, from 1
    agent: int  # 0 or 1
    reason: str


@dataclass(frozen=True)
class MatchResult:
    """Tuples are in the order of `agents`. The score and Elo are the first agent's, and in them
    a repeated game counts once."""

    agents: tuple[str, str]
    seed: int
    games: int
    wins: tuple[int, int]
    score: float
    score_ci95: Interval
    elo: float
    elo_ci95: Interval
    distinct_games: int
    forfeits: tuple[int, int]
    forfeited: tuple[Forfeited, ...]
    losses_on_time: tuple[int, int]
    adjudicated: int
    opening: int  # the random moves that began each game
    mean_move_seconds: tuple[float, float]
    longest_move_seconds: tuple[float, float]
    sprt: Sprt | None
    seconds: float  # without compiling and loading
    records: tuple[Record, ...] = field(repr=False)

    def _repr_html_(self) -> str:
        return html_table([self], ("agents", "wins", "score", "elo"))


class MatchInterrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the finished games are saved. `result` covers them."""

    def __init__(self, result: MatchResult) -> None:
        super().__init__(f"The match was interrupted after {result.games:,} games.")
        self.result = result


class Tally:
    """The finished games. The sequential test takes whole pairs in order, so that neither the
    number of threads nor the lengths of games bias it."""

    def __init__(self, sprt: Sprt | None) -> None:
        self._finished: dict[int, GameResult] = {}
        self._sprt = sprt
        self._tested, self._tested_games, self._seen = Pairs(), 0, set[Hashable]()

    def add(self, game: GameResult) -> bool:
        """Count a game, and return whether more are needed."""
        self._finished[game.number] = game
        while self._sprt is not None:
            next_game = self._tested_games
            if self._sprt.accepted:
                self._finished = {number: self._finished[number] for number in range(next_game)}
                return False
            pair = [self._finished.get(number) for number in (next_game, next_game + 1)]
            if not all(pair):
                break
            counted = distinct_pairs([game for game in pair if game], self._seen)
            self._tested = Pairs(*map(operator.add, self._tested, counted))
            self._tested_games += 2
            self._sprt = self._sprt.given(self._tested)
        return True

    @property
    def finished(self) -> list[GameResult]:
        return [game for _, game in sorted(self._finished.items())]

    def result(
        self, agents: tuple[str, str], seed: int, opening: int, seconds: float
    ) -> MatchResult:
        finished = self.finished
        distinct: set[Hashable] = set()
        pairs, records = distinct_pairs(finished, distinct), tuple(game.record for game in finished)
        winners = [game.winner for game in finished]
        forfeited = tuple(
            Forfeited(place, 1 - game.winner, game.forfeit)
            for place, game in enumerate(finished, 1)
            if game.record.reason == FORFEIT
        )
        losers = [forfeit.agent for forfeit in forfeited]
        late = [1 - game.winner for game in finished if game.record.reason == TIME]
        first, second = (
            [taken for game in finished for taken in game.move_seconds[agent]] or [0.0]
            for agent in (0, 1)
        )
        return MatchResult(
            agents=agents,
            seed=seed,
            games=len(finished),
            wins=(winners.count(0), winners.count(1)),
            score=pairs.score,
            score_ci95=pairs.score_interval,
            elo=pairs.elo,
            elo_ci95=pairs.elo_interval,
            distinct_games=len(distinct),
            forfeits=(losers.count(0), losers.count(1)),
            forfeited=forfeited,
            losses_on_time=(late.count(0), late.count(1)),
            adjudicated=sum(record.reason == ADJUDICATION for record in records),
            opening=opening,
            mean_move_seconds=(fmean(first), fmean(second)),
            longest_move_seconds=(max(first), max(second)),
            sprt=self._sprt,
            seconds=seconds,
            records=records,
        )


def distinct_pairs(games: list[GameResult], seen: set[Hashable]) -> Pairs:
    """Count the games that are not in `seen`, and add them to it. A repeat is no new evidence."""
    wins = {}
    for game in games:
        # The same moves with the agents' colours swapped are another game.
        if (key := (game.number % 2, game.record.moves, game.winner)) not in seen:
            seen.add(key)
            wins[game.number] = game.winner == 0
    return Pairs.of(wins)
