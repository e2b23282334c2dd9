"""Playing games and keeping their actions, by the fastest means that the two players allow."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from plyforge.core.memory import zeros
from plyforge.core.pools.pool import throttled
from plyforge.core.progress import ProgressCallback
from plyforge.core.threads import run_together
from plyforge.tiles.agents.evolved import EvolvedAgent
from plyforge.tiles.agents.simple import BuiltInAgent, GreedyAgent, NetworkAgent, RandomAgent
from plyforge.tiles.batches import is_built_in, playing
from plyforge.tiles.board import Board
from plyforge.tiles.formats.actions import (
    BATCH_ACTIONS,
    CELL_BITS,
    ENTRY,
    MOST_ACTIONS,
    Batch,
    Label,
    new_entries,
)
from plyforge.tiles.formats.metadata import require_models_game
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.ntuple.lanes import new_lanes
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.records.faults import check
from plyforge.tiles.records.record import require_recordable
from plyforge.tiles.records.tape import Round, Slider, play_onto_tape
from plyforge.tiles.referee import play_game
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.scoreboard import CANCELLED, FINISHED
from plyforge.tiles.search.state import Side
from plyforge.tiles.spawners import Evil, RandomSpawner
from plyforge.tiles.tables import mechanics

_GAMES_IN_A_ROUND = 8192


class Recorder:
    """Game i is the game that `evaluate` plays as its game i. With `alpha`, a network learns as it
    plays, which takes one thread and a built-in spawner. `plays_on` is as in `Slider`."""

    def __init__(
        self,
        game: Game,
        agent: Agent,
        spawner: Spawner,
        names: tuple[str, str],
        seed: int,
        threads: int,
        stop_rank: int = RANKS,
        alpha: float = 0.0,
        plays_on: bool = False,
    ) -> None:
        require_recordable(game)
        self.game, self._agent, self._spawner = game, agent, spawner
        self._seed, self._stop_rank, self._labels = seed, stop_rank, [Label(*names, names[1])]
        self._counts = zeros(3, np.int64)
        self._slider = Slider(isinstance(agent, GreedyAgent), plays_on, float(alpha))
        self._seats = [self._seat() for _ in range(1 if alpha else threads)]
        self.seconds = 0.0  # of play
        self.finished, self._is_stopped = 0, False
        self.is_compiled = self._seats[0] is not None
        if self._seats[0]:
            self._seats[0][0](self._round(0, 0), new_lanes(), self._seats[0][1], 0)  # compiles

    def play(self, first: int, count: int, tick: Callable[[], None]) -> Iterator[Batch]:
        """Games in order, counted from 0. After a Ctrl-C, those already finished still come."""
        end = first + count
        while first < end and not self._is_stopped:
            play = self._compiled if self.is_compiled else self._refereed
            for batch in play(first, min(end - first, _GAMES_IN_A_ROUND), tick):
                first += len(batch.entries)
                yield batch

    def ticker(self, games: int, progress: ProgressCallback) -> Callable[[], None]:
        """A `tick` that reports now and then, on the way to this many games."""
        began = time.perf_counter()
        return throttled(lambda: progress(playing(self.finished, games, began)))

    def stop(self) -> None:
        """From any thread: end its compiled games, for good."""
        self._is_stopped, self._counts[CANCELLED] = True, 1

    def _compiled(self, first: int, count: int, tick: Callable[[], None]) -> Iterator[Batch]:
        games, seats = self._round(first, count), [seat for seat in self._seats if seat][:count]
        jobs = [
            functools.partial(play, games, new_lanes(), tape, thread)
            for thread, (play, tape) in enumerate(seats)
        ]
        began, before = time.perf_counter(), self.finished

        def report() -> None:
            self.finished = before + int(self._counts[FINISHED])
            tick()

        def collected() -> Batch:
            self.seconds += time.perf_counter() - began
            entries = games.entries[: np.append(games.entries["legal"] > 0, False).argmin()].copy()
            used = np.zeros(len(seats), np.int64)
            np.maximum.at(used, entries["label"], entries["end"])
            for edge in ("start", "end"):
                entries[edge] += (used.cumsum() - used)[entries["label"]]
            entries["label"] = 0
            tapes = [tape[:length] for (_, tape), length in zip(seats, used, strict=True)]
            return Batch(np.concatenate(tapes), entries, self._labels)

        try:
            run_together(jobs, report, cancel=self.stop)
        except KeyboardInterrupt:
            yield collected()
            raise
        yield collected()
        report()

    def _refereed(self, first: int, count: int, tick: Callable[[], None]) -> Iterator[Batch]:
        actions: list[int] = []

        def note(move: Move | None, before: Board, after: Board) -> None:
            cell = next(cell for cell in before.empty_cells() if after.ranks[cell])
            actions.extend([move] if move else [])
            actions.append(after.ranks[cell] << CELL_BITS | cell)
            tick()

        for number in range(first, first + count):
            actions.clear()
            began, clock = time.time(), time.perf_counter()
            players = self._agent, self._spawner
            play_game(Board(self.game), *players, self._seed, number, self._stop_rank, note)
            seconds = time.perf_counter() - clock
            entries = new_entries([0], [len(actions)], [1000 * began, 1000 * (began + seconds)])
            entries["milliseconds"] = 1000 * seconds
            batch = Batch(np.array(actions, np.int16), entries, self._labels)
            check(self.game, batch)
            self.seconds, self.finished = self.seconds + seconds, self.finished + 1
            yield batch

    def _round(self, first: int, count: int) -> Round:
        self._counts[:CANCELLED] = 0
        epoch, entries = time.time() - time.perf_counter(), np.zeros(count, ENTRY)
        return Round(self._seed, first, self._stop_rank, epoch, self._counts, entries)

    def _seat(self) -> tuple[Callable[..., int], Any] | None:
        """One thread's kernel and tape, or None if the games need the referee."""
        game, agent, spawner = self.game, self._agent, self._spawner
        ours = is_built_in(agent) and is_built_in(spawner)
        if not (ours and isinstance(agent, BuiltInAgent)):
            return None
        network = evolved = searcher = adversary = None
        if isinstance(agent, NetworkAgent):
            require_models_game(agent._network._name, agent._network.game, game)
            network = agent._network._resident_lookup()
        elif isinstance(agent, EvolvedAgent):
            evolved = agent._network._new_player(game)
        elif not isinstance(agent, RandomAgent | GreedyAgent):
            if (side := agent._side(game)) is None:
                return None
            searcher = self._stoppable(side)
        if isinstance(spawner, Evil):
            adversary = self._stoppable(spawner._side(game))
        elif not isinstance(spawner, RandomSpawner):
            return None
        players = self._slider, network, evolved, searcher, adversary
        tape = np.empty(BATCH_ACTIONS + MOST_ACTIONS, np.int16)  # only what is used takes memory
        return functools.partial(play_onto_tape, mechanics(game), *players), tape

    def _stoppable(self, side: Side) -> Side:
        return side._replace(space=side.space._replace(stop=self._counts[CANCELLED:]))
