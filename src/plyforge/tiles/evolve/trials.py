"""Letting individuals play: one map over independent jobs, and the fitness that results."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, F64, I64, Structs
from plyforge.core.memory import zeros
from plyforge.core.pools.pool import Pool, Task, Worker
from plyforge.settings.evolution import Settings
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.evolve.circuits import Topology
from plyforge.tiles.evolve.fitness import Fitness, Tick
from plyforge.tiles.evolve.games import OUTCOME, EvolvedPolicy, play_networks
from plyforge.tiles.evolve.network import Individual
from plyforge.tiles.tables import mechanics

# For each worker. Games differ in length, so equal shares would leave workers idle; but on a
# cluster each job costs a message.
_JOBS_PER_THREAD, _JOBS_PER_PROCESS = 8, 2


class Job(NamedTuple):
    """Plain data. The outcomes depend on nothing else."""

    topology: Topology
    weights: F32  # [individual, link]
    seed: int
    numbers: I64  # [individual, trial]: the games to play


class TrialWorker(Worker[Job, Structs]):
    """Its results are outcomes, [individual, trial]."""

    def __init__(self, first: Individual) -> None:
        self._stop, self._topology = zeros(1, np.int64), first.topology
        no_games = np.zeros((1, 0), np.int64)
        self.play(Job(first.topology, first.weights[None], 0, no_games), lambda: None)  # compiles

    def play(self, job: Job, tick: Tick) -> Structs:
        # A topology sent by Ray is a new object each time. Keep ours, whose circuit is cached.
        if not np.array_equal(job.topology.links, self._topology.links):
            self._topology = job.topology
        outcomes, topology = np.zeros(job.numbers.shape, OUTCOME), self._topology
        policy = EvolvedPolicy(*topology.new_circuit(), zeros(4, np.float64))
        games = job.weights, job.seed, job.numbers, new_episodes()
        play_networks(mechanics(topology.design.game), policy, *games, outcomes, self._stop)
        return outcomes

    def close(self) -> None:
        self._stop.fill(1)


class Ranking(NamedTuple):
    merit: F64  # [member]: what selection goes by
    fitness: F64  # [member]: the mean of the games that all played, before any playoff
    outcomes: Structs  # of those games


@dataclass
class Trials:
    """The games of one generation. Each batch has a new seed."""

    fitness: Fitness
    random: np.random.Generator
    pool: Pool
    task: Task[Job, Structs]
    tick: Tick
    games: int = 0
    moves: int = 0

    def play(self, individuals: Sequence[Individual], numbers: I64) -> tuple[F64, Structs]:
        """The fitness and the outcome of each game, [individual, trial]."""
        self.tick()
        seed, jobs, first = int(self.random.integers(2**63)), [], 0
        each = _JOBS_PER_PROCESS if self.pool.is_remote else _JOBS_PER_THREAD
        shares = self.pool.size * each if self.pool.size > 1 else 1
        most = math.ceil(len(individuals) / shares)
        for topology, alike in itertools.groupby(individuals, lambda one: one.topology):
            while weights := [one.weights for one in itertools.islice(alike, most)]:
                own = numbers[first : first + len(weights)]
                jobs.append(Job(topology, np.array(weights), seed, own))
                first += len(weights)
        outcomes = np.concatenate([own for _, own in self.pool.map(self.task, jobs, self.tick)])
        self.games += outcomes.size
        self.moves += int(outcomes["moves"].sum())
        return self.fitness(outcomes, self.tick), outcomes

    def rank(self, population: Sequence[Individual], settings: Settings) -> Ranking:
        """After the first round, each playoff lets the better half double their games.

        A member's merit is its mean fitness, but lies below that of all who outlasted it.
        """

        def play_round(members: I64, trials: int) -> tuple[F64, Structs]:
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
