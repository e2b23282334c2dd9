"""The driver's view of one Ray actor: its handle, its running job and its health."""

import contextlib
import pickle
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import RayError, RayTaskError

from plyforge.core.errors import ClusterError, PlyforgeError
from plyforge.core.pools import actor, head
from plyforge.core.pools.pool import Job, Result, Task, Tick, WorkerLost
from plyforge.core.pools.serialization import TaskStore

cloudpickle.register_pickle_by_value(actor)
_Actor = ray.remote(actor.Actor)


class ActorProxy:
    def __init__(self, cores: int, store: TaskStore) -> None:
        self.host = self.node = ""  # until the actor has started
        self.neighbours = 1  # the workers on its node
        self.is_suspect = False  # it gets no job until it has answered again
        self.task: Task[Any, Any] | None = None
        self._store = store
        self._running: Future[Any] | None = None
        self._handle: Future[Any] = head.in_background(
            _Actor.options(num_cpus=cores, max_concurrency=3).remote
        )
        self._ping: Future[Any] | None = None
        self._pinged = 0.0

    def submit(self, task: Task[Job, Result], job: Job, tick: Tick) -> Future[Result]:
        return self.send(task, pickle.dumps(job))

    def send(self, task: Task[Job, Result], job: bytes | None = None) -> Future[Result]:
        """Without a job, it only builds its worker."""
        refs = None if task is self.task else self._store.put(task)
        self.task = task
        self._running = self._call("play", refs, self.neighbours, job, read=pickle.loads)
        return self._running

    def check(self, version: str | None) -> list[str]:
        """Return the actor's new notices. Raises `WorkerLost` if it has died or timed out."""
        if self._running is not None and self._running.done():
            if isinstance(loss := self._running.exception(), WorkerLost):
                raise loss
            self._running = None
        if self._ping is None:
            if self._handle.done():
                if error := self._handle.exception():
                    raise self._translate(error)
                self._send_ping("node_info")
            return []
        waited, notices = time.monotonic() - self._pinged, []
        if not self._ping.done():
            if self.node and waited > head.TIMEOUT_SECONDS:
                raise WorkerLost(
                    f"It did not answer for {head.TIMEOUT_SECONDS:.0f} s on {self.host}: its node "
                    "is down, or an agent's compiled code holds the GIL (Numba's needs nogil=True)."
                )
        elif not self.node:
            self._register(version, *self._ping.result())
        elif self.is_suspect or waited > head.PING_SECONDS:
            notices, self.is_suspect = self._ping.result(), False
            self._send_ping("take_notices")
        return notices

    def mark_suspect(self) -> None:
        self.is_suspect = True
        self._send_ping("take_notices")

    def close_worker(self) -> list[Future[Any]]:
        """Close its worker. Returns what to wait for."""
        task, self.task = self.task, None
        return [] if task is None else [self._call("close_worker"), *filter(None, [self._running])]

    def kill(self, loss: WorkerLost) -> None:
        if self._running is not None:
            with contextlib.suppress(InvalidStateError):  # its result came after all
                self._running.set_exception(loss)
        head.in_background(lambda: ray.kill(self._handle.result()))

    def _register(self, version: str | None, host: str, node: str, theirs: str | None) -> None:
        if theirs != version:
            raise ClusterError(
                f"The node {host} has {f'Plyforge {theirs}' if theirs else 'no Plyforge'}, and "
                f"this machine has {version}. Install the same code on every node."
            )
        self.host, self.node = host, node
        self._send_ping("take_notices")

    def _send_ping(self, method: str) -> None:
        self._ping, self._pinged = self._call(method), time.monotonic()

    def _call(
        self, method: str, *arguments: Any, read: Callable[[Any], Any] = lambda sent: sent
    ) -> Future[Any]:
        future: Future[Any] = Future()

        def answered(answer: Future[Any]) -> None:
            with contextlib.suppress(InvalidStateError):  # the actor was already reported lost
                try:
                    result = read(answer.result())
                except Exception as error:
                    future.set_exception(self._translate(error))
                else:
                    future.set_result(result)

        call = getattr(self._handle.result(), method).remote(*arguments)
        call.future().add_done_callback(answered)
        return future

    def _translate(self, error: BaseException) -> BaseException:
        if isinstance(error, RayTaskError):
            return error.cause if isinstance(error.cause, PlyforgeError) else error
        if isinstance(error, RayError):
            return WorkerLost(f"Ray reports {type(error).__name__} on {self.host or 'a node'}.")
        return error
