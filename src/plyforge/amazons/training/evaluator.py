"""`train evaluator`: the engine plays itself, and its evaluator learns what the games found."""

import functools
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from plyforge.amazons.evaluation.models import (
    KIND,
    AnyWeights,
    evaluator_contents,
    evaluator_path,
    initial_weights,
    is_bounded,
    load_evaluator,
    stored_evaluator,
)
from plyforge.amazons.evaluation.network import SquareNetwork
from plyforge.amazons.evaluation.scoring import Weights
from plyforge.amazons.formats.record import Record
from plyforge.amazons.moves import board_size
from plyforge.amazons.training.count_learner import CountLearner, with_units
from plyforge.amazons.training.fitting import Fitter
from plyforge.amazons.training.recorded import finished_games
from plyforge.amazons.training.selfplay import Job, SelfPlay, warmed_up
from plyforge.amazons.training.square_learner import SquareLearner, with_squares
from plyforge.core import runs, training
from plyforge.core.arrays import Structs
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, TrainingError
from plyforge.core.modelfile import Contents, parsing, read_metadata
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool
from plyforge.core.progress import ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.settings.evaluator import OPTIONS, PRESETS, Settings

_SIZES = (8, 10, 6, 8, 10)  # in turn, unless one is asked for
_LEAST_EXAMPLES = 2000
_FINAL_SHARE = 0.03  # of the learning rate
_START = {"squares": "learned", "network": "classic"}  # by preset


@OPTIONS.keywords
@takes_progress
def train_evaluator(
    size: int | str | None = None,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    records: PathLike | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressOption = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """Train an evaluator for `mcts`, on one `size` or on 6, 8 and 10. It plays on any size.

    The `preset` "squares" trains the network that sees squares, "network" a smaller one over
    counts alone, and "classic" only the terms' weights. `init` names an evaluator to start from.
    The games of the file `records` come before any self-play.
    Each move of self-play takes `nodes` evaluations.
    The other arguments are those of `train_alphazero`.
    """
    given = OPTIONS.checked({"size": None if size is None else board_size(size), **options})
    run = runs.open_run(OPTIONS, KIND, KIND, out, runs.Budget.parse(time, games), resume, force)
    settings = runs.settle(run, OPTIONS, given, "amazons")
    recorded = finished_games(records, settings.size, encoding)
    runs.note_records(run, records)
    if run.resumed is not None:
        weights = stored_evaluator(run.files.model, run.resumed)
    else:
        weights = _first_weights(settings, init := options.get("init"))
        if init is not None:
            runs.note_origin(run, read_metadata(evaluator_path(os.fspath(init))))
    learner = (
        SquareLearner(weights) if isinstance(weights, SquareNetwork) else CountLearner(weights)
    )
    with (
        open_pool(threads, ray, max_workers=learner.GAMES_PER_ROUND) as pool,
        threadpool_limits(1),  # the matrices are small, and BLAS's idle threads spin
    ):
        trainer = _Trainer(learner, settings, pool, recorded)
        if resume:
            trainer.restore(run)
        result = training.train(trainer, run, progress)
    if trainer.seen < _LEAST_EXAMPLES:
        notify(
            f"The weights are unchanged: learning begins after {_LEAST_EXAMPLES:,} positions, and "
            f"these games had {trainer.seen:,}. Train longer, with --resume."
        )
    return result


def _first_weights(settings: Settings, init: PathLike | None) -> AnyWeights:
    preset, rng = settings.preset, np.random.default_rng(settings.seed)
    if (name := init or _START.get(preset)) is None:
        return initial_weights()
    found = load_evaluator(os.fspath(name))
    if isinstance(found, SquareNetwork):
        own = "squares"
    else:
        own = "network" if len(found.first) else "classic"
        found = Weights(*(part.copy() for part in found))  # a bundled one is shared
    if PRESETS.index(own) < PRESETS.index(preset):
        raise InputError(
            f"--init {name} is of the preset {own}, which does not fit in --preset {preset}.",
            "Leave out --preset.",
        )
    if isinstance(found, SquareNetwork) or own == preset:
        return found
    return with_squares(found, rng) if preset == "squares" else with_units(found, rng)


class _Trainer:
    def __init__(
        self,
        learner: CountLearner | SquareLearner,
        settings: Settings,
        pool: Pool,
        recorded: list[Record],
    ) -> None:
        self.learner, self.settings, self.pool = learner, settings, pool
        self.window = np.zeros(learner.WINDOW, learner.ROW)  # the latest examples
        self.recorded = iter(recorded)
        self.seen = 0
        self.fitter = Fitter(learner.parts)
        self.losses: list[float] = []
        pool.prepare(functools.partial(warmed_up, learner.weights()))
        first = SelfPlay(learner.weights(), 1, 0).play((4, 0), lambda: None)
        learner.loss_and_gradients(learner.rows_of(first))  # compiles, off the clock

    def advance(self, run: runs.Run) -> None:
        last = min(run.games + self.learner.GAMES_PER_ROUND, run.budget.games or 2**62)
        sizes = ((self.settings.size or _SIZES[n % len(_SIZES)], n) for n in range(run.games, last))
        jobs: list[Job] = [(next(self.recorded, size), number) for size, number in sizes]
        weights = self.learner.weights()
        task = functools.partial(SelfPlay, weights, self.settings.nodes, self.settings.seed)
        games = []
        try:
            for _, game in self.pool.map(task, jobs, run.tick):
                games.append(game)
                run.tick()
        finally:
            if games:
                self._learn(run, games)

    def _learn(self, run: runs.Run, games: list[Structs]) -> None:
        learner, examples = self.learner, np.concatenate(games)
        played = examples[examples["is_played"] > 0]
        self.losses.append(learner.loss_and_gradients(learner.rows_of(played))[0])
        rows = learner.rows_of(examples)
        self.window[np.arange(self.seen, self.seen + len(rows)) % learner.WINDOW] = rows
        self.seen += len(rows)
        if self.seen >= _LEAST_EXAMPLES:
            self._fit(run, -(-learner.REUSE * len(rows) // learner.BATCH))
        run.games += len(games)
        run.moves += len(played)

    def _fit(self, run: runs.Run, steps: int) -> None:
        learner, held = self.learner, self.window[: self.seen]
        if not self.fitter.steps:
            self.fitter.whiten(learner.samples(held))
        chance = np.random.default_rng([self.settings.seed, run.games])
        rate = learner.RATE * max((1 + math.cos(math.pi * run.fraction)) / 2, _FINAL_SHARE)
        for picked in chance.integers(len(held), size=(steps, learner.BATCH)):
            self.fitter.step(learner.loss_and_gradients(held.take(picked))[1], rate)
        if not is_bounded(learner.weights()):
            raise TrainingError("Training diverged. Try another --seed.")

    def take_metrics(self) -> Mapping[str, float | None]:
        """The loss is on new games, before anything has been learned from them."""
        losses, self.losses = self.losses, []
        return {"loss": round(sum(losses) / len(losses), 4) if losses else None}

    def checkpoint(self) -> tuple[Contents, Contents]:
        counts = {"seen": str(self.seen), "steps": str(self.fitter.steps)}
        state: dict[str, Any] = {
            **self.learner.tensors_of(self.window[: self.seen]),
            **self.fitter.arrays(),
        }
        state = {name: np.ascontiguousarray(tensor) for name, tensor in state.items()}
        return evaluator_contents(self.learner.weights()), Contents(counts, state)

    def restore(self, run: runs.Run) -> None:
        state = runs.optional_state(run, "the examples and the optimiser start afresh")
        if state is None:
            return
        with parsing(run.files.state):
            self.seen, self.fitter.steps = (
                whole_number(count, state.metadata[count], 0) for count in ("seen", "steps")
            )
            self.learner.restore(self.window[: self.seen], state.tensors)
            for name, array in self.fitter.arrays().items():
                array[:] = state.tensors[name].reshape(array.shape)
                if not np.isfinite(array).all():
                    raise ValueError(f"{name} holds a value that is not finite")
