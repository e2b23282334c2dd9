"""Testing agents on fresh games, alone or side by side."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from plyforge.core.arrays import I64
from plyforge.core.errors import InputError
from plyforge.core.memory import require_memory
from plyforge.core.notices import notify
from plyforge.core.progress import ProgressCallback, ignore_progress, renamed
from plyforge.core.statistics import Interval, mean_interval, rate_interval
from plyforge.core.storage import prepare_output, refuse_to_overwrite
from plyforge.core.textio import PathLike
from plyforge.core.units import whole_number
from plyforge.core.workers import choose_seed, thread_count
from plyforge.tiles.agents.names import AgentLike, agent_name, make_agent
from plyforge.tiles.batches import play_batch, prepare
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.records.files import format_for
from plyforge.tiles.records.recorder import Recorder, save_games
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.scoreboard import (
    BYTES_PER_GAME,
    Scoreboard,
    new_scoreboard,
)
from plyforge.tiles.spawners import SpawnerLike, make_spawner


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
    agent: AgentLike = "best",
    games: int = 1000,
    *,
    against: SpawnerLike = "random",
    until: int | None = None,
    save: PathLike | None = None,
    force: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Evaluation:
    """Let an agent play fresh games. The same seed gives the same games on any number of threads.

    A game ends early on making the tile `until`. A user's own agent or spawner plays its games in
    order, on the calling thread. `save` writes the games as the course framework does: as text
    if the name ends in .txt, and else in binary. After a Ctrl-C it holds the finished ones.
    """
    game = as_game(game)
    games, seed, threads = whole_number("games", games, 1), choose_seed(seed), thread_count(threads)
    require_memory(2 * BYTES_PER_GAME * games, f"{games:,} games", "Play fewer.")
    stop_rank = RANKS if until is None else game.rules.rank(whole_number("until", until, 1))
    name, player, spawner = agent_name(agent), make_agent(game, agent), make_spawner(game, against)
    if getattr(player, "_can_get_stuck", False):
        unfinished = "" if save is None else " `judge` will call such games unfinished."
        notify(f"An unmasked network's game ends if it keeps choosing illegal moves.{unfinished}")
    scoreboard = new_scoreboard(games, seed, stop_rank=stop_rank)
    if save is None:
        seconds = play_batch(game, player, spawner, scoreboard, threads, progress)
    else:
        path = Path(save)
        format_for(path)
        refuse_to_overwrite(path, force)
        prepare_output(path)
        prepare(player, threads, progress)
        names = name, against if isinstance(against, str) else type(against).__name__
        recorder = Recorder(game, player, spawner, names, seed, min(threads, games), stop_rank)
        seconds = save_games(recorder, scoreboard, path, progress)
    return _summarise(game, name, scoreboard, seconds)


def compare(
    game: GameLike,
    agents: Sequence[AgentLike],
    games: int = 1000,
    *,
    against: SpawnerLike = "random",
    until: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> list[Evaluation]:
    """Evaluate agents on the same seeds, each with its paired difference from the first."""
    if isinstance(agents, str) or len(agents) < 2:
        raise InputError("Give at least two agents to compare.")
    seed = choose_seed(seed)
    spawner = make_spawner(game, against)
    players = [make_agent(game, agent) for agent in agents]  # so that a bad one is refused at once
    results: list[Evaluation] = []
    for agent in agents:
        result = evaluate(
            game,
            players.pop(0),
            games,
            against=spawner,
            until=until,
            seed=seed,
            threads=threads,
            progress=renamed(progress, f"Agent {len(results) + 1} of {len(agents)}"),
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
