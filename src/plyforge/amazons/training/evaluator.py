"""`train evaluator`: the engine plays itself, and its evaluator learns what the games found."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from plyforge.amazons.evaluation.evaluator import (
    INPUTS,
    KIND,
    evaluator_contents,
    initial_weights,
    is_bounded,
    load_evaluator,
    stored_evaluator,
)
from plyforge.amazons.evaluation.features import CONTESTED
from plyforge.amazons.evaluation.scoring import Weights
from plyforge.amazons.moves import LARGEST_SIZE, board_size
from plyforge.amazons.training.fitting import Fitter, loss_and_gradients, with_units
from plyforge.amazons.training.selfplay import SelfPlay
from plyforge.core import runs, training
from plyforge.core.arrays import F32
from plyforge.core.checks import whole_number
from plyforge.core.errors import TrainingError
from plyforge.core.modelfile import Contents, parsing
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.settings.evaluator import OPTIONS, Settings

_UNITS = (32, 8)  # in the hidden layers
_SIZES = (8, 10, 6, 8, 10)  # in turn, unless one is asked for
_GAMES_PER_ROUND = 16
_WINDOW = 400_000  # examples
_LEAST_EXAMPLES = 2000
_BATCH, _REUSE = 512, 12
_RATE, _FINAL_SHARE = 0.003, 0.03


@OPTIONS.keywords
def train_evaluator(
    size: int | str | None = None,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """Train an evaluator for `mcts`, on one `size` or on 6, 8 and 10. It plays on any size.

    The `preset` "network" adds a small network to the bundled classic terms, and "classic" tunes
    those terms from a first guess. Each move of self-play takes `nodes` evaluations.
    The other arguments are those of `train_alphazero`.
    """
    given = OPTIONS.checked({"size": None if size is None else board_size(size), **options})
    run = runs.open_run(OPTIONS, KIND, KIND, out, runs.Budget.parse(time, games), resume, force)
    settings = runs.settle(run, OPTIONS, given, "amazons")
    if run.resumed is not None:
        weights = stored_evaluator(run.files.model, run.resumed)
    elif settings.preset == "classic":
        weights = initial_weights()
    else:
        weights = with_units(
            load_evaluator("classic"), _UNITS, np.random.default_rng(settings.seed)
        )
    with (
        open_pool(threads, ray, max_workers=_GAMES_PER_ROUND) as pool,
        threadpool_limits(1),  # the matrices are small, and BLAS's idle threads spin
    ):
        trainer = _Trainer(weights, settings, pool)
        if resume:
            trainer.restore(run)
        result = training.train(trainer, run, progress)
    if trainer.seen < _LEAST_EXAMPLES:
        notify(
            f"The weights are unchanged: learning begins after {_LEAST_EXAMPLES:,} moves, and "
            f"these games had {trainer.seen:,}. Train longer, with --resume."
        )
    return result


def _warmed_up(weights: Weights) -> SelfPlay:
    player = SelfPlay(weights, 1, 0)
    player.play((4, 0), lambda: None)
    return player


class _Trainer:
    def __init__(self, weights: Weights, settings: Settings, pool: Pool) -> None:
        self.weights, self.settings, self.pool = weights, settings, pool
        self.inputs = np.zeros((_WINDOW, INPUTS), np.float32)
        self.targets = np.zeros(_WINDOW, np.float32)
        self.seen = 0
        self.fitter = Fitter(weights)
        self.losses: list[float] = []
        pool.prepare(functools.partial(_warmed_up, weights))

    def advance(self, run: runs.Run) -> None:
        last = min(run.games + _GAMES_PER_ROUND, run.budget.games or 2**62)
        jobs = [(self.settings.size or _SIZES[n % len(_SIZES)], n) for n in range(run.games, last)]
        task = functools.partial(SelfPlay, self.weights, self.settings.nodes, self.settings.seed)
        games = []
        try:
            for _, game in self.pool.map(task, jobs, run.tick):
                games.append(game)
                run.tick()
        finally:
            if games:
                self._learn(run, games)

    def _learn(self, run: runs.Run, games: list[tuple[F32, F32]]) -> None:
        inputs, targets = (np.concatenate(part) for part in zip(*games, strict=True))
        self.losses.append(loss_and_gradients(self.weights, inputs, targets)[0])
        places = np.arange(self.seen, self.seen + len(targets)) % _WINDOW
        self.inputs[places], self.targets[places] = inputs, targets
        self.seen += len(targets)
        if self.seen >= _LEAST_EXAMPLES:
            self._fit(run, -(-_REUSE * len(targets) // _BATCH))
        run.games += len(games)
        run.moves += len(targets)

    def _fit(self, run: runs.Run, steps: int) -> None:
        held = min(self.seen, _WINDOW)
        if not self.fitter.steps:
            self.fitter.whiten(self.inputs[:held])
        chance = np.random.default_rng([self.settings.seed, run.games])
        rate = _RATE * max((1 + math.cos(math.pi * run.fraction)) / 2, _FINAL_SHARE)
        for picked in chance.integers(held, size=(steps, _BATCH)):
            self.fitter.step(self.inputs[picked], self.targets[picked], rate)
        if not is_bounded(self.weights):
            raise TrainingError("Training diverged. Try another --seed.")

    def take_metrics(self) -> Mapping[str, float | None]:
        """The loss is on new games, before anything has been learned from them."""
        losses, self.losses = self.losses, []
        return {"loss": round(sum(losses) / len(losses), 4) if losses else None}

    def checkpoint(self) -> tuple[Contents, Contents]:
        counts = {"seen": str(self.seen), "steps": str(self.fitter.steps)}
        return evaluator_contents(self.weights), Contents(counts, self._arrays())

    def restore(self, run: runs.Run) -> None:
        state = runs.optional_state(run, "the examples and the optimiser start afresh")
        if state is None:
            return
        with parsing(run.files.state):
            self.seen, self.fitter.steps = (
                whole_number(count, state.metadata[count], 0) for count in ("seen", "steps")
            )
            for name, array in self._arrays().items():
                array[:] = state.tensors[name].reshape(array.shape)
                if not np.isfinite(array).all():
                    raise ValueError(f"{name} holds a value that is not finite")
            if not np.isin(self.inputs[:, CONTESTED], range(LARGEST_SIZE**2)).all():
                raise ValueError("an example is not a position")

    def _arrays(self) -> dict[str, F32]:
        examples = {"inputs": self.inputs[: self.seen], "targets": self.targets[: self.seen]}
        return examples | self.fitter.arrays()
