"""A pool of threads. Kernels release the GIL, so they use every core and share one model."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from plyforge.core.pools.pool import Executor, Job, Pool, Result, Task, Tick, Worker


class JobCancelled(Exception):
    """Ends a job whose worker was closed."""


class CancellableWorker:
    """A worker, with the tick that stops it once it is closed."""

    def __init__(self, task: Task[Any, Any]) -> None:
        self.worker: Worker[Any, Any] = task()
        self._closed = threading.Event()

    def play(self, job: Any) -> Any:
        # A worker may keep its tick. A bound method would make a cycle, and keep the worker alive.
        return self.worker.play(job, partial(_check, self._closed))

    def close(self) -> None:
        self._closed.set()
        self.worker.close()


def _check(closed: threading.Event) -> None:
    if closed.is_set():
        raise JobCancelled


class _WorkerThread(CancellableWorker):
    def __init__(self, task: Task[Any, Any], threads: ThreadPoolExecutor) -> None:
        super().__init__(task)
        self._threads = threads

    def submit(self, task: Task[Job, Result], job: Job, tick: Tick) -> Future[Result]:
        if not self.worker.runs_inline:
            return self._threads.submit(self.play, job)
        future: Future[Result] = Future()
        future.set_result(self.worker.play(job, tick))
        return future


class ThreadPool(Pool):
    is_remote = False

    def __init__(self, size: int, local_threads: int) -> None:
        self.size, self.local_threads = size, local_threads
        self._threads = ThreadPoolExecutor(size)
        self._task: Task[Any, Any] | None = None
        self._workers: list[_WorkerThread] = []

    def prepare(self, task: Task[Job, Result], tick: Tick = lambda: None) -> int:
        return len(self._executors(task))

    def close(self) -> None:
        self._close_workers()
        self._threads.shutdown()

    def _executors(self, task: Task[Job, Result]) -> Sequence[Executor]:
        if task is not self._task:
            self._close_workers()
            while len(self._workers) < self.size and not self.runs_inline():
                self._workers.append(_WorkerThread(task, self._threads))
            self._task = task
        return self._workers

    def runs_inline(self) -> bool:
        return bool(self._workers) and self._workers[0].worker.runs_inline

    def _close_workers(self) -> None:
        workers, self._workers, self._task = self._workers, [], None
        for worker in workers:
            worker.close()
