"""The trainers that evolve a network: `train_ga`, `train_es` and `train_neat`."""

import dataclasses
import functools
import inspect
import json
import time as clock
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, NamedTuple, ParamSpec

import numpy as np

from plyforge.core import runs, training
from plyforge.core.checks import choose_seed, real_number, whole_number
from plyforge.core.errors import InputError, ModelError, TrainingError
from plyforge.core.flags import as_flag, as_flags
from plyforge.core.memory import require_memory
from plyforge.core.modelfile import Contents, parsing
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.core.threads import CHUNK_SECONDS
from plyforge.tiles.evolve.champions import Standing, Title
from plyforge.tiles.evolve.fitness import BUILT_IN_FITNESS, make_fitness
from plyforge.tiles.evolve.genetic import GeneticAlgorithm
from plyforge.tiles.evolve.methods import Method
from plyforge.tiles.evolve.network import KIND, Individual, evolved_contents, stored_evolved
from plyforge.tiles.evolve.perceptron import layered
from plyforge.tiles.evolve.settings import (
    Settings,
    checked_options,
    choose_settings,
    idle_options,
    own_options,
)
from plyforge.tiles.evolve.strategies import EvolutionStrategy
from plyforge.tiles.evolve.trials import Trials, TrialWorker
from plyforge.tiles.formats.metadata import game_flags, resumed_game
from plyforge.tiles.rules import Game, GameLike, as_game

_BYTES_PER_GAME, _BYTES_PER_WEIGHT, _BYTES_PER_NEAT_GENOME = 250, 40, 100_000


_Options = ParamSpec("_Options")


class _Plan(NamedTuple):
    method: str
    game: Game
    settings: Settings
    seed: int
    target: float | None


def evolve(
    method: str,
    /,
    game: GameLike,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    generations: int | None = None,
    target_fitness: float | None = None,
    preset: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
    **given: Any,
) -> TrainingResult:
    """The run ends after `time`, `games` or `generations`, or sooner if the champion reaches
    `target_fitness`. `preset` is "default" or "classic", and docs/evolution.md lists the settings
    that may be given over it. `fitness` may be a function from an `Outcome` to a number.
    `ray` is as for `evaluate`, and the other arguments are those of `train_td`.
    """
    budget = runs.Budget.parse(time, games, generations)
    if target_fitness is not None:
        target_fitness = real_number("target-fitness", target_fitness, -1e100, 1e100)
    if resume:
        run, model = runs.resumed_run(out, KIND, budget, force)
        champion = stored_evolved(run.files.model, model)
        plan = _resumed_plan(method, resumed_game(game, run, champion.game), run, model)
        _refuse_changes(run, plan, preset, given, seed)
        trainer = _Trainer(plan, given.get("fitness"))
        trainer.restore(run, champion._individual)
        del model  # Windows cannot replace a file while it is mapped
        if target_fitness is not None or (budget and trainer.has_reached_target):
            trainer.plan = plan._replace(target=target_fitness)
        if trainer.has_reached_target:
            raise InputError(f"{out} has reached its target. Give a higher --target-fitness.")
    else:
        settings = choose_settings(method, preset, given)
        plan = _Plan(method, as_game(game), settings, choose_seed(seed), target_fitness)
        trainer = _Trainer(plan, given.get("fitness"))
        run = runs.new_run(out, f"{method}-{plan.game.name}", budget or runs.DEFAULT_BUDGET, force)
        idle, stored = idle_options(settings), _stored(plan).items()
        for name in (name for name in idle if given.get(name) is not None):
            notify(f"--{name} has no effect {idle[name]}.")
        flags = as_flags({name: value for name, value in stored if name not in idle})
        run.command = f"plyforge train {method} {game_flags(plan.game)} {run.budget} {flags}"
    with runs.releasing_name(run), open_pool(threads, ray) as trainer.pool:
        trainer.pool.prepare(trainer.task)
        result = training.train(trainer, run, progress)
    if trainer.fault:
        kept = f"{result.model} holds the run up to generation {run.generations:,}."
        raise TrainingError(f"{trainer.fault} {kept}") from trainer.fault.__cause__
    if not run.generations:
        notify(
            "No generation ended, so the model is a random network. Train longer, with --resume."
        )
    elif trainer.plan.target is not None and not run.is_done:
        notify("The budget ended before the target fitness was reached. --resume can add to it.")
    return result


def _trainer(
    method: str, summary: str, run: Callable[Concatenate[str, _Options], TrainingResult]
) -> Callable[_Options, TrainingResult]:
    """`run` for one method, with a name, a docstring and a signature of its own."""

    def train(*game: _Options.args, **options: _Options.kwargs) -> TrainingResult:
        return run(method, *game, **options)

    train.__name__ = train.__qualname__ = f"train_{method}"
    train.__doc__ = f"{summary} The model is the champion.\n\n{inspect.getdoc(run)}"
    vars(train)["__signature__"] = inspect.signature(functools.partial(run, method))
    return train


train_ga = _trainer("ga", "Evolve a layered network with a genetic algorithm.", evolve)
train_es = _trainer("es", "Evolve a layered network with evolution strategies.", evolve)
train_neat = _trainer("neat", "Evolve a network's links and weights with NEAT.", evolve)


def _stored(plan: _Plan) -> dict[str, Any]:
    options = own_options(plan.method, plan.settings)
    return {**options, "seed": plan.seed, "target_fitness": plan.target}


def _resumed_plan(method: str, game: Game, run: runs.Run, model: Contents) -> _Plan:
    def checked(stored: dict[str, Any]) -> _Plan:
        if (own := model.metadata["method"]) != method:
            raise ModelError(f"{run.files.model} is a run of `train {own}`. Resume it with that.")
        seed, target = runs.take_seed(stored), stored.pop("target_fitness")
        settings = choose_settings(method, None, stored)
        return _Plan(method, game, settings, seed, None if target is None else float(target))

    return runs.stored_settings(run, model, checked)


def _refuse_changes(
    run: runs.Run, plan: _Plan, preset: str | None, given: Mapping[str, Any], seed: int | None
) -> None:
    own, asked = _stored(plan), checked_options(plan.method, given)
    if preset is not None:
        asked = own_options(plan.method, choose_settings(plan.method, preset, given))
    runs.changed_settings(run, own, asked | {"seed": seed}, fixed=own)
    if own["fitness"] not in BUILT_IN_FITNESS and given.get("fitness") is None:
        raise InputError(
            f"Give {as_flag('fitness', own['fitness'])} again: no code is run on a file's word."
        )


class _Trainer:
    """A generation counts in full or not at all, and draws only on the seed and its own number."""

    pool: Pool  # opened last, once nothing can be refused

    def __init__(self, plan: _Plan, fitness: Any) -> None:
        self.plan, settings = plan, plan.settings
        self.fitness = make_fitness(plan.game, fitness or settings.fitness, settings.penalty)
        self.method = _first_generation(plan, self._random(0))
        self.title, self.generation = Title(self.method.population[0]), 0
        self.rows: list[dict[str, float]] = []  # a generation's figures, until they are logged
        self.has_news = False  # a generation has ended since the start or the resume
        self.fault: TrainingError | None = None
        self.task = functools.partial(TrialWorker, self.title.holder)

    @property
    def has_reached_target(self) -> bool:
        return self.title.standing.reaches(self.plan.target)

    def advance(self, run: runs.Run) -> None:
        began, left = clock.perf_counter(), run.seconds_left
        try:
            for _ in range(training.generations_per_row(self.generation)):
                random = self._random(self.generation + 1)
                trials = Trials(self.fitness, random, self.pool, self.task, run.tick)
                self._live_generation(run, trials)
                if run.fraction >= 1 or clock.perf_counter() - began >= min(CHUNK_SECONDS, left):
                    break
        except TrainingError as error:  # a user's fitness failed, but the last generation is sound
            if not self.has_news:
                raise
            self.fault, run.is_done = error, True

    def take_metrics(self) -> Mapping[str, float | None]:
        rows, self.rows = self.rows, []
        if not rows:
            return {}
        means = {key: sum(row[key] for row in rows) / len(rows) for key in rows[0]}
        means |= {"fitness_champion": self.title.standing.fitness, **self.method.figures()}
        return {"generation": self.generation} | {k: float(f"{v:.6g}") for k, v in means.items()}

    def checkpoint(self) -> tuple[Contents, Contents]:
        model = evolved_contents(self.title.holder)
        shared = {"champion": json.dumps(dataclasses.asdict(self.title.standing))}
        own = {"method": self.plan.method, "settings": json.dumps(_stored(self.plan))}
        counts = {
            "generation": str(self.generation),
            "contest_games": str(self.title.contest_games),
        }
        return (
            Contents({**model.metadata, **own, **shared}, model.tensors),
            Contents(counts | shared, self.method.state()),
        )

    def restore(self, run: runs.Run, champion: Individual) -> None:
        state = runs.required_state(run)
        with parsing(run.files.state):
            self.method.restore(state.tensors)
            self.generation = whole_number("generation", state.metadata["generation"], 0)
            standing = Standing.parse(state.metadata["champion"])
            self.title = Title(champion, standing, int(state.metadata["contest_games"]))

    def _live_generation(self, run: runs.Run, trials: Trials) -> None:
        generation, rules = self.generation + 1, self.plan.game.rules
        merit, fitness, outcomes = trials.rank(self.method.population, self.plan.settings)
        challenger = self.method.challenger(merit, generation)
        title = self.title.contested(challenger, generation, run.games + trials.games, trials)
        self.title, self.has_news = title.confirmed(self.plan.target, trials), True
        self.method.breed(merit, generation, trials.random)
        self.generation = run.generations = generation
        run.games, run.moves = run.games + trials.games, run.moves + trials.moves
        run.is_done = self.has_reached_target
        self.rows.append(
            {
                "mean_score": outcomes["score"].mean(),
                "goal_rate": np.mean(outcomes["board"].max(axis=-1) >= rules.rank(rules.goal)),
                "stuck_rate": outcomes["stuck"].mean(),
                "fitness_best": fitness.max(),
                "fitness_mean": fitness.mean(),
            }
        )

    def _random(self, generation: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.plan.seed, spawn_key=[generation]))


def _first_generation(plan: _Plan, random: np.random.Generator) -> Method:
    settings, design = plan.settings, plan.settings.design(plan.game)
    kind: type[Method]
    if plan.method == "neat":
        from plyforge.tiles.evolve.neat import Neat  # here, so that only NEAT loads neat-python

        kind, genome = Neat, _BYTES_PER_NEAT_GENOME
    else:
        kind = GeneticAlgorithm if plan.method == "ga" else EvolutionStrategy
        genome = _BYTES_PER_WEIGHT * len(layered(design, settings.windows, settings.layers).links)
    size = settings.population * (genome + _BYTES_PER_GAME * settings.trials)
    require_memory(size, "A generation", "Lower --population or --trials.")
    return kind(design, settings, random)
