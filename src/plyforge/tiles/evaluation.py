"""Testing agents on fresh games, alone or side by side."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from plyforge.core.arrays import I64
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import choose_seed, whole_number
from plyforge.core.errors import InputError, NotSaved
from plyforge.core.groups import members
from plyforge.core.memory import require_memory
from plyforge.core.pools.opening import open_pool
from plyforge.core.progress import ignore_progress, renamed
from plyforge.core.sheets import html_table
from plyforge.core.specs import shown_name, without_folders
from plyforge.core.statistics import Interval, difference_interval, mean_interval, rate_interval
from plyforge.core.storage import claimed
from plyforge.core.textio import PathLike
from plyforge.tiles.agents.names import AgentLike, make_agent
from plyforge.tiles.batches import batch_task, play_batch, prepare_agent
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.formations.loading import Tables, agent_with_tables
from plyforge.tiles.formats.actions import Label
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.records.saving import save_games
from plyforge.tiles.records.writing import JSONL, format_for, require_fit
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.scoreboard import (
    BYTES_PER_GAME,
    STUCK,
    Scoreboard,
    new_scoreboard,
)
from plyforge.tiles.spawners import SpawnerLike, make_spawner


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How an agent did. Intervals are 95% ones, and None for a single game.

    For a group of runs, the intervals are over the runs, and the scores and shares are their means.
    """

    agent: str
    seed: int
    games: int
    mean_score: float
    mean_score_ci95: Interval | None
    max_score: int
    mean_moves: float
    stuck: int  # games that ended because the agent kept choosing an illegal move
    reach: dict[int, float]  # by tile: the share of games that made it or a larger one
    reach_ci95: dict[int, Interval]
    moves_per_second: float
    seconds: float  # without compiling and loading
    scores: I64 = field(repr=False)  # by game
    difference: float | None = None  # from `compare`: the mean gain over the first agent
    difference_ci95: Interval | None = None
    run_scores: tuple[float, ...] | None = None  # of a group: each run's mean score

    def _repr_html_(self) -> str:
        return Comparison([self])._repr_html_()


class Comparison(list[Evaluation]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return html_table(self, ("agent", "games", "mean_score", "difference"))


@takes_progress
def evaluate(
    game: GameLike,
    agent: AgentLike = "best",
    games: int = 1000,
    *,
    against: SpawnerLike = "random",
    table: Tables = None,
    start: Board | str | None = None,
    until: int | None = None,
    save: PathLike | None = None,
    force: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: ProgressOption = ignore_progress,
) -> Evaluation:
    """Let an agent play fresh games. The same seed gives the same games on any number of threads.

    Each begins at the position `start`, if given, and scores from 0 there. The agent follows an
    endgame `table`, or several, where one applies.
    A game ends early on making the tile `until`. A user's own agent or spawner plays its games in
    order, on the calling thread. `save` writes the games, in the format that its name says:
    .jsonl, .txt or .bin. After a signal or an error, it holds the finished ones.
    With `ray`, a cluster's address or "local", each worker there plays with a copy of the agent.
    """
    test, path = _checked(game, games, start, until, seed), None if save is None else Path(save)
    if runs := members(agent):
        if save is not None:
            raise InputError(f"{agent} is a group. To save games, name one of its runs.")
        same: dict[str, Any] = {"against": against, "table": table, "start": test.start}
        same |= {"until": until, "seed": test.seed, "threads": threads, "ray": ray}
        played = [evaluate(test.game, run, games, progress=progress, **same) for run in runs]
        return _of_group(agent, played)
    name, player = shown_name(agent), agent_with_tables(test.game, agent, table)
    spawner = make_spawner(test.game, against)
    if path is not None:
        require_fit(test.game, format_for(path))
        if test.start and format_for(path) != JSONL:
            raise InputError("The course's formats cannot hold a start position.", "Use .jsonl.")
    claim = contextlib.nullcontext() if path is None else claimed(path, force)
    with claim, open_pool(threads, ray, max_workers=test.games) as pool:
        scoreboard = test.new_scoreboard()
        if path is None:
            seconds = play_batch(test.game, player, spawner, scoreboard, pool, progress)
        else:
            prepare_agent(player, pool.local_threads, progress)
            other = against if isinstance(against, str) else type(against).__name__
            names = without_folders(name), without_folders(other)
            label = Label(*names, names[1], seed=test.seed)
            task = batch_task(test.game, [player], spawner, scoreboard, label)
            seconds, failure = save_games(test.game, task, scoreboard, path, pool, progress)
            if failure is not None:
                raise NotSaved(failure, _summarise(test.game, name, scoreboard, seconds))
    return _summarise(test.game, name, scoreboard, seconds)


@takes_progress
def compare(
    game: GameLike,
    agents: Sequence[AgentLike],
    games: int = 1000,
    *,
    against: SpawnerLike = "random",
    start: Board | str | None = None,
    until: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: ProgressOption = ignore_progress,
) -> list[Evaluation]:
    """Evaluate agents on the same seeds, each with its paired difference from the first.

    Where either of the two is a group of runs, the difference is tested across the runs.
    """
    if isinstance(agents, str) or len(agents) < 2:
        raise InputError("Give at least two agents to compare.")
    test = _checked(game, games, start, until, seed)
    spawner = make_spawner(test.game, against)
    # All are made first, so that a bad one is refused at once; but of a group only the first run.
    groups = [members(agent) for agent in agents]
    players = [
        make_agent(test.game, group[0] if group else a)
        for a, group in zip(agents, groups, strict=True)
    ]
    results: list[Evaluation] = []
    with open_pool(threads, ray, max_workers=test.games) as pool:
        for number, (agent, group) in enumerate(zip(agents, groups, strict=True), 1):
            report, runs = renamed(progress, f"Agent {number} of {len(agents)}"), []
            own: list[AgentLike] = [players.pop(0), *group[1:]]
            for player in own:
                scoreboard, made = test.new_scoreboard(), make_agent(test.game, player)
                seconds = play_batch(test.game, made, spawner, scoreboard, pool, report)
                runs.append(_summarise(test.game, shown_name(agent), scoreboard, seconds))
            results.append(_of_group(agent, runs) if group else runs[0])
    return Comparison(_compared(each, results[0]) for each in results)


def _compared(result: Evaluation, first: Evaluation) -> Evaluation:
    if result is first or not (result.run_scores or first.run_scores):
        interval = mean_interval(result.scores - first.scores)
    else:
        interval = difference_interval(*(e.run_scores or [e.mean_score] for e in (result, first)))
    difference = float((result.scores - first.scores).mean())
    return dataclasses.replace(result, difference=difference, difference_ci95=interval)


def _of_group(name: AgentLike, runs: list[Evaluation]) -> Evaluation:
    if len(runs) == 1:
        return dataclasses.replace(runs[0], agent=shown_name(name))
    tiles = max((run.reach for run in runs), key=len)
    shares = {tile: [run.reach.get(tile, 0) for run in runs] for tile in tiles}
    means, seconds = tuple(run.mean_score for run in runs), sum(run.seconds for run in runs)
    return Evaluation(
        agent=shown_name(name),
        seed=runs[0].seed,
        games=runs[0].games,
        mean_score=fmean(means),
        mean_score_ci95=mean_interval(means),
        max_score=max(run.max_score for run in runs),
        mean_moves=fmean(run.mean_moves for run in runs),
        stuck=round(fmean(run.stuck for run in runs)),
        reach={tile: fmean(own) for tile, own in shares.items()},
        reach_ci95={tile: _share_interval(own, runs[0].games) for tile, own in shares.items()},
        moves_per_second=sum(run.moves_per_second * run.seconds for run in runs) / seconds,
        seconds=seconds,
        scores=np.mean([run.scores for run in runs], axis=0),
        run_scores=means,
    )


def _share_interval(shares: list[float], games: int) -> Interval:
    """Over the runs; but runs that happen to agree prove no more than their games do."""
    over_games = rate_interval(round(sum(shares) * games), len(shares) * games)
    low, high = mean_interval(shares) or over_games
    return max(min(low, over_games[0]), 0), min(max(high, over_games[1]), 1)


class _Test(NamedTuple):
    game: Game
    games: int
    seed: int
    stop_rank: int
    start: Board | None

    def new_scoreboard(self) -> Scoreboard:
        if self.start is None:
            return new_scoreboard(self.games, self.seed, stop_rank=self.stop_rank)
        return new_scoreboard(self.games, self.seed, to_bytes(self.start), self.stop_rank, spawns=0)


def _checked(
    game: GameLike, games: int, start: Board | str | None, until: int | None, seed: int | None
) -> _Test:
    """A game that is given by name takes its size from the start."""
    played, games = as_game(game), whole_number("games", games, 1)
    require_memory(2 * BYTES_PER_GAME * games, f"{games:,} games", "Play fewer.")
    stop_rank = RANKS if until is None else played.rules.rank(whole_number("until", until, 1))
    if start is None:
        return _Test(played, games, choose_seed(seed), stop_rank, None)
    board = Board(game, start.rows) if isinstance(start, Board) else Board.parse(game, str(start))
    if board.is_over:
        raise InputError("No slide changes the start position, so there is no game to play.")
    if max(board.ranks) >= stop_rank:
        raise InputError(f"The start position has already reached {until}. Give a larger tile.")
    return _Test(board.game, games, choose_seed(seed), stop_rank, board)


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
        stuck=int(scoreboard.counts[STUCK]),
        reach={face: count / games for face, count in reached.items()},
        reach_ci95={face: rate_interval(count, games) for face, count in reached.items()},
        moves_per_second=moves / seconds,
        seconds=seconds,
        scores=scores,
    )
