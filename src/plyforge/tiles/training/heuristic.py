"""`train heuristic`: CMA-ES (Hansen and Ostermeier, 2001) over the heuristic's weights."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge.core import runs, training
from plyforge.core.arrays import F64
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.known import require_same, terms_again
from plyforge.core.modelfile import Contents, parsing
from plyforge.core.notices import notify
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool
from plyforge.core.progress import ignore_progress
from plyforge.core.results import TrainingResult
from plyforge.core.textio import PathLike
from plyforge.settings.heuristic import OPTIONS, Settings
from plyforge.tiles.agents.searching import Expectimax, Minimax
from plyforge.tiles.batches import BatchTask, batch_task, fill_scoreboards
from plyforge.tiles.formats.metadata import game_flags, run_game
from plyforge.tiles.heuristic.model import Heuristic
from plyforge.tiles.heuristic.space import WeightSpace
from plyforge.tiles.referee import derived_seed
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.scoreboard import FINISHED, Scoreboard, new_scoreboard
from plyforge.tiles.spawners import RandomSpawner

_FIRST_STEP = 0.8
_LARGEST_STORED = 1e30  # no search drifts this far, and CMA-ES can still square it
_POPULATION = 16
_FEW_GENERATIONS = 5
_GAMES_PER_WORKER = 6  # at a time, since games differ in length
_SEARCHES = {"expectimax": Expectimax, "minimax": Minimax}


@OPTIONS.keywords
@takes_progress
def train_heuristic(
    game: GameLike,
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
    """Tune the heuristic's weights for `search`: "expectimax" (the default) or "minimax".

    `terms` are those to tune: built-in ones by name, and functions of your own.
    Each of a generation's candidates plays the same `trials` games at `depth`. The model is the
    centre of the search distribution, which no lucky game can move far.
    `ray` is as for `evaluate`, and the other arguments are those of `train_td`.
    """
    given, budget = OPTIONS.checked(options), runs.Budget.parse(time, games)
    run = runs.open_run(
        OPTIONS, Heuristic.kind, f"heuristic-{as_game(game).name}", out, budget, resume, force
    )
    game = run_game(game, run)
    settings = runs.settle(run, OPTIONS, given, game_flags(game))
    space = WeightSpace(game, terms_again(settings.terms, options.get("terms")))
    if run.resumed is not None:
        require_same(Heuristic.read(run.files.model, run.resumed).own_terms, options.get("terms"))
    with open_pool(threads, ray, max_workers=_POPULATION * settings.trials) as pool:
        trainer = _Trainer(game, settings, space, pool)
        if resume:
            trainer.restore(run)
        # Candidates differ widely, so a row takes in as many as a generation has.
        row_games = max(_POPULATION * settings.trials, training.ROW_GAMES)
        result = training.train(trainer, run, progress, row_games)
    if len(trainer.history) < _FEW_GENERATIONS:
        notify(
            f"Only {len(trainer.history)} generation(s) of {_POPULATION * settings.trials} games "
            "ended, so the weights are still near the first guess. Train longer, with --resume."
        )
    return result


class _Trainer:
    def __init__(self, game: Game, settings: Settings, space: WeightSpace, pool: Pool) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import cma  # here, since it loads SciPy and matplotlib

        self.game, self.settings, self.space, self.pool = game, settings, space, pool
        normal = np.random.default_rng(settings.seed).standard_normal
        options = {"popsize": _POPULATION, "randn": lambda *shape: normal(shape), "seed": math.nan}
        self.strategy = cma.CMAEvolutionStrategy(
            np.zeros(self.space.size), _FIRST_STEP, {**options, "verbose": -9, "verb_log": 0}
        )
        self.candidates = self.strategy.ask()
        self.fitnesses: list[float] = []  # of this generation's candidates so far
        self.history: list[F64] = []  # [generation][candidate]: its point, then its fitness
        self.scores: list[int] = []
        self.wins = 0
        pool.prepare(self._task([self.strategy.mean], new_scoreboard(0, 0)))  # off the clock

    def restore(self, run: runs.Run) -> None:
        """Rebuild the strategy from its past generations, so that no pickle need be stored."""
        tensors = runs.required_state(run).tensors
        with parsing(run.files.state):
            if not all(np.all(abs(tensor) < _LARGEST_STORED) for tensor in tensors.values()):
                raise ValueError("a candidate or its fitness is out of range")
            for generation in tensors["history"].reshape(-1, _POPULATION, self.space.size + 1):
                self._tell(list(np.array(generation[:, :-1])), generation[:, -1].tolist())
            self.fitnesses = tensors["unfinished"].tolist()[: _POPULATION - 1]

    def advance(self, run: runs.Run) -> None:
        """Let as many candidates play their games as will keep the workers busy."""
        trials, seed = self.settings.trials, derived_seed(self.settings.seed, len(self.history))
        wanted = math.ceil(_GAMES_PER_WORKER * self.pool.size / trials)
        points = self.candidates[len(self.fitnesses) :][:wanted]
        games = min(len(points) * trials, (run.budget.games or 2**62) - run.games)
        scoreboards = [
            new_scoreboard(min(trials, games - first), seed) for first in range(0, games, trials)
        ]
        task = self._task(points[: len(scoreboards)], scoreboards[0])
        try:
            fill_scoreboards(scoreboards, self.pool, task, self.pool.size, run.tick)
        finally:
            self._count(run, scoreboards)

    def _count(self, run: runs.Run, scoreboards: list[Scoreboard]) -> None:
        """A candidate is rated only on all of its games, and after those before it."""
        for scoreboard in scoreboards:
            run.games += int(scoreboard.counts[FINISHED])
            run.moves += int(scoreboard.moves.sum())
            if scoreboard.counts[FINISHED] < self.settings.trials:
                return
            self.scores += scoreboard.scores.tolist()
            goal = self.game.rules.rank(self.game.rules.goal)
            self.wins += int((scoreboard.top_ranks >= goal).sum())
            # Scores spread in proportion to their mean, so their logarithms are the steadier.
            self.fitnesses.append(-float(np.log1p(scoreboard.scores).mean()))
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
            **self.space.heuristic(self.strategy.mean).contents().metadata,
            "search": self.settings.search,
            "depth": str(self.settings.depth),
        }
        tensors = {"history": np.array(self.history), "unfinished": np.array(self.fitnesses)}
        return Contents(metadata, {}), Contents({}, tensors)

    def _tell(self, candidates: list[F64], fitnesses: list[float]) -> None:
        self.history.append(np.column_stack([candidates, fitnesses]))
        self.strategy.tell(candidates, fitnesses)
        self.candidates, self.fitnesses = self.strategy.ask(), []

    def _task(self, points: list[F64], like: Scoreboard) -> BatchTask:
        kind, depth = _SEARCHES[self.settings.search], self.settings.depth
        agents = [
            kind(self.game, depth=depth, model=self.space.heuristic(point)) for point in points
        ]
        return batch_task(self.game, agents, RandomSpawner(), like)
