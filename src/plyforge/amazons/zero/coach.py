"""AlphaZero's loop: self-play, training, and an arena that decides which network goes on."""

import dataclasses
import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from statistics import fmean
from typing import Any

import numpy as np

from plyforge.amazons.players import Analyst
from plyforge.amazons.zero.examples import EXAMPLE, TARGET_MOVES
from plyforge.amazons.zero.learner import Learner
from plyforge.amazons.zero.models import ZeroModel
from plyforge.amazons.zero.movers import Mover, consulting, searching
from plyforge.amazons.zero.replay import Window
from plyforge.amazons.zero.search import Forest, evaluation_bytes, make_plan
from plyforge.amazons.zero.selfplay import contest, self_play
from plyforge.amazons.zero.settings import Settings
from plyforge.amazons.zero.torch_network import ResidualTrunk, to_arrays
from plyforge.core.elo import Pairs
from plyforge.core.memory import require_memory
from plyforge.core.modelfile import Contents, parsing
from plyforge.core.runs import Run
from plyforge.core.units import whole_number
from plyforge.core.workers import CHUNK_SECONDS

# The names under which Elo is logged, and the agents.
OPPONENTS = {"random": "random", "greedy": "greedy", "mcts": "mcts:nodes=1000"}
TEACHER = "mcts:nodes=10000"

_BATCH = 64
_RATING_INTERVAL = 6  # iterations
_FEWEST_RATING_GAMES = 8
_EVALUATIONS_AT_ONCE = 2048  # by one thread between two pauses
_SELF_PLAY, _TRAINING, _ARENA, _RATING = range(4)  # each has random streams of its own


class Coach:
    """A trainer for the run loop. Its work is a generator, which pauses after every small step."""

    def __init__(
        self,
        learner: Learner,
        settings: Settings,
        seed: int,
        threads: int,
        make_agent: Callable[[str], Analyst],
    ) -> None:
        self.learner, self.settings, self.seed = learner, settings, seed
        self.size = learner.network.size
        self.champion = self._candidate()
        self.window = Window(self.size)
        self.iteration = self.iteration_games = 0
        self.bootstrapping = settings.bootstrap_share > 0
        self._compiled = not self.champion.module and learner.network.device.type == "cpu"
        # PyTorch wants one large batch, and shares it among threads by itself.
        workers = threads if self._compiled else 1
        trees = max(_EVALUATIONS_AT_ONCE // settings.sims // 2, 2) * (2 if self._compiled else 8)
        _check_memory(self.size, settings, trees * workers)
        self._forests = [Forest(self.size, trees, settings.sims) for _ in range(workers)]
        self._cohort = trees * workers
        specs = [*OPPONENTS.values(), *[TEACHER] * self.bootstrapping]
        self._agents = {spec: [make_agent(spec) for _ in range(threads)] for spec in specs}
        self._work: Iterator[None] | None = None
        self._speed = 0.0
        self._figures: dict[str, list[float]] = defaultdict(list)

    def warm_up(self) -> None:
        """Compile, and let PyTorch set itself up, off the clock."""
        window, mover = Window(self.size), self._mover(self.champion, 2, noisy=True)

        def play() -> Iterator[None]:
            window.add((yield from self_play(mover, self.size, [[0], [1]], 0)))

        for _ in play():
            pass
        self.learner.average.losses(window.batch(2, np.random.default_rng(0)))
        for agents in self._agents.values():
            for agent in agents:
                agent.warm_up()

    def advance(self, run: Run) -> None:
        deadline = time.perf_counter() + min(CHUNK_SECONDS, run.seconds_left)
        self._speed = run.moves / (run.seconds or math.inf)
        self._work = self._work or self._iterate(run)
        for _ in self._work:
            # The last games of a budget are still to be learned from.
            if run.interrupted.is_set() or (time.perf_counter() >= deadline and run.fraction < 1):
                return
        self._work = None

    def _iterate(self, run: Run) -> Iterator[None]:
        self.bootstrapping &= run.fraction < self.settings.bootstrap_share
        self.window.drop_before(self.iteration - self.settings.window + 1)
        yield from self._play(run)
        yield from self._train(run)
        yield from self._challenge()
        self.iteration, self.iteration_games = self.iteration + 1, 0
        if self.iteration % _RATING_INTERVAL == 1 or run.fraction >= 1:
            yield from self._rate()

    def _play(self, run: Run) -> Iterator[None]:
        settings = self.settings
        mover = self._mover(self.champion, settings.sims, noisy=True)
        if self.bootstrapping:
            mover = consulting(self._agents[TEACHER], TARGET_MOVES)
        # Gumbel's noise varies the games by itself.
        sampled_plies = self.size if self.bootstrapping or settings.search == "puct" else 0
        wanted = settings.iteration_games - self.iteration_games
        wanted = min(wanted, (run.budget.games or 2**62) - run.games)
        for cohort in self._cohorts(max(wanted, 0), self._cohort):
            seeds = [[self.seed, _SELF_PLAY, run.games + game] for game in range(len(cohort))]
            examples = yield from self_play(mover, self.size, seeds, sampled_plies)
            examples["iteration"] = self.iteration
            self.window.add(examples)
            self.iteration_games += len(cohort)
            run.games += len(cohort)
            run.moves += len(examples)

    def _train(self, run: Run) -> Iterator[None]:
        steps = math.ceil(self.settings.reuse * self.window.count_from(self.iteration) / _BATCH)
        random = np.random.default_rng([self.seed, _TRAINING, self.iteration])
        rate = self.settings.learning_rate * min(1, 0.1 + 1.5 * (1 - run.fraction))
        # The average spans about an iteration, and less while the run is young.
        averaging = 1 / max(min(steps, 3 + 0.3 * steps * self.iteration), 1)
        for _ in range(steps):
            losses = self.learner.step(self.window.batch(_BATCH, random), rate, averaging)
            for name, loss in losses.items():
                self._figures[name].append(loss)
            yield

    def _challenge(self) -> Iterator[None]:
        candidate, score = self._candidate(), 1.0
        # While the engine supplies the games, a weak network could do no harm.
        if self.settings.arena_games and not self.bootstrapping:
            sims = max(self.settings.sims // 2, 2)
            new, old = (self._mover(own, sims, noisy=False) for own in (candidate, self.champion))
            score = (yield from self._contest(new, old, self.settings.arena_games, _ARENA)).score
            self._figures["arena_score"].append(score)
        self._figures["accepted"].append(score >= 0.5)
        if score >= 0.5:
            self.champion = candidate

    def _rate(self) -> Iterator[None]:
        mover = self._mover(self.champion, self.settings.sims, noisy=False)
        games = max(self.settings.arena_games, _FEWEST_RATING_GAMES)
        for name, spec in OPPONENTS.items():
            pairs = yield from self._contest(
                mover, consulting(self._agents[spec], 1), games, _RATING
            )
            self._figures[f"elo_{name}"].append(pairs.elo)

    def _contest(
        self, first: Mover, second: Mover, games: int, purpose: int
    ) -> Generator[None, None, Pairs]:
        results = []
        for cohort in self._cohorts(games // 2, self._cohort // 2):
            seeds = [[self.seed, purpose, self.iteration, pair] for pair in cohort]
            results.append((yield from contest(first, second, self.size, seeds)))
        return Pairs(*map(sum, zip(*results, strict=True)))

    @staticmethod
    def _cohorts(count: int, largest: int) -> list[range]:
        return [range(start, min(start + largest, count)) for start in range(0, count, largest)]

    def _candidate(self) -> ZeroModel:
        average = self.learner.average
        tensors = to_arrays(average.state_dict())
        if isinstance(average.trunk, ResidualTrunk):
            return ZeroModel(self.size, tensors, self.settings.blocks, self.settings.channels)
        return ZeroModel(self.size, tensors, module=type(average.trunk).__qualname__)

    def _mover(self, model: ZeroModel, sims: int, noisy: bool) -> Mover:
        trunk: Any = None if self._compiled else self.learner.average.trunk
        evaluators = [model.evaluator(trunk, self.learner.network.device) for _ in self._forests]
        return searching(evaluators, self._forests, make_plan(self.settings.search, sims, noisy))

    def take_metrics(self) -> Mapping[str, float | None]:
        means = {name: float(f"{fmean(values):.4g}") for name, values in self._figures.items()}
        self._figures.clear()
        evaluations = sum(forest.evaluations for forest in self._forests)
        # Moves come in bursts between the trainings, so only the whole run's speed means much.
        totals = {"iteration": self.iteration, "evaluations": evaluations}
        return {"moves_per_second": round(self._speed), **totals, **means}

    def checkpoint(self) -> tuple[Contents, Contents | None]:
        model, window = self.champion.contents(), self.window.contents()
        settings = json.dumps({**dataclasses.asdict(self.settings), "seed": self.seed})
        metadata = {**model.metadata, "settings": settings, "iteration": str(self.iteration)}
        place = {"iteration_games": str(self.iteration_games), "teacher": str(self.bootstrapping)}
        state = Contents({**window.metadata, **place}, {**window.tensors, **self.learner.state()})
        return Contents(metadata, model.tensors), state

    def restore(
        self, run: Run, model: Contents, champion: ZeroModel, state: Contents | None
    ) -> None:
        self.champion = champion
        with parsing(run.files.model):
            self.iteration = whole_number("iteration", model.metadata["iteration"], 0, 2**31 - 2)
        roles = ("network", "average")
        self.learner.restore({f"{r}.{k}": v for r in roles for k, v in champion.tensors.items()})
        if state is not None:
            self.window = Window.stored(run.files.state, state)
            with parsing(run.files.state):
                self.iteration_games = whole_number("games", state.metadata["iteration_games"], 0)
                self.bootstrapping &= state.metadata["teacher"] == "True"
                self.learner.restore(state.tensors)


def _check_memory(size: int, settings: Settings, trees: int) -> None:
    # A game fills about half of the board, and the window is copied as it grows.
    window = settings.window * settings.iteration_games * size**2 * EXAMPLE.itemsize
    require_memory(
        window + trees * settings.sims * evaluation_bytes(size),
        "The replay window and the search trees",
        "Lower --window, --iteration-games or --sims.",
    )
