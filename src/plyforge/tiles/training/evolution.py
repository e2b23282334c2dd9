"""The trainers that evolve a network: `train_ga`, `train_es` and `train_neat`."""

import dataclasses
import functools
import inspect
import json
import time as clock
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec

import numpy as np

from plyforge.core import runs, training
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, TrainingError
from plyforge.core.flags import as_flag
from plyforge.core.memory import require_memory
from plyforge.core.modelfile import Contents, parsing
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool
from plyforge.core.progress import ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.core.threads import CHUNK_SECONDS
from plyforge.settings.evolution import BUILT_IN_FITNESS, OPTIONS, Settings
from plyforge.tiles.evolve.champions import Champion, Standing
from plyforge.tiles.evolve.fitness import make_fitness
from plyforge.tiles.evolve.genetic import GeneticAlgorithm
from plyforge.tiles.evolve.methods import Method, make_design
from plyforge.tiles.evolve.network import EvolvedNetwork, Individual
from plyforge.tiles.evolve.perceptron import layered
from plyforge.tiles.evolve.presets import choose_settings
from plyforge.tiles.evolve.strategies import EvolutionStrategy
from plyforge.tiles.evolve.trials import Trials, TrialWorker
from plyforge.tiles.formats.metadata import game_flags, run_game
from plyforge.tiles.rules import Game, GameLike, as_game

_BYTES_PER_GAME, _BYTES_PER_WEIGHT, _BYTES_PER_NEAT_GENOME = 250, 40, 100_000

_Options = ParamSpec("_Options")


@takes_progress
def evolve(
    method: str,
    /,
    game: GameLike,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    generations: int | None = None,
    preset: str | None = None,
    threads: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressOption = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """The run ends after `time`, `games` or `generations`, or sooner if the champion reaches
    `target_fitness`. `preset` is "default" or "classic", and docs/evolution.md lists the settings
    that may be given over it. `fitness` may be a function from an `Outcome` to a number.
    `ray` is as for `evaluate`, and the other arguments are those of `train_td`.
    """
    declared, fitness = OPTIONS[method], options.get("fitness")
    given, budget = declared.checked(options), runs.Budget.parse(time, games, generations)
    run = runs.open_run(
        declared, EvolvedNetwork.kind, f"{method}-{as_game(game).name}", out, budget, resume, force
    )
    game, choose = run_game(game, run), functools.partial(choose_settings, method)
    settings = runs.settle(run, declared, given, game_flags(game), choose, preset)
    if fitness is None and settings.fitness not in BUILT_IN_FITNESS:
        raise InputError(
            f"Give {as_flag('fitness', settings.fitness)} again. Plyforge does not import code "
            "that only a model file names."
        )
    trainer = _Trainer(method, game, settings, fitness)
    if run.resumed is not None:
        trainer.restore(run, EvolvedNetwork.read(run.files.model, run.resumed).individual)
        if trainer.has_reached_target:
            if budget is None or "target_fitness" in given:
                raise InputError(f"{out} has reached its target. Give a higher --target-fitness.")
            trainer.target = run.settings["target_fitness"] = None
    with open_pool(threads, ray) as trainer.pool:
        trainer.pool.prepare(trainer.task)
        result = training.train(trainer, run, progress, row_games=1)  # any whole generation
    if trainer.fault:
        kept = f"{result.model} holds the run up to generation {run.generations:,}."
        raise TrainingError(f"{trainer.fault} {kept}") from trainer.fault.__cause__
    if not run.generations:
        notify(
            "No generation ended, so the model is a random network. Train longer, with --resume."
        )
    elif trainer.target is not None and not run.is_done:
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
    return OPTIONS[method].keywords(train)


train_ga = _trainer("ga", "Evolve a layered network with a genetic algorithm.", evolve)
train_es = _trainer("es", "Evolve a layered network with evolution strategies.", evolve)
train_neat = _trainer("neat", "Evolve a network's links and weights with NEAT.", evolve)


class _Trainer:
    """A generation counts in full or not at all. It depends on the seed and its number."""

    pool: Pool  # opened last, after every check

    def __init__(self, name: str, game: Game, settings: Settings, fitness: Any) -> None:
        self.name, self.game, self.settings = name, game, settings
        self.target = settings.target_fitness
        self.fitness = make_fitness(game, fitness or settings.fitness, settings.penalty)
        self.method = _first_generation(name, game, settings, self._random(0))
        self.champion, self.generation = Champion(self.method.population[0]), 0
        self.rows: list[dict[str, float]] = []  # a generation's figures, until they are logged
        self.has_advanced = False  # a generation has ended since the start or the resume
        self.fault: TrainingError | None = None
        self.task = functools.partial(TrialWorker, self.champion.network)

    @property
    def has_reached_target(self) -> bool:
        return self.champion.standing.reaches(self.target)

    def advance(self, run: runs.Run) -> None:
        began, left = clock.perf_counter(), run.seconds_left
        try:
            for _ in range(training.generations_per_row(self.generation)):
                random = self._random(self.generation + 1)
                trials = Trials(self.fitness, random, self.pool, self.task, run.tick)
                self._run_generation(run, trials)
                if run.fraction >= 1 or clock.perf_counter() - began >= min(CHUNK_SECONDS, left):
                    break
        except TrainingError as error:  # a user's fitness failed, but the last generation is sound
            if not self.has_advanced:
                raise
            self.fault, run.is_done = error, True

    def take_metrics(self) -> Mapping[str, float | None]:
        rows, self.rows = self.rows, []
        if not rows:
            return {}
        means = {key: sum(row[key] for row in rows) / len(rows) for key in rows[0]}
        means |= {"fitness_champion": self.champion.standing.fitness, **self.method.figures()}
        return {"generation": self.generation} | {k: float(f"{v:.6g}") for k, v in means.items()}

    def checkpoint(self) -> tuple[Contents, Contents]:
        model = EvolvedNetwork(self.champion.network).contents()
        shared = {"champion": json.dumps(dataclasses.asdict(self.champion.standing))}
        counts = {
            "generation": str(self.generation),
            "contest_games": str(self.champion.contest_games),
        }
        return (
            Contents({**model.metadata, "method": self.name, **shared}, model.tensors),
            Contents(counts | shared, self.method.state()),
        )

    def restore(self, run: runs.Run, network: Individual) -> None:
        state = runs.required_state(run)
        with parsing(run.files.state):
            self.method.restore(state.tensors)
            self.generation = whole_number("generation", state.metadata["generation"], 0)
            standing = Standing.parse(state.metadata["champion"])
            self.champion = Champion(network, standing, int(state.metadata["contest_games"]))

    def _run_generation(self, run: runs.Run, trials: Trials) -> None:
        generation, rules = self.generation + 1, self.game.rules
        merit, fitness, outcomes = trials.rank(self.method.population, self.settings)
        challenger = self.method.challenger(merit, generation)
        champion = self.champion.challenged(
            challenger, generation, run.games + trials.games, trials
        )
        self.champion, self.has_advanced = champion.confirmed(self.target, trials), True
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
        return np.random.default_rng(
            np.random.SeedSequence(self.settings.seed, spawn_key=[generation])
        )


def _first_generation(
    name: str, game: Game, settings: Settings, random: np.random.Generator
) -> Method:
    design = make_design(game, settings)
    kind: type[Method]
    if name == "neat":
        from plyforge.tiles.evolve.neat import Neat  # here, so that only NEAT loads neat-python

        kind, genome = Neat, _BYTES_PER_NEAT_GENOME
    else:
        kind = GeneticAlgorithm if name == "ga" else EvolutionStrategy
        genome = _BYTES_PER_WEIGHT * len(layered(design, settings.windows, settings.layers).links)
    size = settings.population * (genome + _BYTES_PER_GAME * settings.trials)
    require_memory(size, "A generation", "Lower --population or --trials.")
    return kind(design, settings, random)
