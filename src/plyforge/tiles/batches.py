"""Playing a scoreboard's games on a pool: compiled if both players allow it, or by the referee."""

import functools
import itertools
import math
import threading
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plyforge.core.memory import zeros
from plyforge.core.pools.chunks import Chunks
from plyforge.core.pools.pool import Pool, Task, Tick, Worker
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.tiles.agent import built_in
from plyforge.tiles.formats.actions import BATCH_ACTIONS, MOST_ACTIONS, Batch, Label, new_entries
from plyforge.tiles.playing import Tape, play_games
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.referee import play_refereed
from plyforge.tiles.rules import Game
from plyforge.tiles.scoreboard import FINISHED, Scoreboard
from plyforge.tiles.spawners import built_in_spawner
from plyforge.tiles.tables import mechanics

_GRACE_SECONDS = 1.0  # a job takes about a fifth of that, unless it is one slow game


class Played(NamedTuple):
    scoreboard: Scoreboard
    batches: list[Batch]  # the games' actions, if they were recorded
    seconds: float


# A job is an agent's place in the list, and the numbers of some of its games.
BatchTask = Task[tuple[int, range], Played]


def batch_task(
    game: Game,
    agents: Sequence[Agent],
    spawner: Spawner,
    like: Scoreboard,
    label: Label | None = None,
) -> BatchTask:
    """Each agent is to play games with the seed, the start and the end that `like` has. With a
    `label`, the games are recorded under its names."""
    return functools.partial(_BatchWorker, game, agents, spawner, like.part(range(0)), label)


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
        check_players(agent, spawner)  # without waiting for a long game to end
        progress(playing(int(scoreboard.counts[FINISHED]), len(scoreboard.scores), began))

    ours = built_in(agent)
    fill_scoreboards([scoreboard], pool, task, workers, report, ours.games_at_once if ours else 1)
    seconds = time.perf_counter() - began
    report()
    return seconds


def fill_scoreboards(
    scoreboards: Sequence[Scoreboard],
    pool: Pool,
    task: BatchTask,
    workers: int,
    tick: Tick,
    least: int = 1,
) -> None:
    """Play the task's agents' games, a scoreboard for each."""
    chunks = [Chunks(len(scoreboard.scores), workers, least) for scoreboard in scoreboards]
    jobs = ((place, games) for place, own in enumerate(chunks) for games in own)
    for (place, games), played in pool.map(task, jobs, tick, in_order=False):
        scoreboards[place].add(played.scoreboard)
        chunks[place].add_timing(len(games), played.seconds)


def play_in_order(
    games: range, pool: Pool, task: BatchTask, tick: Tick, interrupted: threading.Event
) -> Iterator[Played]:
    """The games of a task's only agent. `seconds` is each job's share of the pool's time.

    Once `interrupted` is set, the jobs in hand get a moment to end, and then it raises.
    """
    workers, deadline = pool.prepare(task), math.inf
    chunks = Chunks(len(games), workers)
    wanted = itertools.takewhile(lambda _: not interrupted.is_set(), chunks)
    jobs = ((0, games[chunk.start : chunk.stop]) for chunk in wanted)

    def watch() -> None:
        nonlocal deadline
        tick()
        if interrupted.is_set():
            deadline = min(deadline, time.perf_counter() + _GRACE_SECONDS)
            if time.perf_counter() > deadline:
                raise KeyboardInterrupt

    for (_, numbers), played in pool.map(task, jobs, watch):
        if not pool.runs_inline():  # or else a game at a time, so that a stop loses none
            chunks.add_timing(len(numbers), played.seconds)
        yield played._replace(seconds=played.seconds / workers)
    if interrupted.is_set():
        raise KeyboardInterrupt


def playing(done: int, games: int, began: float) -> Progress:
    return Progress("Playing", done / games, time.perf_counter() - began, {"games": done})


def check_players(agent: Agent, spawner: Spawner) -> None:
    for ours in (built_in(agent), built_in_spawner(spawner)):
        if ours is not None:
            ours.check()


def prepare_agent(agent: Agent, threads: int, progress: ProgressCallback) -> None:
    if ours := built_in(agent):
        ours.prepare(threads, progress)


class _BatchWorker(Worker[tuple[int, range], Played]):
    def __init__(
        self,
        game: Game,
        agents: Sequence[Agent],
        spawner: Spawner,
        like: Scoreboard,
        label: Label | None,
    ) -> None:
        self._game, self._agents, self._spawner = game, agents, spawner
        self._like, self._label, self._stop = like, label, zeros(1, np.int64)
        # Only the part that is used takes memory.
        self._actions = np.empty(BATCH_ACTIONS + MOST_ACTIONS if label else 0, np.int16)
        placer = built_in_spawner(spawner)
        self._spawn_policy = placer.compile(game, self._stop) if placer else None
        self._compiled = [
            ours.compile(game, like.start, self._stop) if placer and ours else None
            for ours in map(built_in, agents)
        ]
        self.runs_inline = not all(self._compiled)
        self._play_a_tape(0, like, lambda: None)  # compiles

    def play(self, job: tuple[int, range], tick: Tick) -> Played:
        (place, games), began = job, time.perf_counter()
        scoreboard, batches = self._like.part(games), []
        while (done := int(scoreboard.counts[FINISHED])) < len(games) and not self._stop[0]:
            tape = self._play_a_tape(place, scoreboard, tick)
            if self._label:
                rows = slice(done, scoreboard.counts[FINISHED])
                batches.append(_recorded(tape, scoreboard, rows, self._label))
        return Played(scoreboard, batches, time.perf_counter() - began)

    def close(self) -> None:
        self._stop[0] = 1

    def _play_a_tape(self, place: int, scoreboard: Scoreboard, tick: Tick) -> Tape:
        times = np.zeros((len(scoreboard.scores) if self._label else 0, 2))
        tape = Tape(self._actions, zeros(1, np.int64), times)
        if (compiled := self._compiled[place]) and self._spawn_policy is not None:
            players = compiled.policy, self._spawn_policy
            episodes = compiled.episodes[:1] if self._label else compiled.episodes
            play_games(mechanics(self._game), *players, scoreboard, episodes, tape, self._stop)
            check_players(self._agents[place], self._spawner)
        else:
            play_refereed(self._game, self._agents[place], self._spawner, scoreboard, tape, tick)
        return tape


def _recorded(tape: Tape, scoreboard: Scoreboard, rows: slice, label: Label) -> Batch:
    set_up = np.count_nonzero(scoreboard.start)
    lengths, times = (
        set_up + scoreboard.spawns + 2 * scoreboard.moves[rows],
        1000 * tape.times[rows],
    )
    ends, epoch = lengths.cumsum(), 1000 * (time.time() - time.perf_counter())
    entries = new_entries((ends - lengths).tolist(), ends.tolist(), (epoch + times).tolist())
    entries["milliseconds"], entries["legal"] = times[:, 1] - times[:, 0], lengths
    entries["set_up"] = set_up
    entries["number"] = range(scoreboard.first + rows.start, scoreboard.first + rows.stop)
    entries["score"], entries["top_rank"] = scoreboard.scores[rows], scoreboard.top_ranks[rows]
    return Batch(tape.actions[: tape.used[0]].copy(), entries, [label])
