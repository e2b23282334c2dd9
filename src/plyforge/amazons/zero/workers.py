"""Self-play and contests as jobs for a pool. A job is a cohort: the seeds of games in step."""

import copy
import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple

from plyforge.amazons.players import Analyst
from plyforge.amazons.zero.models import ZeroModel
from plyforge.amazons.zero.movers import Mover, consulting, searching
from plyforge.amazons.zero.root import Plan
from plyforge.amazons.zero.search import Forest
from plyforge.amazons.zero.selfplay import contest, self_play
from plyforge.core.arrays import F32, U64, Structs
from plyforge.core.elo import Pairs
from plyforge.core.pools.pool import Result, Tick, Worker

Cohort = Sequence[Sequence[int]]


class Searching(NamedTuple):
    """A network's search. With a `trunk`, PyTorch runs it."""

    model: ZeroModel
    plan: Plan
    trunk: Any = None
    device: Any = "cpu"


class Consulting(NamedTuple):
    """Another agent's few best moves."""

    agent: Analyst
    moves: int


Contestant = Searching | Consulting


class Played(NamedTuple, Generic[Result]):
    result: Result
    evaluations: int


class _CohortWorker(Worker[Cohort, Played[Result]]):
    def __init__(self, size: int, trees: int, contestants: Sequence[Contestant]) -> None:
        searches = [each for each in contestants if isinstance(each, Searching)]
        # PyTorch wants one large batch, and shares it among threads by itself.
        self.runs_inline = any(each.trunk is not None for each in searches)
        simulations = max((each.plan.simulations for each in searches), default=0)
        self._size, self._forest = size, Forest(size, trees, simulations)
        self._movers = [self._mover(each) for each in contestants]
        self._tick: Tick = lambda: None

    def play(self, job: Cohort, tick: Tick) -> Played[Result]:
        self._tick, self._forest.evaluations = tick, 0
        return Played(self._play(job), self._forest.evaluations)

    @abstractmethod
    def _play(self, cohort: Cohort) -> Result: ...

    def _mover(self, contestant: Contestant) -> Mover:
        if isinstance(contestant, Consulting):
            agent = copy.copy(contestant.agent)
            agent.warm_up()
            consult = consulting(agent, contestant.moves)

            def watched_mover(states: Structs, keys: U64) -> Structs:
                self._tick()
                return consult(states, keys)

            return watched_mover
        evaluate = contestant.model.evaluator(contestant.trunk, contestant.device)

        def watched(planes: F32, rows: F32, values: F32) -> None:
            self._tick()
            evaluate(planes, rows, values)

        return searching(watched, self._forest, contestant.plan)


class SelfPlayWorker(_CohortWorker[Structs]):
    """Its results are examples. It plays a game for each seed."""

    def __init__(self, size: int, trees: int, player: Contestant, sampled_plies: int) -> None:
        super().__init__(size, trees, [player])
        self._sampled_plies = sampled_plies

    def _play(self, cohort: Cohort) -> Structs:
        return self_play(self._movers[0], self._size, cohort, self._sampled_plies)


class ContestWorker(_CohortWorker[Pairs]):
    """It plays a pair of games for each seed, and scores them for the first contestant."""

    def _play(self, cohort: Cohort) -> Pairs:
        first, second = self._movers
        return contest(first, second, self._size, cohort)


def cohorts(seeds: Cohort, largest: int, workers: int) -> list[Cohort]:
    """Cohorts of one size, as many for each worker."""
    rounds = math.ceil(len(seeds) / (largest * workers))
    size = math.ceil(len(seeds) / (rounds * workers)) if seeds else 1
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]
