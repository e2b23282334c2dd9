"""The map itself: which job goes to which worker, and what happens when one is lost."""

import collections
import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from plyforge.core.errors import ClusterError
from plyforge.core.notices import notify
from plyforge.core.threads import CHUNK_SECONDS

Job = TypeVar("Job")
Result = TypeVar("Result")
Tick = Callable[[], None]

_ATTEMPTS = 3  # a job on which this many workers die is likely what kills them


class Worker(ABC, Generic[Job, Result]):
    """Plays jobs, one at a time. A result depends on its job alone, so a job can be repeated."""

    # Set by one that cannot share a process with another: it then works on the calling thread.
    runs_inline = False

    @abstractmethod
    def play(self, job: Job, tick: Tick) -> Result:
        """Python loops call `tick` often. It raises once the result is no longer wanted."""

    def close(self) -> None:
        """From any thread: make a running kernel or program return soon. No job follows."""


# Builds a worker that is ready to play. On a cluster it is pickled, with all that it holds.
Task = Callable[[], Worker[Job, Result]]


class WorkerLost(Exception):
    """A worker's process ended, or fell silent, before it gave its result."""


class Seat(Protocol):
    """A thread, or a process on a cluster. It keeps its worker for as long as the task stays."""

    def start(self, task: Task[Job, Result], job: Job, tick: Tick) -> Future[Result]: ...


class _Turn(NamedTuple):
    number: int
    job: Any
    attempt: int = 1


class Pool(ABC):
    """Runs one map at a time."""

    size: int  # how many jobs can run at once
    threads_here: int  # for the work that stays on this machine
    is_remote: bool

    @abstractmethod
    def prepare(self, task: Task[Job, Result], tick: Tick = lambda: None) -> int:
        """Build the workers now, off any clock, and return their number."""

    @abstractmethod
    def _seats(self, task: Task[Job, Result]) -> Sequence[Seat]:
        """Those that can take this task's jobs now. There may be none for a while."""

    @abstractmethod
    def _dismiss(self) -> None:
        """Close the workers, so that their jobs end soon."""

    def map(
        self,
        task: Task[Job, Result],
        jobs: Iterable[Job],
        tick: Tick = lambda: None,
        *,
        in_order: bool = True,
    ) -> Generator[tuple[Job, Result], None, None]:
        """Each job, exactly once, with its result. Jobs are drawn only as workers fall idle.

        `tick` is called on this thread about ten times a second. An exception from it, or closing
        the generator, abandons the jobs in hand.
        """
        fresh = itertools.starmap(_Turn, enumerate(jobs))
        waiting = collections.deque(itertools.islice(fresh, 1))  # and those of lost workers
        running: dict[Future[Result], tuple[Seat, _Turn]] = {}
        finished: dict[int, tuple[Job, Result]] = {}
        given, tick = 0, throttled(tick)
        try:
            while waiting or running or finished:
                busy, seats = {seat for seat, _ in running.values()}, self._seats(task)
                # A lone worker plays within `start`, so the caller must get its last result first.
                for seat in () if finished and self.runs_inline() else seats:
                    if waiting and seat not in busy:
                        turn = waiting.popleft()
                        running[seat.start(task, turn.job, tick)] = seat, turn
                        waiting.extend(itertools.islice(fresh, 0 if waiting else 1))
                while finished and (given in finished or not in_order):
                    yield finished.pop(given if in_order else min(finished))
                    given += 1
                tick()
                if waiting and not seats:
                    time.sleep(CHUNK_SECONDS)
                for future in wait(running, CHUNK_SECONDS, FIRST_COMPLETED).done:
                    _, turn = running.pop(future)
                    try:
                        finished[turn.number] = turn.job, future.result()
                    except WorkerLost as loss:
                        waiting.appendleft(_again(turn, loss))
        except BaseException:
            self._dismiss()
            raise

    def runs_inline(self) -> bool:
        """Whether the present task has a lone worker, on the calling thread."""
        return False


def _again(turn: _Turn, loss: WorkerLost) -> _Turn:
    if turn.attempt == _ATTEMPTS:
        raise ClusterError(
            f"{_ATTEMPTS} workers in a row were lost on the same games. {loss} Try them without "
            "--ray, or with fewer --threads if memory is short."
        )
    notify(f"A worker was lost, so its games are played again. {loss}")
    return turn._replace(attempt=turn.attempt + 1)


def throttled(tick: Tick) -> Tick:
    """A tick that may be called after every move, and passes on about ten calls a second."""
    due = time.perf_counter() + CHUNK_SECONDS / 2

    def now_and_then() -> None:
        nonlocal due
        if (now := time.perf_counter()) >= due:
            due = now + CHUNK_SECONDS / 2
            tick()

    return now_and_then
