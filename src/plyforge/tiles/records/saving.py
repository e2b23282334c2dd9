"""A test's games, played on a pool and written to a file in order."""

import collections
import time
from collections.abc import Iterator
from pathlib import Path

from plyforge.core.errors import ResourceError
from plyforge.core.interrupts import deferred_interrupt
from plyforge.core.notices import notify
from plyforge.core.pools.pool import Pool
from plyforge.core.progress import ProgressCallback
from plyforge.tiles.batches import BatchTask, play_in_order, playing
from plyforge.tiles.formats.actions import Batch
from plyforge.tiles.records.writing import save_batches
from plyforge.tiles.rules import Game
from plyforge.tiles.scoreboard import FINISHED, Scoreboard


def save_games(
    game: Game,
    task: BatchTask,
    scoreboard: Scoreboard,
    path: Path,
    pool: Pool,
    progress: ProgressCallback,
) -> tuple[float, ResourceError | None]:
    """Play a scoreboard's games into a file. Returns the seconds of play, and any error in writing.

    After a signal or an error, it holds those before the first unfinished one.
    """
    pool.prepare(task)
    games, began, seconds, stop = len(scoreboard.scores), time.perf_counter(), 0.0, None

    def batches() -> Iterator[Batch]:
        nonlocal seconds, stop
        try:
            for played in play_in_order(range(games), pool, task, report, interrupted):
                seconds += played.seconds  # writing is left out
                scoreboard.add(played.scoreboard)
                yield from played.batches
        except BaseException as error:
            if isinstance(error, GeneratorExit) or not scoreboard.counts[FINISHED]:
                raise
            stop = error

    def report() -> None:
        progress(playing(int(scoreboard.counts[FINISHED]), games, began))

    with deferred_interrupt() as interrupted:
        stream, failure = batches(), None
        try:
            save_batches(path, game, stream)
        except ResourceError as error:
            if not scoreboard.counts[FINISHED]:
                raise
            notify(f"{error.cause} The test goes on, for its result.")
            failure = error
            collections.deque(stream, maxlen=0)
    if stop is not None:
        if failure is None:
            notify(f"Saved the first {scoreboard.counts[FINISHED]:,} games in {path}.")
        raise stop
    report()
    return seconds, failure
