"""AlphaZero's loop: self-play, training, and an arena that decides which network to keep."""

import copy
import dataclasses
import json
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from plyforge.amazons.formats.record import Record
from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.zero.examples import EXAMPLE, TARGET_MOVES
from plyforge.amazons.zero.learner import Learner
from plyforge.amazons.zero.models import ZeroModel
from plyforge.amazons.zero.presets import usual_arena_games
from plyforge.amazons.zero.replay import ReplayBuffer
from plyforge.amazons.zero.root import search_params
from plyforge.amazons.zero.selfplay import recorded_examples
from plyforge.amazons.zero.simulation import evaluation_bytes
from plyforge.amazons.zero.torch_network import ResidualTrunk, to_arrays
from plyforge.amazons.zero.workers import (
    AgentPlayer,
    NetworkPlayer,
    PairsWorker,
    Player,
    SelfPlayWorker,
    batches,
)
from plyforge.core.checks import whole_number
from plyforge.core.elo import Pairs
from plyforge.core.jsontext import parse_json
from plyforge.core.memory import require_memory
from plyforge.core.modelfile import Contents, parsing
from plyforge.core.pools.pool import Pool, Tick
from plyforge.core.runs import Run
from plyforge.core.threads import CHUNK_SECONDS
from plyforge.settings.alphazero import Settings

TEACHER = "mcts:nodes=3000,model=best"  # many quick games teach more than a few slow ones
# The names under which Elo is logged, and the agents.
OPPONENTS = {"random": "random", "greedy": "greedy", "mcts": "mcts:nodes=1000", "best": TEACHER}

_RATING_INTERVAL = 6  # iterations
_MIN_RATING_GAMES = 8
_HEAD_FLOATS = 256  # for each cell of an example, in a step of training
_EVALUATIONS_AT_ONCE = 2048  # by one thread between two pauses
_PYTORCH_BATCH = 256
_TREES_BYTES = 1 << 30
_SELF_PLAY, _TRAINING, _ARENA, _RATING = range(4)  # each has random streams of its own


@dataclasses.dataclass
class _Cursor:
    """Progress within the current iteration."""

    games: int = 0
    steps: int = 0


def self_play_device(learner: Learner, pool: Pool, has_own_trunk: bool) -> Any:
    """A GPU is fed by one Python thread, which may well be slower than the compiled network on all
    cores, so it plays only when it is named. A cluster's workers always play on their CPUs."""
    uses_pytorch = has_own_trunk or learner.is_device_named
    return learner.network.device if uses_pytorch and not pool.is_remote else "cpu"


class AlphaZeroTrainer:
    """A trainer for the run loop. Its work is a generator, which pauses after every small step."""

    def __init__(
        self,
        learner: Learner,
        settings: Settings,
        seed: int,
        pool: Pool,
        make_agent: Callable[[str], BuiltInAgent],
        recorded: Sequence[Record] = (),
    ) -> None:
        self._recorded, self._follows_records = deque(recorded), False
        self.learner, self.settings, self.seed, self.pool = learner, settings, seed, pool
        self.size = learner.network.size
        self.champion = self._candidate()
        self.buffer = ReplayBuffer(self.size)
        self.iteration, self.cursor = 0, _Cursor()
        self.bootstrapping = settings.bootstrap_share > 0
        self._device = self_play_device(learner, pool, has_own_trunk=bool(self.champion.module))
        self._compiled = not self.champion.module and str(self._device) == "cpu"
        self._workers = pool.size if self._compiled or pool.is_remote else 1
        affordable = _TREES_BYTES // (settings.sims * evaluation_bytes(self.size))
        wanted = _EVALUATIONS_AT_ONCE // settings.sims if self._compiled else _PYTORCH_BATCH
        self._trees = 2 * max(min(wanted, affordable) // 2, 1)
        trees = 0 if pool.is_remote else self._trees * self._workers
        _check_memory(self.size, settings, trees, learner.network.device.type == "cpu")
        self._agents = {spec: make_agent(spec) for spec in (*OPPONENTS.values(), TEACHER)}
        self._work: Iterator[None] | None = None
        self._speed, self._unchecked, self._evaluations = 0.0, False, 0
        self._figures: dict[str, list[float]] = defaultdict(list)

    def warm_up(self) -> None:
        """Compile, and let PyTorch set itself up, off the clock."""
        player = self._player(self.champion, 2, noisy=True)
        task = partial(_warmed_up, self.size, player, list(self._agents.values()))
        self.pool.prepare(task)
        buffer = ReplayBuffer(self.size)
        for _, played in self.pool.map(task, batches([[0], [1]], 2, 1)):
            buffer.add(played.result)
        self.learner.average.losses(buffer.batch(2, np.random.default_rng(0)))

    def advance(self, run: Run) -> None:
        began = time.perf_counter()
        self._work = self._work or self._iterate(run)
        try:
            while time.perf_counter() - began < CHUNK_SECONDS:
                next(self._work)
                run.tick()
        except StopIteration:
            self._work = None
            self._speed = run.moves / (run.seconds + time.perf_counter() - began)
        finally:
            self._check_learner()  # a checkpoint may follow

    def _iterate(self, run: Run) -> Iterator[None]:
        """Continue from `self.cursor`. The run counts an iteration's games once it has ended."""
        began = run.seconds
        self.bootstrapping &= run.fraction < self.settings.bootstrap_share
        self.buffer.drop_before(self.iteration - self.settings.window + 1)
        games_left = (run.budget.games or 2**62) - run.games
        yield from self._play(run, min(self.settings.iteration_games, games_left))
        yield from self._train(run.fraction)
        yield from self._gate(run.tick)
        last = self.cursor.games >= games_left or run.seconds_left < 1.5 * (run.seconds - began)
        if last or self.iteration % _RATING_INTERVAL == 0:
            yield from self._rate(run.tick)
        run.games += self.cursor.games
        run.moves += self.buffer.count_from(self.iteration)
        self.iteration, self.cursor = self.iteration + 1, _Cursor()

    def _play(self, run: Run, games: int) -> Iterator[None]:
        self._follows_records = bool(self._recorded)
        while self._recorded and self.cursor.games < games:
            examples = recorded_examples(self._recorded.popleft())
            examples["iteration"] = self.iteration
            self.buffer.add(examples)
            self.cursor.games += 1
            yield
        player: Player = self._player(self.champion, self.settings.sims, noisy=True)
        workers = self._workers
        if self.bootstrapping:
            player, workers = AgentPlayer(self._agents[TEACHER], TARGET_MOVES), self.pool.size
        # Gumbel's noise varies the games by itself.
        sampled_plies = self.size if self.bootstrapping or self.settings.search == "puct" else 0
        seeds = [[self.seed, _SELF_PLAY, run.games + n] for n in range(self.cursor.games, games)]
        task = partial(SelfPlayWorker, self.size, self._trees, player, sampled_plies)
        for batch, played in self.pool.map(task, batches(seeds, self._trees, workers), run.tick):
            played.result["iteration"] = self.iteration
            self.buffer.add(played.result)
            self.cursor.games += len(batch)
            self._evaluations += played.evaluations
            yield

    def _train(self, budget_used: float) -> Iterator[None]:
        batch = self.settings.batch
        steps = math.ceil(self.settings.reuse * self.buffer.count_from(self.iteration) / batch)
        rate = self.settings.learning_rate * min(1, 0.1 + 1.5 * (1 - budget_used))
        # The average spans about an iteration, and less while the run is young.
        averaging = 1 / max(min(steps, 3 + 0.3 * steps * self.iteration), 1)
        while self.cursor.steps < steps:
            rng = np.random.default_rng([self.seed, _TRAINING, self.iteration, self.cursor.steps])
            losses = self.learner.step(self.buffer.batch(batch, rng), rate, averaging)
            for name, loss in losses.items():
                self._figures[name].append(loss)
            self.cursor.steps += 1
            self._unchecked = True
            yield
        self._check_learner()

    def _check_learner(self) -> None:
        """A step checks only the weights that it starts from, so check those of the last step."""
        if self._unchecked:
            self.learner.check(self.buffer.batch(4, np.random.default_rng(0)))
            self._unchecked = False

    def _gate(self, tick: Tick) -> Iterator[None]:
        candidate, score = self._candidate(), 1.0
        # While the engine or a file supplies the games, a weak network could do no harm.
        if self.settings.arena_games and not (self.bootstrapping or self._follows_records):
            sims = max(self.settings.sims // 2, 2)
            both = [self._player(own, sims, noisy=False) for own in (candidate, self.champion)]
            score = (yield from self._match(both, self.settings.arena_games, _ARENA, tick)).score
            self._figures["arena_score"].append(score)
        self._figures["accepted"].append(score >= 0.5)
        if score >= 0.5:
            self.champion = candidate

    def _rate(self, tick: Tick) -> Iterator[None]:
        player = self._player(self.champion, self.settings.sims, noisy=False)
        usual = usual_arena_games(self.settings.iteration_games)  # even if there is no arena
        games = max(self.settings.arena_games, usual, _MIN_RATING_GAMES)
        for name, spec in OPPONENTS.items():
            opponent = AgentPlayer(self._agents[spec], 1)
            pairs = yield from self._match([player, opponent], games, _RATING, tick)
            self._figures[f"elo_{name}"].append(pairs.elo)

    def _match(
        self, players: Sequence[Player], games: int, purpose: int, tick: Tick
    ) -> Generator[None, None, Pairs]:
        seeds = [[self.seed, purpose, self.iteration, pair] for pair in range(games // 2)]
        task, results = partial(PairsWorker, self.size, self._trees, players), []
        for _, played in self.pool.map(task, batches(seeds, self._trees // 2, self._workers), tick):
            results.append(played.result)
            self._evaluations += played.evaluations
            yield
        return Pairs(*map(sum, zip(*results, strict=True)))

    def _candidate(self) -> ZeroModel:
        average = self.learner.average
        tensors = to_arrays(average.state_dict())
        if isinstance(average.trunk, ResidualTrunk):
            return ZeroModel(self.size, tensors, self.settings.blocks, self.settings.channels)
        return ZeroModel(self.size, tensors, module=type(average.trunk).__qualname__)

    def _player(self, model: ZeroModel, sims: int, noisy: bool) -> NetworkPlayer:
        trunk = None if self._compiled else copy.deepcopy(self.learner.average.trunk).cpu()
        return NetworkPlayer(
            model, search_params(self.settings.search, sims, noisy), trunk, self._device
        )

    def take_metrics(self) -> Mapping[str, float | None]:
        means = {name: float(f"{fmean(values):.4g}") for name, values in self._figures.items()}
        self._figures.clear()
        # An iteration may be rated, or begun before a resume, so report the whole run's speed.
        totals = {"iteration": self.iteration, "evaluations": self._evaluations}
        totals |= {"bootstrap": 1} if self.bootstrapping else {}
        return {"moves_per_second": self._speed, **totals, **means}

    def checkpoint(self) -> tuple[Contents, Contents | None]:
        model = self.champion.contents()
        metadata = {**model.metadata, "iteration": str(self.iteration)}
        place = json.dumps({**vars(self.cursor), "bootstrap": self.bootstrapping})
        state = self.buffer.contents(Contents({"place": place}, self.learner.state()))
        return Contents(metadata, model.tensors), state

    def start_from(self, champion: ZeroModel) -> None:
        self.learner.start_from(champion.tensors)
        self.champion = self._candidate()

    def restore(
        self, run: Run, model: Contents, champion: ZeroModel, state: Contents | None
    ) -> None:
        self.learner.load(champion.tensors)
        self.champion = self._candidate()
        with parsing(run.files.model):
            self.iteration = whole_number("iteration", model.metadata["iteration"], 0, 2**31 - 2)
        if state is not None:
            self.buffer = ReplayBuffer.stored(run.files.state, state)
            with parsing(run.files.state):
                place = parse_json(state.metadata["place"])
                self.cursor = _Cursor(*(whole_number(k, place[k], 0) for k in vars(self.cursor)))
                self.bootstrapping &= bool(place["bootstrap"])
                self.learner.restore(state.tensors)


def _warmed_up(size: int, player: NetworkPlayer, agents: Sequence[BuiltInAgent]) -> SelfPlayWorker:
    for agent in agents:
        copy.copy(agent).warm_up()
    worker = SelfPlayWorker(size, 2, player, 0)
    worker.play([[0]], lambda: None)
    return worker


def _check_memory(size: int, settings: Settings, trees: int, learns_on_cpu: bool) -> None:
    # A game fills about half of the board, and the window is copied as it grows.
    window = settings.window * settings.iteration_games * size**2 * EXAMPLE.itemsize
    # A step keeps two layers of each block for the gradient, and works on a few more.
    floats = settings.channels * (2 * settings.blocks + 5) + _HEAD_FLOATS
    step = 4 * floats * size**2 * settings.batch * learns_on_cpu
    require_memory(
        window + step + trees * settings.sims * evaluation_bytes(size),
        "The replay window, a batch and the search trees",
        "Lower --window, --iteration-games, --batch or --sims.",
    )
