"""`train heuristic`: CMA-ES (Hansen and Ostermeier, 2001) over the heuristic's weights."""

import json
import math
import time as clock
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from plyforge.core import runs
from plyforge.core.arrays import F64
from plyforge.core.errors import InputError, ModelError
from plyforge.core.modelfile import Contents, parsing
from plyforge.core.notices import notify
from plyforge.core.progress import Progress, ProgressCallback, ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.core.units import one_of, whole_number
from plyforge.core.workers import choose_seed, thread_count
from plyforge.tiles.agents.searching import Expectimax, Minimax
from plyforge.tiles.batches import play_batch
from plyforge.tiles.formats.metadata import game_flags, resumed_game
from plyforge.tiles.referee import derived_seed
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.scoreboard import CANCELLED, new_scoreboard
from plyforge.tiles.search.heuristic import KIND, Heuristic, heuristic_contents, stored_heuristic
from plyforge.tiles.spawners import RandomSpawner

# CMA-ES works on the logarithms of the weights, each a multiple of this rough first guess and in
# steps of its own size. The exponents take small steps, since each one rescales a whole term.
_START = {
    "empty": (300.0, 1.0),
    "merges": (300.0, 1.0),
    "smoothness": (30.0, 1.0),
    "monotonicity": (30.0, 1.0),
    "clutter": (10.0, 1.0),
    "corner": (30.0, 1.0),
    "top_rank": (30.0, 1.0),
    "loss": (1e5, 1.0),
    "monotonicity_power": (3.0, 0.15),
    "clutter_power": (3.0, 0.15),
}
_FURTHEST = 6.0  # steps from the start, which keeps the exponents below 8
_FIRST_STEP = 0.8
_POPULATION = 16
_FEW_GENERATIONS = 5
_DEPTH, _TRIALS = 2, 12
_SEARCHES = {"expectimax": Expectimax, "minimax": Minimax}


class _Settings(NamedTuple):
    search: str
    depth: int
    trials: int
    seed: int


def train_heuristic(
    game: GameLike,
    *,
    out: PathLike | None = None,
    time: float | str | None = None,
    games: int | None = None,
    search: str | None = None,
    depth: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> TrainingResult:
    """Tune the heuristic's weights for `search`: "expectimax" (the default) or "minimax".

    Each of a generation's candidates plays the same `trials` games (12) at `depth` (2). The model
    is the centre of the search distribution, which no lucky game can move far.
    The other arguments are those of `train_td`.
    """
    budget, threads = runs.Budget.parse(time, games), thread_count(threads)
    given = {"search": search, "depth": depth, "trials": trials, "seed": seed}
    if resume:
        run, model = runs.resumed_run(out, KIND, budget, force)
        played = resumed_game(game, run, stored_heuristic(run.files.model, model).game)
        with parsing(run.files.model):
            settings = _checked(**json.loads(model.metadata["settings"]))
        for name, value in given.items():
            if value not in (None, getattr(settings, name)):
                raise InputError(
                    f"This run has --{name} {getattr(settings, name)}, which cannot change."
                )
        if (state := runs.resume_state(run)) is None:
            raise ModelError(f"{run.files.state} is missing, and this run cannot go on without it.")
        trainer = _Trainer(played, settings, threads)
        with parsing(run.files.state):
            trainer.replay(state.tensors["history"], state.tensors["unfinished"])
        del model, state  # Windows cannot replace a file while it is mapped
    else:
        played, settings, budget = as_game(game), _checked(**given), budget or runs.DEFAULT_BUDGET
        run = runs.new_run(out, f"heuristic-{played.name}", budget, force)
        flags = " ".join(f"--{name} {value}" for name, value in settings._asdict().items())
        run.command = f"plyforge train heuristic {game_flags(played)} {budget} {flags}"
        trainer = _Trainer(played, settings, threads)
    result = runs.train(trainer, run, progress)
    if len(trainer.history) < _FEW_GENERATIONS:
        notify(
            f"Only {len(trainer.history)} generations of {_POPULATION * settings.trials} games "
            "ended, so the weights are still near the first guess. Train longer, with --resume."
        )
    return result


def _checked(search: Any, depth: Any, trials: Any, seed: Any) -> _Settings:
    search = one_of("search", search or "expectimax", _SEARCHES)
    depth = whole_number("depth", _DEPTH if depth is None else depth, 1, 7)
    trials = whole_number("trials", _TRIALS if trials is None else trials, 1, 100_000)
    return _Settings(search, depth, trials, choose_seed(seed))


class _Trainer:
    def __init__(self, game: Game, settings: _Settings, threads: int) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import cma  # here, since it loads SciPy and matplotlib

        self.game, self.settings, self.threads = game, settings, threads
        normal = np.random.default_rng(settings.seed).standard_normal
        options = {"popsize": _POPULATION, "randn": lambda *shape: normal(shape), "seed": math.nan}
        self.strategy = cma.CMAEvolutionStrategy(
            np.zeros(len(_START)), _FIRST_STEP, {**options, "verbose": -9, "verb_log": 0}
        )
        self.candidates = self.strategy.ask()
        self.fitnesses: list[float] = []  # of this generation's candidates so far
        self.history: list[F64] = []  # [generation][candidate]: its point, then its fitness
        self.scores: list[int] = []
        self.wins = 0
        self._play(self.strategy.mean, 1, lambda: True)  # compiles, off the clock

    def replay(self, history: F64, unfinished: F64) -> None:
        """Rebuild the strategy from its past generations, so that no pickle need be stored."""
        for generation in history.reshape(-1, _POPULATION, len(_START) + 1):
            self._tell(list(np.array(generation[:, :-1])), generation[:, -1].tolist())
        self.fitnesses = unfinished.tolist()[: _POPULATION - 1]

    def advance(self, run: runs.Run) -> None:
        """Let one candidate play its games."""
        trials = min(self.settings.trials, (run.budget.games or math.inf) - run.games)
        deadline = clock.perf_counter() + run.seconds_left
        scores, moves, top_ranks = self._play(
            self.candidates[len(self.fitnesses)],
            int(trials),
            lambda: run.interrupted.is_set() or clock.perf_counter() >= deadline,
        )
        run.games += len(scores)
        run.moves += int(moves.sum())
        if len(scores) == self.settings.trials:
            self.scores += scores.tolist()
            self.wins += int((top_ranks >= self.game.rules.rank(self.game.rules.goal)).sum())
            # Scores spread in proportion to their mean, so their logarithms are the steadier.
            self.fitnesses.append(-float(np.log1p(scores).mean()))
            if len(self.fitnesses) == _POPULATION:
                self._tell(self.candidates, self.fitnesses)

    def take_metrics(self) -> Mapping[str, float | None]:
        scores, wins, self.scores, self.wins = self.scores, self.wins, [], 0
        return {
            "generation": len(self.history),
            "mean_score": round(sum(scores) / len(scores), 1) if scores else None,
            "goal_rate": round(wins / len(scores), 4) if scores else None,
            "step_size": round(float(self.strategy.sigma), 4),
        }

    def checkpoint(self) -> tuple[Contents, Contents]:
        metadata = {
            **heuristic_contents(self._heuristic(self.strategy.mean)).metadata,
            "search": self.settings.search,
            "depth": str(self.settings.depth),
            "settings": json.dumps(self.settings._asdict()),
        }
        tensors = {"history": np.array(self.history), "unfinished": np.array(self.fitnesses)}
        return Contents(metadata, {}), Contents({}, tensors)

    def _tell(self, candidates: list[F64], fitnesses: list[float]) -> None:
        self.history.append(np.column_stack([candidates, fitnesses]))
        self.strategy.tell(candidates, fitnesses)
        self.candidates, self.fitnesses = self.strategy.ask(), []

    def _heuristic(self, point: F64) -> Heuristic:
        steps = np.clip(point, -_FURTHEST, _FURTHEST).tolist()
        weights = {
            name: float(f"{start * math.exp(size * step):.5g}")
            for (name, (start, size)), step in zip(_START.items(), steps, strict=True)
        }
        return Heuristic(self.game, weights)

    def _play(self, point: F64, games: int, must_stop: Callable[[], bool]) -> tuple[Any, Any, Any]:
        """The scores, moves and top ranks of the games that ended before it had to stop."""
        kind = _SEARCHES[self.settings.search]
        agent = kind(self.game, depth=self.settings.depth, model=self._heuristic(point))
        seed = derived_seed(self.settings.seed, len(self.history))
        scoreboard = new_scoreboard(games, seed)

        def watch(_: Progress) -> None:
            scoreboard.counts[CANCELLED] = must_stop()

        play_batch(self.game, agent, RandomSpawner(), scoreboard, self.threads, watch)
        ended = scoreboard.top_ranks > 0
        return scoreboard.scores[ended], scoreboard.moves[ended], scoreboard.top_ranks[ended]
