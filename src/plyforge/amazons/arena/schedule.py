"""A match's games, spread over threads."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from plyforge.amazons.arena.referee import Fixture, Outcome, Referee
from plyforge.core.workers import CHUNK_SECONDS, run_together


class _Abandoned(Exception):
    """The game in hand is no longer wanted."""


def play_all(
    referees: Sequence[Referee],
    fixtures: Iterator[Fixture],
    collect: Callable[[Outcome], bool],
    tick: Callable[[], None],
) -> None:
    """Play until the fixtures run out or `collect` returns False, one thread for each referee.

    A lone referee works on the calling thread. `tick` is always called there, several times a
    second at most; `collect` by one thread at a time.
    """
    lock, stopped = threading.Lock(), threading.Event()
    ticked = time.perf_counter()

    def stop() -> None:
        stopped.set()
        for referee in referees:
            referee.stop_programs()

    def between_moves() -> None:
        nonlocal ticked
        if stopped.is_set():
            raise _Abandoned
        if len(referees) == 1 and time.perf_counter() - ticked > CHUNK_SECONDS:
            ticked = time.perf_counter()
            tick()

    def next_fixture() -> Fixture | None:
        with lock:
            return None if stopped.is_set() else next(fixtures, None)

    def work(referee: Referee) -> None:
        with contextlib.suppress(_Abandoned):
            for fixture in iter(next_fixture, None):
                outcome = referee.play(fixture, between_moves)
                with lock:
                    # Once stopped, a program that forfeits may have been ended by us.
                    if not stopped.is_set() and not collect(outcome):
                        stop()

    if len(referees) == 1:
        work(referees[0])
    else:
        run_together([partial(work, referee) for referee in referees], tick, stop)
