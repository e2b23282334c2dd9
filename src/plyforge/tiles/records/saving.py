"""A test's games, played on a pool and written to a file in order."""

import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from plyforge.core.errors import ClusterError
from plyforge.core.interrupts import deferred_interrupt
from plyforge.core.notices import notify
from plyforge.core.pools.chunks import Chunks
from plyforge.core.pools.pool import Pool, Tick, Worker
from plyforge.core.progress import ProgressCallback
from plyforge.tiles.batches import playing
from plyforge.tiles.formats.actions import Batch
from plyforge.tiles.records.files import save_batches
from plyforge.tiles.records.recorder import Recorder
from plyforge.tiles.rules import Game
from plyforge.tiles.scoreboard import Scoreboard


def save_games(
    game: Game,
    new_recorder: Callable[[], Recorder],
    scoreboard: Scoreboard,
    path: Path,
    pool: Pool,
    progress: ProgressCallback,
) -> float:
    """Play a scoreboard's games into a file, and return the seconds of play.

    After Ctrl-C or the loss of the cluster, it holds those before the first unfinished one.
    """
    games, done, seconds = len(scoreboard.scores), 0, 0.0
    task = functools.partial(_RecordingWorker, new_recorder)
    workers, began = pool.prepare(task), time.perf_counter()
    chunks, stop = Chunks(games, workers), None

    def batches() -> Iterator[Batch]:
        nonlocal done, seconds, stop
        try:
            for numbers, (played, taken) in pool.map(task, chunks, report):
                seconds += taken / workers  # writing is left out
                if not pool.runs_inline():  # or else a game at a time, so that none is lost
                    chunks.add_timing(len(numbers), taken)
                for batch in played:
                    entries, place = batch.entries, slice(done, done + len(batch.entries))
                    scoreboard.scores[place] = entries["score"]
                    scoreboard.moves[place] = entries["legal"] // 2 - 1
                    scoreboard.top_ranks[place], done = entries["top_rank"], place.stop
                    yield batch
                    check()
        except (KeyboardInterrupt, ClusterError) as error:
            if not done:
                raise
            stop = error

    def check() -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt

    def report() -> None:
        progress(playing(done, games, began))
        check()

    with deferred_interrupt() as interrupted:
        save_batches(path, game, batches())
    if stop is not None:
        notify(f"Saved the first {done:,} games in {path}.")
        raise stop
    report()
    return seconds


class _RecordingWorker(Worker[range, tuple[list[Batch], float]]):
    def __init__(self, new_recorder: Callable[[], Recorder]) -> None:
        self._recorder = new_recorder()
        self.runs_inline = not self._recorder.is_compiled

    def play(self, job: range, tick: Tick) -> tuple[list[Batch], float]:
        began = time.perf_counter()
        return list(self._recorder.play(job.start, len(job), tick)), time.perf_counter() - began

    def close(self) -> None:
        self._recorder.stop()
