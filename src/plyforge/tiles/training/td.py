"""`train td`: TD learning on the shared run loop."""

import dataclasses
import functools
import json
import time as clock
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from plyforge.core import runs, training
from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError, ResourceError, TrainingError
from plyforge.core.memory import require_memory, zeros
from plyforge.core.modelfile import Contents, copy_mapped, parsing
from plyforge.core.notices import notify
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.core.threads import CHUNK_SECONDS, run_together, thread_count
from plyforge.core.units import format_bytes
from plyforge.tiles.formats.metadata import game_flags, resumed_game
from plyforge.tiles.ntuple.files import KIND, network_contents, stored_network
from plyforge.tiles.ntuple.lanes import LANES, new_lanes
from plyforge.tiles.ntuple.layout import MAX_WEIGHTS
from plyforge.tiles.ntuple.learning import MAX_BURST, TRAIL, Method, learn
from plyforge.tiles.ntuple.lookup import has_usual_shape
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import PatternsLike
from plyforge.tiles.ntuple.presets import choose_settings
from plyforge.tiles.ntuple.settings import STRUCTURE, USUAL_ALPHA, Settings, as_flags, checked
from plyforge.tiles.protocols import Spawner
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.spawners import Evil, make_spawner
from plyforge.tiles.tables import mechanics

_NO_GAME_LIMIT = 2**62
# Updates that all threads together may hold back, times the rate. About 400 makes 4x6patt diverge.
_HELD_BACK = 26
_DIVERGED = 1000  # a mean error this many times any score or starting value means divergence


def train_td(
    game: GameLike,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    preset: str | None = None,
    patterns: PatternsLike | None = None,
    ranks: int | None = None,
    table_size: int | str | None = None,
    stages: Iterable[int] | str | None = None,
    optimism: float | None = None,
    method: str | None = None,
    alpha: float | None = None,
    lambda_: float | None = None,
    schedule: str | None = None,
    restarts: float | None = None,
    against: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> TrainingResult:
    """Train an n-tuple network by self-play, and save it at `out` (by default, in `runs/`).

    The budget is `time` (seconds, or text such as "10m") or `games`; by default, a minute. Options
    left at None are chosen for the budget and the machine; docs/td-learning.md explains each.
    With `resume`, the run at `out` goes on, for that much more or else to the end of its budget.
    Ctrl-C saves the run, then raises `TrainingInterrupted`.
    """
    options = {
        "patterns": patterns,
        "ranks": ranks,
        "table_size": table_size,
        "stages": stages,
        "optimism": optimism,
        "method": method,
        "alpha": alpha,
        "lambda_": lambda_,
        "schedule": schedule,
        "restarts": restarts,
        "against": against,
    }
    budget, threads = runs.Budget.parse(time, games), thread_count(threads)
    if resume:
        if preset is not None:
            raise InputError("A resumed run keeps its settings, so leave out --preset.")
        run, model = runs.resumed_run(out, KIND, budget, force)
        trainer = _resumed_trainer(game, run, model, options, seed, threads)
        del model  # Windows cannot replace a file while it is mapped
    else:
        game, seed, budget = as_game(game), choose_seed(seed), budget or runs.DEFAULT_BUDGET
        settings = choose_settings(game, preset, checked(game, options), budget, threads)
        spawner = make_spawner(game, settings.against)
        _check_memory(game, settings)
        run = runs.new_run(out, f"td-{game.name}", budget, force)
        run.command = (
            f"plyforge train td {game_flags(game)} {budget} {as_flags(settings)} "
            f"--seed {seed} --threads {threads}"
        )
        trainer = _Trainer(_blank_network(game, settings), settings, spawner, run, seed, threads)
    return training.train(trainer, run, progress)


class _Trainer:
    def __init__(
        self,
        network: Network,
        settings: Settings,
        spawner: Spawner,
        run: runs.Run,
        seed: int,
        threads: int,
    ) -> None:
        self.network, self.settings = network, settings
        stages, size = network._weights.shape
        self.method = Method(
            alphas=settings.alphas(),
            decay=settings.lambda_,
            horizon=settings.horizon,
            ring_mask=(1 << settings.horizon.bit_length()) - 1,
            shares=network._layout.shares(),
            coherence=_touched((stages if settings.method == "tc" else 0, size, 2)),
            restarts=settings.restarts,
            seed=seed,
            next_game=zeros(1, np.int64),
            game_limit=run.budget.games or _NO_GAME_LIMIT,
            burst=_burst(network, settings, threads),
        )
        self.method.next_game[0] = run.games
        self.lanes = new_lanes(threads * LANES).reshape(threads, LANES)
        self.trails = zeros((threads, LANES), TRAIL)
        self.learn = functools.partial(
            learn, mechanics(network.game), network._resident_lookup(), self.method
        )
        self.adversaries = [
            spawner._side(network.game) if isinstance(spawner, Evil) else None
            for _ in range(threads)
        ]
        self.spawner = spawner  # it owns any compiled function that the adversaries call
        self.learn(
            self.lanes[0], self.trails[0], self.adversaries[0], 0.0, 0.0
        )  # compiles, off the clock
        self.scale = max(settings.optimism, float(network.game.rules.goal))
        self.figures: dict[str, float] = {}

    def advance(self, run: runs.Run) -> None:
        time_used = 0.0 if run.budget.games else run.fraction
        deadline = clock.perf_counter() + min(CHUNK_SECONDS, run.seconds_left)
        work = zip(self.lanes, self.trails, self.adversaries, strict=True)
        run_together([functools.partial(self.learn, *own, time_used, deadline) for own in work])
        slides = int(self._take("slides"))
        error = float(self._take("errors")) / max(slides, 1)
        run.moves += slides
        run.games += int(self._take("episodes"))
        self.scale = max(self.scale, float(self.lanes["score"].max()))
        if not error < _DIVERGED * self.scale:
            raise TrainingError(
                f"Training diverged: the learning rate {self.settings.alpha:g} is too high. "
                f"Try --alpha {min(self.settings.alpha / 2, 0.5):g}."
            )
        alphas = self.method.alphas
        self.figures = {"alpha": alphas[int(run.fraction * (len(alphas) - 1))], "td_error": error}

    def take_metrics(self) -> Mapping[str, float | None]:
        by_top_rank, scores = self._take("by_top_rank"), int(self._take("scores"))
        rules, games = self.network.game.rules, int(by_top_rank.sum())
        wins = int(by_top_rank[rules.rank(rules.goal) :].sum())
        return {
            "whole_games": games,
            "mean_score": round(scores / games, 1) if games else None,
            "goal_rate": round(wins / games, 4) if games else None,
            **{name: float(f"{value:.4g}") for name, value in self.figures.items()},
        }

    def checkpoint(self) -> tuple[Contents, Contents | None]:
        model = network_contents(self.network)
        settings = json.dumps({**dataclasses.asdict(self.settings), "seed": self.method.seed})
        sums = self.method.coherence
        return (
            Contents({**model.metadata, "settings": settings}, model.tensors),
            Contents({}, {"coherence": sums}) if len(sums) else None,
        )

    def _take(self, tally: str) -> Any:
        """Add up one of the trails' tallies over all lanes, and start it again."""
        total = self.trails[tally].sum(axis=(0, 1))
        self.trails[tally] = 0
        return total


def _resumed_trainer(
    game: GameLike,
    run: runs.Run,
    model: Contents,
    options: Mapping[str, Any],
    seed: int | None,
    threads: int,
) -> _Trainer:
    network = stored_network(run.files.model, model)
    game = network.game = resumed_game(game, run, network.game)
    stored_seed, settings = runs.stored_settings(
        run, model, lambda stored: (runs.take_seed(stored), Settings(**checked(game, stored)))
    )
    asked = checked(game, options)
    if asked.get("method", settings.method) != settings.method:
        # One method's rate would wreck the weights under the other.
        asked.setdefault("alpha", USUAL_ALPHA[asked["method"]])
    changes = runs.changed_settings(run, vars(settings), asked, STRUCTURE, as_flags)
    had_counters = settings.method == "tc"
    settings = dataclasses.replace(settings, **changes)
    _check_memory(game, settings)
    state = None
    if had_counters and settings.method == "tc":
        state = runs.optional_state(run, "TC's counters start again from nothing")
    seed = stored_seed if seed is None else choose_seed(seed)
    trainer = _Trainer(network, settings, make_spawner(game, settings.against), run, seed, threads)
    # An error is at most of the size of a value, which a trained network already knows.
    trainer.scale = max(trainer.scale, float(network._weights.max()))
    if state is not None:
        with parsing(run.files.state):
            counters = state.tensors["coherence"].reshape(trainer.method.coherence.shape)
            copy_mapped(counters, trainer.method.coherence)
    return trainer


def _burst(network: Network, settings: Settings, threads: int) -> int:
    """Smaller boards and patterns come back to their weights too soon to wait for updates."""
    roomy = network.game.size == "4x4" and min(map(len, network.patterns)) >= 5
    if threads == 1 or settings.method != "td" or not roomy:
        return 0
    usual = has_usual_shape(network._resident_lookup())
    return min(MAX_BURST, int(_HELD_BACK / (settings.alpha * threads))) if usual else 0


def _check_memory(game: Game, settings: Settings) -> None:
    fix = "Choose smaller patterns, or fold them into less with --table-size 256MiB."
    size = settings.memory(game)
    require_memory(size, "These tables", fix)
    if settings.layout(game).size > MAX_WEIGHTS:
        raise ResourceError(f"These tables would need {format_bytes(size)}, past the limit. {fix}")
    notify(f"Settings: {as_flags(settings)}")
    notify(f"The tables will take {format_bytes(size)} of memory, and as much on disk.")


def _blank_network(game: Game, settings: Settings) -> Network:
    # Optimistic initialisation (Guei et al., 2022) as a bias, which equals raising every weight.
    layout = settings.layout(game)
    weights = _touched((len(settings.stages) + 1, layout.size))
    return Network(game, layout, weights, settings.optimism, settings.stages)


def _touched(shape: tuple[int, ...]) -> Any:
    """A table whose pages exist already. A page first read, then written, would fault twice."""
    table = zeros(shape, np.float32)
    table.fill(0)
    return table
