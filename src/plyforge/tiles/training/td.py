"""`train td`: TD learning on the shared run loop."""

import functools
import time as clock
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from plyforge.core import runs, training
from plyforge.core.errors import ResourceError, TrainingError
from plyforge.core.memory import require_memory, zeros
from plyforge.core.modelfile import Contents, copy_mapped, parsing
from plyforge.core.notices import notify
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.specs import spec_name
from plyforge.core.textio import PathLike
from plyforge.core.threads import CHUNK_SECONDS, run_together, thread_count
from plyforge.core.units import format_bytes
from plyforge.settings.td import OPTIONS, USUAL_ALPHA, Settings
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.formats.metadata import game_flags, run_game
from plyforge.tiles.ntuple.layout import MAX_WEIGHTS
from plyforge.tiles.ntuple.learning import LEARNING_FIELDS, Learner, Schedule, learn
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.policy import GAMES_IN_FLIGHT
from plyforge.tiles.ntuple.presets import choose_settings
from plyforge.tiles.ntuple.restarts import Restarts
from plyforge.tiles.ntuple.settings import horizon, learning_rates, table_layout, table_memory
from plyforge.tiles.ntuple.trace import new_trace
from plyforge.tiles.ntuple.update import PlainTD, TemporalCoherence, UpdateRule, new_burst_td
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.spawners import BuiltInSpawner, make_spawner
from plyforge.tiles.tables import mechanics

_NO_GAME_LIMIT = 2**62
_ROUNDS = 512  # of moves between two looks at the clock, if no move is searched
# Updates that all threads together may hold back, times the rate. About 400 makes 4x6patt diverge.
_HELD_BACK = 26
_DIVERGED = 1000  # a mean error this many times any score or starting value means divergence


@OPTIONS.keywords
def train_td(
    game: GameLike,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    preset: str | None = None,
    threads: int | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """Train an n-tuple network by self-play, and save it at `out` (by default, in `runs/`).

    The budget is `time` (seconds, or text such as "10m") or `games`; by default, a minute. Options
    left at None are chosen for the budget and the machine; docs/td-learning.md explains each.
    With `resume`, the run at `out` goes on, for that much more or else to the end of its budget.
    Ctrl-C saves the run, then raises `TrainingInterrupted`.
    """
    given, budget = OPTIONS.checked(options), runs.Budget.parse(time, games)
    threads = thread_count(threads)
    run = runs.open_run(
        OPTIONS, Network.kind, f"td-{as_game(game).name}", out, budget, resume, force
    )
    game, old_method = run_game(game, run), run.settings.get("method")
    if resume and given.get("method", old_method) != old_method:
        # One method's rate would wreck the weights under the other.
        given.setdefault("alpha", USUAL_ALPHA[given["method"]])
    choose = functools.partial(choose_settings, game, budget=run.budget, threads=threads)
    settings = runs.settle(run, OPTIONS, given, game_flags(game), choose, preset, threads)
    _check_memory(game, settings)
    if run.resumed is None:
        network = _blank_network(game, settings)
    else:
        network = Network.read(run.files.model, run.resumed)
        network.game = game
    trainer = _Trainer(network, settings, run, threads)
    if resume:
        trainer.restore(run, has_counters=old_method == settings.method == "tc")
    return training.train(trainer, run, progress)


class _Trainer:
    def __init__(self, network: Network, settings: Settings, run: runs.Run, threads: int) -> None:
        self.network, self.settings, game = network, settings, network.game
        # It owns any compiled function that the adversaries call.
        self.spawner = cast(BuiltInSpawner, make_spawner(game, settings.against))
        stages, size = network.weights.shape
        self.coherence = _touched((stages if settings.method == "tc" else 0, size, 2))
        self.schedule = Schedule(
            alphas=learning_rates(settings),
            seed=settings.seed,
            next_game=zeros(1, np.int64),
            game_limit=run.budget.games or _NO_GAME_LIMIT,
            rounds=_ROUNDS if spec_name(settings.against) == "random" else 1,
        )
        self.schedule.next_game[0] = run.games
        self.episodes = new_episodes(threads * GAMES_IN_FLIGHT, LEARNING_FIELDS).reshape(
            threads, -1
        )
        self.learners = [
            Learner(
                network.policy(game),
                self.spawner.compile(game),
                self._update_rule(threads),
                new_trace(settings.lambda_, horizon(settings)),
                Restarts(settings.restarts),
                self.schedule,
            )
            for _ in range(threads)
        ]
        self.learn = functools.partial(learn, mechanics(game))
        self.learn(self.learners[0], self.episodes[0], 0.0, 0.0)  # compiles, off the clock
        self.scale = max(settings.optimism, float(game.rules.goal))
        self.figures: dict[str, float] = {}

    def advance(self, run: runs.Run) -> None:
        time_used = 0.0 if run.budget.games else run.fraction
        deadline = clock.perf_counter() + min(CHUNK_SECONDS, run.seconds_left)
        work = zip(self.learners, self.episodes, strict=True)
        run_together([functools.partial(self.learn, *own, time_used, deadline) for own in work])
        slides = int(self._take("slides"))
        error = float(self._take("errors")) / max(slides, 1)
        run.moves += slides
        run.games += int(self._take("episodes"))
        self.scale = max(self.scale, float(self.episodes["score"].max()))
        if not error < _DIVERGED * self.scale:
            raise TrainingError(
                f"Training diverged: the learning rate {self.settings.alpha:g} is too high. "
                f"Try --alpha {min(self.settings.alpha / 2, 0.5):g}."
            )
        alphas = self.schedule.alphas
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
        state = Contents({}, {"coherence": self.coherence}) if len(self.coherence) else None
        return self.network.contents(), state

    def restore(self, run: runs.Run, has_counters: bool) -> None:
        # No error is larger than the values that a trained network already holds.
        self.scale = max(self.scale, float(self.network.weights.max()))
        if has_counters and (state := runs.optional_state(run, "TC's counters start from zero")):
            with parsing(run.files.state):
                counters = state.tensors["coherence"].reshape(self.coherence.shape)
                copy_mapped(counters, self.coherence)

    def _update_rule(self, threads: int) -> UpdateRule:
        network, shares = self.network, self.network.layout.shares()
        if self.settings.method == "tc":
            return TemporalCoherence(shares, self.coherence)
        # Smaller boards and patterns come back to their weights too soon to wait for updates.
        roomy = network.game.size == "4x4" and min(map(len, network.patterns)) >= 5
        burst = int(_HELD_BACK * GAMES_IN_FLIGHT / (self.settings.alpha * threads))
        if threads > 1 and burst > 1 and roomy and len(shares) == 32 and not network.stages:
            return new_burst_td(shares, burst)
        return PlainTD(shares)

    def _take(self, total: str) -> Any:
        """Add up one of the episodes' totals over all threads, and start it again."""
        taken = self.episodes[total].sum(axis=(0, 1))
        self.episodes[total] = 0
        return taken


def _check_memory(game: Game, settings: Settings) -> None:
    fix = "Choose smaller patterns, or fold them into less with --table-size 256MiB."
    size = table_memory(game, settings)
    require_memory(size, "These tables", fix)
    if table_layout(game, settings).size > MAX_WEIGHTS:
        raise ResourceError(f"These tables would need {format_bytes(size)}, past the limit. {fix}")
    notify(f"The tables will take {format_bytes(size)} of memory, and as much on disk.")


def _blank_network(game: Game, settings: Settings) -> Network:
    # Optimistic initialisation (Guei et al., 2022) as a bias, which equals raising every weight.
    layout = table_layout(game, settings)
    weights = _touched((len(settings.stages) + 1, layout.size))
    return Network(game, layout, weights, settings.optimism, settings.stages)


def _touched(shape: tuple[int, ...]) -> Any:
    """A table whose pages exist already. A page first read, then written, would fault twice."""
    table = zeros(shape, np.float32)
    table.fill(0)
    return table
