"""`train heuristic amazons`: the weights of chosen terms, fitted to the engine's games."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from plyforge.amazons.evaluation.choice import WeightedTerms
from plyforge.amazons.evaluation.functions import PositionFunction
from plyforge.amazons.evaluation.models import (
    KIND,
    LARGEST_WEIGHT,
    classic_weights,
    evaluator_contents,
    load_evaluator,
    stored_terms,
)
from plyforge.amazons.evaluation.own import LARGEST_TERM
from plyforge.amazons.evaluation.scoring import PHASES, TERM_COUNT, TERMS
from plyforge.amazons.moves import board_size
from plyforge.amazons.position import Position
from plyforge.amazons.training.fitting import BLENDS, loss_and_slopes
from plyforge.amazons.training.selfplay import Job, SelfPlay, warmed_up
from plyforge.core import runs, training
from plyforge.core.arrays import F64, Structs
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.errors import ModelError
from plyforge.core.known import Functions, remember, require_same, split_terms, terms_again
from plyforge.core.modelfile import Contents, parsing, read_metadata
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool
from plyforge.core.progress import ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.settings.heuristic import AMAZONS_OPTIONS as OPTIONS
from plyforge.settings.heuristic import AmazonsSettings

_NODES = 2000  # for each move of the games
_GAMES_PER_ROUND = 16
_WINDOW = 60_000  # the latest positions
_STEPS = 10  # in a round
_RIDGE = 1e-4


@OPTIONS.keywords
@takes_progress
def train_heuristic(
    size: int | str | None = None,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressOption = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """Tune a weight in each phase for `terms`: classic ones by name, and functions of your own.

    The other arguments are those of `train_evaluator`.
    """
    given = OPTIONS.checked({"size": None if size is None else board_size(size), **options})
    if resume and out and read_metadata(Path(out)).get("method") != OPTIONS.name:
        raise ModelError(f"{out} is not a run of `train heuristic amazons`.")
    budget = runs.Budget.parse(time, games)
    run = runs.open_run(OPTIONS, KIND, "heuristic-amazons", out, budget, resume, force)
    settings = runs.settle(run, OPTIONS, given, "amazons")
    with open_pool(threads, ray, max_workers=_GAMES_PER_ROUND) as pool, threadpool_limits(1):
        trainer = _Trainer(terms_again(settings.terms, options.get("terms")), settings, pool)
        if run.resumed is not None:
            trainer.restore(run, run.resumed)
        return training.train(trainer, run, progress)


class _Trainer:
    def __init__(self, terms: Functions, settings: AmazonsSettings, pool: Pool) -> None:
        chosen, own = split_terms(terms, TERMS)
        self.own = tuple(PositionFunction(function, "term") for function in remember(own))
        self.phases = np.zeros((len(PHASES), TERM_COUNT + len(own)), np.float32)
        # Tempo is the constant, which any sum of terms needs.
        self.columns = [at for at, name in enumerate(TERMS) if name in (*chosen, "tempo")]
        self.columns += range(TERM_COUNT, TERM_COUNT + len(own))
        self.rows = np.zeros((0, 2 + len(self.columns)))  # a target, contested squares, the terms
        self.settings, self.pool, self.teacher = settings, pool, load_evaluator("best")
        self.losses: list[float] = []
        pool.prepare(functools.partial(warmed_up, self.teacher))
        self._rows_of(Position.start(settings.size).to_state(), np.zeros(1))  # compiles

    def advance(self, run: runs.Run) -> None:
        last = min(run.games + _GAMES_PER_ROUND, run.budget.games or 2**62)
        jobs: list[Job] = [(self.settings.size, number) for number in range(run.games, last)]
        task = functools.partial(SelfPlay, self.teacher, _NODES, self.settings.seed)
        examples = np.concatenate([game for _, game in self.pool.map(task, jobs, run.tick)])
        played = examples[examples["is_played"] > 0]
        rows = self._rows_of(played["state"], played["target"])
        weights = self.phases[:, self.columns].ravel().astype(float)
        self.losses.append(loss_and_slopes(_inputs(rows) @ weights, rows[:, 0])[0])
        self.rows = np.concatenate([self.rows, rows])[-_WINDOW:]
        fitted = _fitted(weights, self.rows).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        self.phases[:, self.columns] = fitted.reshape(len(PHASES), -1)
        run.games, run.moves = last, run.moves + len(played)

    def _rows_of(self, states: Structs, targets: Any) -> F64:
        evaluation = WeightedTerms(classic_weights(self.phases), self.own)
        terms, contested = evaluation.measures(states)
        return np.column_stack([targets, contested, terms[:, self.columns]]).astype(float)

    def take_metrics(self) -> Mapping[str, float | None]:
        """The loss is on new games, before anything has been learned from them."""
        losses, self.losses = self.losses, []
        return {"loss": round(sum(losses) / len(losses), 4) if losses else None}

    def checkpoint(self) -> tuple[Contents, Contents]:
        model = evaluator_contents(classic_weights(self.phases), self.own)
        model = Contents({**model.metadata, "method": OPTIONS.name}, model.tensors)
        return model, Contents({}, {"rows": self.rows})

    def restore(self, run: runs.Run, model: Contents) -> None:
        with parsing(run.files.model):
            weights, own = stored_terms(run.files.model, model)
            self.phases[:] = weights.phases
        require_same(own, [term.function for term in self.own])
        if state := runs.optional_state(run, "the examples start afresh"):
            with parsing(run.files.state):
                rows = np.array(state.tensors["rows"], float).reshape(-1, self.rows.shape[1])
                is_sound = (abs(rows[:, 0]) <= 1).all() and (abs(rows) <= LARGEST_TERM).all()
                if not (is_sound and np.isin(rows[:, 1], range(len(BLENDS))).all()):
                    raise ValueError("an example is not a position")
            self.rows = rows


def _inputs(rows: F64) -> F64:
    """[example, phase and term]"""
    inputs: F64 = BLENDS[rows[:, 1].astype(int), :, None] * rows[:, None, 2:]
    return inputs.reshape(len(rows), -1)


def _fitted(weights: F64, rows: F64) -> F64:
    """Some steps down the loss, each scaled by a bound on its curvature, so that none overshoots.

    The terms' own scales cancel out. A phase with few examples keeps small weights.
    """
    inputs = _inputs(rows)
    ridge = _RIDGE * np.tile((rows[:, 2:] ** 2).mean(axis=0), len(PHASES)) + 1e-30
    curvature = inputs.T @ inputs / len(rows) + np.diag(ridge)
    scales = np.sqrt(curvature.diagonal())
    inverse = np.linalg.inv(curvature / np.outer(scales, scales)) / np.outer(scales, scales)
    for _ in range(_STEPS):
        slopes = loss_and_slopes(inputs @ weights, rows[:, 0])[1][:, 0]
        weights = weights - inverse @ (slopes @ inputs + ridge * weights)
    return weights
