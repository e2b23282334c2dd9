"""Letting individuals play: one map over independent jobs, and the fitness that results."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, F64, I64, Records
from plyforge.core.memory import zeros
from plyforge.core.workers import run_together
from plyforge.tiles.evolve.circuits import Topology
from plyforge.tiles.evolve.fitness import Fitness, Tick
from plyforge.tiles.evolve.games import OUTCOME, new_player, play_networks
from plyforge.tiles.evolve.network import Individual
from plyforge.tiles.evolve.settings import Settings
from plyforge.tiles.tables import mechanics

_JOBS_PER_THREAD = 8  # games differ in length, so equal shares would leave threads idle


class Job(NamedTuple):
    """Plain data, on which alone the outcomes depend."""

    topology: Topology
    weights: F32  # [individual, link]
    seed: int
    numbers: I64  # [individual, trial]: the games to play


def play_job(job: Job, stop: I64) -> Records:
    """The outcomes, [individual, trial]. Setting `stop[0]` makes it return early, with rubbish."""
    outcomes = np.zeros(job.numbers.shape, OUTCOME)
    game, player = mechanics(job.topology.design.game), new_player(*job.topology.new_circuit())
    play_networks(game, player, job.weights, job.seed, job.numbers, outcomes, stop)
    return outcomes


def map_jobs(jobs: Sequence[Job], threads: int, tick: Tick) -> list[Records]:
    """Play every job. An exception from `tick` abandons them."""
    stop, turns = zeros(1, np.int64), iter(range(len(jobs)))
    results: dict[int, Records] = {}

    def work() -> None:
        for turn in turns:
            if not stop[0]:
                results[turn] = play_job(jobs[turn], stop)

    run_together([work] * min(threads, len(jobs)), tick, cancel=lambda: stop.fill(1))
    return [results[turn] for turn in range(len(jobs))]


class Ranking(NamedTuple):
    merit: F64  # [member]: what selection goes by
    fitness: F64  # [member]: the mean of the games that all played, before any playoff
    outcomes: Records  # of those games


@dataclass
class Trials:
    """The games of one generation. Every batch of them is fresh."""

    fitness: Fitness
    random: np.random.Generator
    threads: int
    tick: Tick
    games: int = 0
    moves: int = 0

    def play(self, individuals: Sequence[Individual], numbers: I64) -> tuple[F64, Records]:
        """The fitness and the outcome of each game, [individual, trial]."""
        self.tick()
        seed, jobs, first = int(self.random.integers(2**63)), [], 0
        shares = self.threads * _JOBS_PER_THREAD if self.threads > 1 else 1
        most = math.ceil(len(individuals) / shares)
        for topology, alike in itertools.groupby(individuals, lambda one: one.topology):
            while weights := [one.weights for one in itertools.islice(alike, most)]:
                own = numbers[first : first + len(weights)]
                jobs.append(Job(topology, np.array(weights), seed, own))
                first += len(weights)
        outcomes = np.concatenate(map_jobs(jobs, self.threads, self.tick))
        self.games += outcomes.size
        self.moves += int(outcomes["moves"].sum())
        return self.fitness(outcomes, self.tick), outcomes

    def rank(self, population: Sequence[Individual], settings: Settings) -> Ranking:
        """After the first round, each playoff lets the better half double their games.

        A member's merit is its mean fitness, but lies below that of all who outlasted it.
        """

        def play_round(members: I64, trials: int) -> tuple[F64, Records]:
            numbers = np.arange(len(members) * trials).reshape(-1, trials)
            values, outcomes = self.play(
                [population[member] for member in members.tolist()],
                numbers % trials if settings.shared_seeds else numbers,
            )
            return values.mean(axis=1), outcomes

        contenders = np.arange(len(population))
        fitness, outcomes = play_round(contenders, settings.trials)
        merit = fitness.copy()
        for playoff in range(settings.playoffs):
            order = np.argsort(-merit[contenders], kind="stable")
            contenders = contenders[order[: math.ceil(len(order) / 2)]]
            means = (merit[contenders] + play_round(contenders, settings.trials << playoff)[0]) / 2
            merit = np.minimum(merit, np.nextafter(means.min(), -np.inf))
            merit[contenders] = means
        return Ranking(merit, fitness, outcomes)
