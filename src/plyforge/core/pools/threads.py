"""A pool of threads. Kernels release the GIL, so they use every core and share one model."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from plyforge.core.pools.pool import Job, Pool, Result, Seat, Task, Tick, Worker


class Unwanted(Exception):
    """Ends a job whose worker was closed."""


class Shift:
    """A worker, with the tick that stops it once it is closed."""

    def __init__(self, task: Task[Any, Any]) -> None:
        self.worker: Worker[Any, Any] = task()
        self._closed = threading.Event()

    def play(self, job: Any) -> Any:
        return self.worker.play(job, self._check)

    def close(self) -> None:
        self._closed.set()
        self.worker.close()

    def _check(self) -> None:
        if self._closed.is_set():
            raise Unwanted


class _Thread(Shift):
    def __init__(self, task: Task[Any, Any], executor: ThreadPoolExecutor) -> None:
        super().__init__(task)
        self._executor = executor

    def start(self, task: Task[Job, Result], job: Job, tick: Tick) -> Future[Result]:
        if not self.worker.runs_inline:
            return self._executor.submit(self.play, job)
        future: Future[Result] = Future()
        future.set_result(self.worker.play(job, tick))
        return future


class Threads(Pool):
    is_remote = False

    def __init__(self, size: int, threads_here: int) -> None:
        self.size, self.threads_here = size, threads_here
        self._executor = ThreadPoolExecutor(size)
        self._task: Task[Any, Any] | None = None
        self._threads: list[_Thread] = []

    def prepare(self, task: Task[Job, Result], tick: Tick = lambda: None) -> int:
        return len(self._seats(task))

    def close(self) -> None:
        self._dismiss()
        self._executor.shutdown()

    def _seats(self, task: Task[Job, Result]) -> Sequence[Seat]:
        if task is not self._task:
            self._dismiss()
            while len(self._threads) < self.size and not self.runs_inline():
                self._threads.append(_Thread(task, self._executor))
            self._task = task
        return self._threads

    def runs_inline(self) -> bool:
        return bool(self._threads) and self._threads[0].worker.runs_inline

    def _dismiss(self) -> None:
        threads, self._threads, self._task = self._threads, [], None
        for thread in threads:
            thread.close()
