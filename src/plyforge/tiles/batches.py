"""Playing a scoreboard's games by the fastest means that the two players allow."""

import functools
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, U8
from plyforge.core.memory import zeros
from plyforge.core.pools.chunks import Chunks
from plyforge.core.pools.pool import Pool, Task, Tick, Worker
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.tiles.agents.simple import BuiltInAgent, Player
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.ntuple.lanes import new_lanes
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.referee import play_refereed
from plyforge.tiles.rules import Game
from plyforge.tiles.scoreboard import CANCELLED, FINISHED, Scoreboard, new_scoreboard
from plyforge.tiles.search.games import play_searches
from plyforge.tiles.search.state import Side
from plyforge.tiles.spawners import Evil, RandomSpawner
from plyforge.tiles.tables import mechanics


def play_batch(
    game: Game,
    agent: Agent,
    spawner: Spawner,
    scoreboard: Scoreboard,
    pool: Pool,
    progress: ProgressCallback,
) -> float:
    """Return the seconds that the games took, without compiling and loading."""
    prepare_agent(agent, pool.local_threads, progress)
    task = batch_task(game, [agent], spawner, scoreboard)
    workers, began = pool.prepare(task), time.perf_counter()

    def report() -> None:
        progress(playing(int(scoreboard.counts[FINISHED]), len(scoreboard.scores), began))

    fill_scoreboards([scoreboard], pool, task, workers, report)
    seconds = time.perf_counter() - began
    report()
    return seconds


def playing(done: int, games: int, began: float) -> Progress:
    return Progress("Playing", done / games, time.perf_counter() - began, {"games": done})


class _Played(NamedTuple):
    scores: I64
    moves: I64
    top_ranks: U8
    seconds: float


# A job is an agent's place in the list, and the numbers of some of its games.
BatchTask = Task[tuple[int, range], _Played]


def batch_task(
    game: Game, agents: Sequence[Agent], spawner: Spawner, like: Scoreboard
) -> BatchTask:
    """Each agent is to play games with the seed, the start and the end that `like` has."""
    blank = new_scoreboard(0, like.seed, like.start, like.stop_rank)
    return functools.partial(_BatchWorker, game, agents, spawner, blank)


def fill_scoreboards(
    scoreboards: Sequence[Scoreboard], pool: Pool, task: BatchTask, workers: int, tick: Tick
) -> None:
    """Play the task's agents' games, a scoreboard for each."""
    chunks = [Chunks(len(scoreboard.scores), workers) for scoreboard in scoreboards]
    jobs = ((place, games) for place, own in enumerate(chunks) for games in own)
    for (place, games), played in pool.map(task, jobs, tick, in_order=False):
        scoreboard, rows = scoreboards[place], slice(games.start, games.stop)
        scoreboard.scores[rows], scoreboard.moves[rows], scoreboard.top_ranks[rows], _ = played
        scoreboard.counts[FINISHED] += len(games)
        chunks[place].add_timing(len(games), played.seconds)


class _BatchWorker(Worker[tuple[int, range], _Played]):
    def __init__(
        self, game: Game, agents: Sequence[Agent], spawner: Spawner, blank: Scoreboard
    ) -> None:
        self._game, self._agents, self._spawner = game, agents, spawner
        self._blank = blank._replace(counts=zeros(3, np.int64))
        self._players = [_player(game, agent, spawner, blank) for agent in agents]
        self.runs_inline = not all(self._players)
        if self._players[0]:
            self._players[0](self._blank)  # compiles

    def play(self, job: tuple[int, range], tick: Tick) -> _Played:
        (place, games), blank, began = job, self._blank, time.perf_counter()
        blank.counts[:CANCELLED] = 0
        own = new_scoreboard(len(games), blank.seed, blank.start, blank.stop_rank)
        own = own._replace(first=games.start, counts=blank.counts)
        if player := self._players[place]:
            player(own)
        else:
            play_refereed(self._game, self._agents[place], self._spawner, own, tick)
        return _Played(own.scores, own.moves, own.top_ranks, time.perf_counter() - began)

    def close(self) -> None:
        self._blank.counts[CANCELLED] = 1


def prepare_agent(agent: Agent, threads: int, progress: ProgressCallback) -> None:
    if isinstance(agent, BuiltInAgent):
        agent._prepare(threads, progress)


def is_built_in(player: object) -> bool:
    """False for a user's subclass too, which may have changed what the kernels would do."""
    return type(player).__module__.startswith("plyforge.tiles.")


def _player(game: Game, agent: Agent, spawner: Spawner, scoreboard: Scoreboard) -> Player | None:
    """One thread's compiled job, or None if the games need the referee."""
    ours = is_built_in(agent) and is_built_in(spawner)
    if not (ours and isinstance(agent, BuiltInAgent) and isinstance(spawner, RandomSpawner | Evil)):
        return None
    whole_games = scoreboard.stop_rank == RANKS and not scoreboard.start.any()
    if whole_games and isinstance(spawner, RandomSpawner) and (player := agent._player(game)):
        return player
    slider = agent._side(game)
    return slider and functools.partial(_play_sides, game, slider, spawner._side(game))


def _play_sides(game: Game, slider: Side, spawner: Side, scoreboard: Scoreboard) -> None:
    stop = scoreboard.counts[CANCELLED:]
    slider, spawner = (s._replace(space=s.space._replace(stop=stop)) for s in (slider, spawner))
    play_searches(mechanics(game), slider, spawner, scoreboard, new_lanes(1))
