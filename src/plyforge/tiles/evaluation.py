"""Testing agents on fresh games, alone or side by side."""

import dataclasses
import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from plyforge.core.arrays import I64
from plyforge.core.errors import InputError
from plyforge.core.memory import require_memory
from plyforge.core.progress import Progress, ProgressCallback, ignore_progress
from plyforge.core.statistics import Interval, mean_interval, rate_interval
from plyforge.core.units import whole_number
from plyforge.core.workers import CHUNK_SECONDS, choose_seed, run_together, thread_count
from plyforge.tiles.agents import AgentLike, BuiltInAgent, Player, agent_name, make_agent
from plyforge.tiles.referee import play_refereed
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.scoreboard import (
    BYTES_PER_GAME,
    CANCELLED,
    FINISHED,
    Scoreboard,
    new_scoreboard,
)
from plyforge.tiles.spawners import RandomSpawner, SpawnerLike, make_spawner


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How an agent did. Intervals are 95% ones, and None for a single game."""

    agent: str
    seed: int
    games: int
    mean_score: float
    mean_score_ci95: Interval | None
    max_score: int
    mean_moves: float
    reach: dict[int, float]  # by tile: the share of games that made it or a larger one
    reach_ci95: dict[int, Interval]
    moves_per_second: float
    seconds: float  # without compiling and loading
    scores: I64 = field(repr=False)  # by game
    difference: float | None = None  # from `compare`: the mean gain over the first agent
    difference_ci95: Interval | None = None


def evaluate(
    game: GameLike,
    agent: AgentLike,
    games: int = 1000,
    *,
    against: SpawnerLike = "random",
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Evaluation:
    """Let an agent play fresh games. The same seed gives the same games on any number of threads.

    A user's own agent or spawner plays its games in order, on the calling thread.
    """
    game = as_game(game)
    games, seed, threads = whole_number("games", games, 1), choose_seed(seed), thread_count(threads)
    require_memory(2 * BYTES_PER_GAME * games, f"{games:,} games", "Play fewer.")
    name, player, spawner = agent_name(agent), make_agent(game, agent), make_spawner(game, against)
    scoreboard = new_scoreboard(games, seed)
    play: Callable[[Callable[[], None]], None]
    if isinstance(player, BuiltInAgent) and isinstance(spawner, RandomSpawner):
        jobs = [player._player(game) for _ in range(min(threads, games))]
        jobs[0](new_scoreboard(0, seed))  # compiles, off the clock
        play = functools.partial(_play_on_threads, jobs, scoreboard)
    else:
        play = functools.partial(play_refereed, game, player, spawner, scoreboard)
    began = reported = time.perf_counter()

    def report(every: float = CHUNK_SECONDS / 2) -> None:
        nonlocal reported
        if (now := time.perf_counter()) - reported >= every:
            reported, done = now, int(scoreboard.counts[FINISHED])
            progress(Progress("Playing", done / games, now - began, {"games": done}))

    play(report)
    seconds = time.perf_counter() - began
    report(every=0)
    return _summarise(game, name, scoreboard, seconds)


def compare(
    game: GameLike,
    agents: Sequence[AgentLike],
    games: int = 1000,
    *,
    against: SpawnerLike = "random",
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> list[Evaluation]:
    """Evaluate agents on the same seeds, each with its paired difference from the first."""
    if isinstance(agents, str) or len(agents) < 2:
        raise InputError("Give at least two agents to compare.")
    seed = choose_seed(seed)
    players = [make_agent(game, agent) for agent in agents]  # so that a bad one is refused at once
    results: list[Evaluation] = []
    for agent in agents:
        result = evaluate(
            game,
            players.pop(0),
            games,
            against=against,
            seed=seed,
            threads=threads,
            progress=lambda state: progress(
                dataclasses.replace(state, task=f"Agent {len(results) + 1} of {len(agents)}")
            ),
        )
        gains = result.scores - (results[0] if results else result).scores
        results.append(
            dataclasses.replace(
                result,
                agent=agent_name(agent),
                difference=float(gains.mean()),
                difference_ci95=mean_interval(gains),
            )
        )
    return results


def _play_on_threads(jobs: list[Player], scoreboard: Scoreboard, tick: Callable[[], None]) -> None:
    def cancel() -> None:
        scoreboard.counts[CANCELLED] = 1

    run_together([functools.partial(job, scoreboard) for job in jobs], tick, cancel)


def _summarise(game: Game, name: str, scoreboard: Scoreboard, seconds: float) -> Evaluation:
    scores, rules = scoreboard.scores, game.rules
    games, moves = len(scores), int(scoreboard.moves.sum())
    by_top_rank = np.bincount(scoreboard.top_ranks, minlength=rules.rank(rules.goal) + 1)
    at_least = by_top_rank[::-1].cumsum()[::-1].tolist()
    reached = dict(zip(rules.faces, at_least[1:], strict=False))
    return Evaluation(
        agent=name,
        seed=scoreboard.seed,
        games=games,
        mean_score=float(scores.mean()),
        mean_score_ci95=mean_interval(scores),
        max_score=int(scores.max()),
        mean_moves=moves / games,
        reach={face: count / games for face, count in reached.items()},
        reach_ci95={face: rate_interval(count, games) for face, count in reached.items()},
        moves_per_second=moves / seconds,
        seconds=seconds,
        scores=scores,
    )
