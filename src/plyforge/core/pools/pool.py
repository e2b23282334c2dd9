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

    # Set if two such workers cannot share a process. The only one then runs on the calling thread.
    runs_inline = False

    @abstractmethod
    def play(self, job: Job, tick: Tick) -> Result:
        """Python loops call `tick` often. It raises once the job is cancelled."""

    def close(self) -> None:
        """From any thread: make a running kernel or program return soon. No job follows."""


# Builds a worker that is ready to play. On a cluster it is pickled, with all that it holds.
Task = Callable[[], Worker[Job, Result]]


class WorkerLost(Exception):
    """A worker's process ended, or timed out, before it gave its result."""


class Executor(Protocol):
    """A thread or a Ray actor, which runs one job at a time. It keeps its worker between jobs."""

    def submit(self, task: Task[Job, Result], job: Job, tick: Tick) -> Future[Result]: ...


class _WorkItem(NamedTuple):
    number: int
    job: Any
    attempt: int = 1


class Pool(ABC):
    """Runs one map at a time."""

    size: int  # how many jobs can run at once
    local_threads: int  # for the work that stays on this machine
    is_remote: bool

    @abstractmethod
    def prepare(self, task: Task[Job, Result], tick: Tick = lambda: None) -> int:
        """Build the workers now, before any timing starts, and return their number."""

    @abstractmethod
    def _executors(self, task: Task[Job, Result]) -> Sequence[Executor]:
        """The executors that can take this task's jobs now. There may be none for a while."""

    @abstractmethod
    def _close_workers(self) -> None:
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
        the generator, cancels the running jobs.
        """
        fresh = itertools.starmap(_WorkItem, enumerate(jobs))
        pending = collections.deque(itertools.islice(fresh, 1))  # and those of lost workers
        running: dict[Future[Result], tuple[Executor, _WorkItem]] = {}
        finished: dict[int, tuple[Job, Result]] = {}
        yielded, tick = 0, throttled(tick)
        try:
            while pending or running or finished:
                busy = {executor for executor, _ in running.values()}
                executors = self._executors(task)
                # An inline worker blocks in `submit`, so yield its last result first.
                for executor in () if finished and self.runs_inline() else executors:
                    if pending and executor not in busy:
                        item = pending.popleft()
                        running[executor.submit(task, item.job, tick)] = executor, item
                        pending.extend(itertools.islice(fresh, 0 if pending else 1))
                while finished and (yielded in finished or not in_order):
                    yield finished.pop(yielded if in_order else min(finished))
                    yielded += 1
                tick()
                if pending and not executors:
                    time.sleep(CHUNK_SECONDS)
                for future in wait(running, CHUNK_SECONDS, FIRST_COMPLETED).done:
                    _, item = running.pop(future)
                    try:
                        finished[item.number] = item.job, future.result()
                    except WorkerLost as loss:
                        pending.appendleft(_retry(item, loss))
        except BaseException:
            self._close_workers()
            raise

    def runs_inline(self) -> bool:
        """Whether the current task has a single worker, on the calling thread."""
        return False


def _retry(item: _WorkItem, loss: WorkerLost) -> _WorkItem:
    if item.attempt == _ATTEMPTS:
        raise ClusterError(
            f"{_ATTEMPTS} workers in a row were lost on the same games. {loss} Try them without "
            "--ray, or with fewer --threads if memory is short."
        )
    notify(f"A worker was lost, so its games are played again. {loss}")
    return item._replace(attempt=item.attempt + 1)


def throttled(tick: Tick) -> Tick:
    """A tick that may be called after every move, and passes on about ten calls a second."""
    due = time.perf_counter() + CHUNK_SECONDS / 2

    def throttled_tick() -> None:
        nonlocal due
        if (now := time.perf_counter()) >= due:
            due = now + CHUNK_SECONDS / 2
            tick()

    return throttled_tick
