"""TD learning as a trainer for the shared run loop."""

import functools
import time as clock
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from plyforge.core import runs
from plyforge.core.arrays import F64
from plyforge.core.errors import TrainingError
from plyforge.core.memory import zeros
from plyforge.core.modelfile import Contents, copy_mapped, parsing
from plyforge.core.specs import spec_name
from plyforge.core.threads import CHUNK_SECONDS, run_together
from plyforge.settings.td import Settings
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.ntuple.lead import new_lead
from plyforge.tiles.ntuple.learning import LEARNING_FIELDS, Learner, learn
from plyforge.tiles.ntuple.lifetable import (
    GOALS,
    LONGEST_EPISODE,
    POINTS,
    episode_moves,
    new_life_table,
    restore_life_table,
)
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.policy import GAMES_IN_FLIGHT
from plyforge.tiles.ntuple.practice import PHASES_PER_EPISODE, Practice, new_practice
from plyforge.tiles.ntuple.restarts import Restarts
from plyforge.tiles.ntuple.settings import horizon, learning_rates
from plyforge.tiles.ntuple.starts import Curriculum, Starts
from plyforge.tiles.ntuple.trace import new_trace
from plyforge.tiles.ntuple.update import PlainTD, TemporalCoherence, UpdateRule, new_burst_td
from plyforge.tiles.spawners import BuiltInSpawner, make_spawner
from plyforge.tiles.tables import mechanics
from plyforge.tiles.training.calibrator import Calibrator

_NO_GAME_LIMIT = 2**62
_ROUNDS = 512  # of moves between two looks at the clock, if no move is searched
# Updates that all threads together may hold back, times the rate. About 400 makes 4x6patt diverge.
_HELD_BACK = 26
_DIVERGED = 1000  # a mean error this many times any score or starting value means divergence
_HOPE = 0.5  # see `Practice.final_target`
_FIRST_CHUNK, _CHUNK_GROWTH = 0.005, 0.03
_FEWEST_GAMES = 50  # for a score to be logged


class TDTrainer:
    def __init__(self, network: Network, settings: Settings, run: runs.Run, threads: int) -> None:
        self.network, self.settings, game = network, settings, network.game
        # It owns any compiled function that the adversaries call.
        self.spawner = cast(BuiltInSpawner, make_spawner(game, settings.against))
        stages, size = network.weights.shape
        self.coherence = touched_table((stages if settings.method == "tc" else 0, size, 2))
        by_phase = settings.practice == "phases"
        phase_moves = max(episode_moves(game) // PHASES_PER_EPISODE, 1)
        self.curriculum = Curriculum(
            seed=settings.seed,
            games=zeros(1, np.int64),
            game_limit=run.budget.games or _NO_GAME_LIMIT,
            phase_moves=phase_moves if by_phase else LONGEST_EPISODE,
            goal_rank=game.rules.rank(game.rules.goal),
            life=new_life_table(),
        )
        self.curriculum.games[0], self.alphas = run.games, learning_rates(settings, not run.moves)
        hope = _HOPE if network.discount else 0.0  # scores to come do fall towards a game's end
        self.starts: Starts = Restarts(settings.restarts)
        if by_phase:
            self.starts = new_practice(run.moves, hope, is_blank=not settings.init)
        trace = new_trace(settings.lambda_, horizon(settings), settings.updates == "backward")
        fields = LEARNING_FIELDS + trace.fields(network.layout.reads)
        self.episodes = new_episodes(threads * GAMES_IN_FLIGHT, fields).reshape(threads, -1)
        self.lead = new_lead(network.layout, is_blank=not (settings.init or run.moves))
        self.learners = [
            Learner(
                network.policy(game),
                self.spawner.compile(game),
                self._update_rule(threads),
                trace,
                self.starts,
                self.curriculum,
                self.lead,
                self.alphas,
                _ROUNDS if spec_name(settings.against) == "random" else 1,
            )
            for _ in range(threads)
        ]
        self.learn = functools.partial(learn, mechanics(game))
        self.learn(self.learners[0], self.episodes[0], 0.0, 0.0)  # compiles, off the clock
        # No error is larger than the values that a network already holds.
        self.scale = max(settings.optimism, game.rules.goal, float(network.weights.max()))
        self.figures: dict[str, float] = {}
        self.estimates: list[F64] = []  # of the score and the goal rate, since the last row
        self.calibrator = Calibrator(network, run, self.curriculum.life[0], threads)
        self.run, self.logged_games = run, 0

    def advance(self, run: runs.Run) -> None:
        time_used = 0.0 if run.budget.games else run.fraction
        # The first chunks are short, so that a quick run's log has several rows.
        seconds = min(_FIRST_CHUNK + _CHUNK_GROWTH * run.seconds, CHUNK_SECONDS, run.seconds_left)
        deadline = clock.perf_counter() + seconds
        work = zip(self.learners, self.episodes, strict=True)
        run_together([functools.partial(self.learn, *own, time_used, deadline) for own in work])
        self.spawner.check()
        self.network.check()
        slides = int(self._take("slides"))
        error = float(self._take("errors")) / max(slides, 1)
        run.moves += slides
        run.games += int(self._take("games"))
        self.scale = max(self.scale, float(self.episodes["score"].max()))
        if not error < _DIVERGED * self.scale:
            raise TrainingError(
                f"Training diverged: the learning rate {self.settings.alpha:g} is too high. "
                f"Try --alpha {min(self.settings.alpha / 2, 0.5):g}."
            )
        if (life := self.curriculum.life[0])["games"] >= _FEWEST_GAMES:
            self.estimates.append(life["per_game"][[POINTS, GOALS]])
        alphas = self.alphas
        self.figures = {"alpha": alphas[int(run.fraction * (len(alphas) - 1))], "td_error": error}

    def take_metrics(self) -> Mapping[str, float | None]:
        estimates, self.estimates = self.estimates, []
        games = int(self.curriculum.life[0]["games"])
        whole_games, self.logged_games = games - self.logged_games, games
        score, goal_rate = np.mean(estimates, axis=0).tolist() if estimates else (None, None)
        if self.network.discount and self.run.fraction >= 1:
            # The life table averages over recent games, so it lags the cooldown's quick gains.
            measured = self.calibrator.measured()
            score, goal_rate = measured.mean_score, measured.reach[self.curriculum.goal_rank]
        return {
            "whole_games": whole_games,
            "mean_score": score and round(score, 1),
            "goal_rate": goal_rate and round(min(float(goal_rate), 1.0), 4),
            **{name: float(f"{value:.4g}") for name, value in self.figures.items()},
        }

    def checkpoint(self) -> tuple[Contents, Contents | None]:
        if self.network.discount and self.calibrator.is_stale:
            self.calibrator.measured()
        state = {"coherence": self.coherence} if len(self.coherence) else {}
        if isinstance(self.starts, Practice):
            life = self.curriculum.life[0]
            state |= {**self.starts.tensors(), "life": life["counts"][: max(life["phases"], 1)]}
        return self.network.contents(), Contents({}, state) if state else None

    def restore(self, run: runs.Run, has_counters: bool, has_pools: bool) -> None:
        if not (has_counters or has_pools):
            return
        if state := runs.optional_state(run, "TC's counters and the phases' pools start afresh"):
            with parsing(run.files.state):
                if has_counters:
                    counters = state.tensors["coherence"].reshape(self.coherence.shape)
                    copy_mapped(counters, self.coherence)
                if has_pools and isinstance(self.starts, Practice):
                    self.starts.restore(self.network.game, state.tensors)
                    restore_life_table(self.curriculum.life[0], state.tensors["life"])

    def _update_rule(self, threads: int) -> UpdateRule:
        network, shares = self.network, self.lead.shares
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


def touched_table(shape: tuple[int, ...]) -> Any:
    """A table whose pages exist already. A page first read, then written, would fault twice."""
    table = zeros(shape, np.float32)
    table.fill(0)
    return table
