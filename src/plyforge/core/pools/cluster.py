"""A pool of Ray actors, one for each core. A lost actor is replaced."""

import collections
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait

from plyforge.core.errors import ClusterError
from plyforge.core.notices import notify
from plyforge.core.pools import actor, head
from plyforge.core.pools.pool import Executor, Job, Pool, Result, Task, Tick, WorkerLost
from plyforge.core.pools.proxy import ActorProxy
from plyforge.core.pools.serialization import TaskStore
from plyforge.core.threads import CHUNK_SECONDS

_STRAGGLER_SECONDS = 5.0  # after the last arrival, work begins without the pending actors
_ATTEMPTS = 3  # at building a worker, for each actor


class RayPool(Pool):
    is_remote = True

    def __init__(self, size: int, cpus_per_worker: int, local_threads: int) -> None:
        self.size, self.local_threads, self._cpus_per_worker = size, local_threads, cpus_per_worker
        self._version = actor.source_version()
        self._store, self._health = TaskStore(), head.HealthCheck()
        self._actors = [ActorProxy(cpus_per_worker, self._store) for _ in range(size)]
        self._by_node: collections.Counter[str] = collections.Counter()
        self._notified: set[str] = set()
        self._last_arrival = self._last_check = time.monotonic()
        self._seconds_empty = 0.0  # with no actor ready
        self._last_loss = ""

    def prepare(self, task: Task[Job, Result], tick: Tick = lambda: None) -> int:
        self._store.put(task)  # while the workers start
        building: list[Future[Result]] = []
        losses = 0
        while True:
            ready = self._ready_actors()
            waited = time.monotonic() - self._last_arrival
            if len(ready) == self.size or waited > _STRAGGLER_SECONDS:
                building += [each.send(task) for each in ready if each.task is not task]
                if ready and not building:
                    nodes = len(self._by_node)
                    self._notify_once(f"Playing on {len(ready)} Ray worker(s), on {nodes} node(s).")
                    return len(ready)
            tick()
            if not building:
                time.sleep(CHUNK_SECONDS / 4)
            for future in wait(building, CHUNK_SECONDS).done:
                building.remove(future)
                try:
                    future.result()
                except WorkerLost as loss:
                    if (losses := losses + 1) == _ATTEMPTS * self.size:
                        raise ClusterError(
                            f"The workers die while they load the agents. {loss} Give fewer "
                            "--threads if memory is short."
                        ) from None

    def close(self) -> None:
        self._close_workers()
        for proxy in self._actors:
            proxy.kill(WorkerLost("The pool is closed."))

    def _executors(self, task: Task[Job, Result]) -> Sequence[Executor]:
        return [each for each in self._ready_actors() if not each.is_suspect]

    def _close_workers(self) -> None:
        wait([call for each in self._actors for call in each.close_worker()], head.SHUTDOWN_SECONDS)

    def _ready_actors(self) -> list[ActorProxy]:
        """Check the actors' health, replace the lost ones, and return those that are ready."""
        self._health.check()
        for index, proxy in enumerate(self._actors):
            try:
                for notice in proxy.check(self._version):
                    self._notify_once(notice)
            except WorkerLost as loss:
                self._replace(index, loss)
        ready, now = [each for each in self._actors if each.node], time.monotonic()
        if len(ready) > self._by_node.total():
            self._last_arrival = now
        self._by_node = collections.Counter(each.node for each in ready)
        for proxy in ready:
            proxy.neighbours = self._by_node[proxy.node]
        # The driver's own long work, such as training, does not count towards the timeout.
        self._seconds_empty = 0 if ready else self._seconds_empty + min(now - self._last_check, 1)
        self._last_check = now
        if self._seconds_empty > head.TIMEOUT_SECONDS:
            raise ClusterError(
                f"The Ray cluster started no worker within {head.TIMEOUT_SECONDS:.0f} s."
                f"{self._last_loss} `ray status` shows whether it is up, and whether other jobs "
                "hold its CPUs."
            )
        return ready

    def _replace(self, index: int, loss: WorkerLost) -> None:
        lost, self._last_loss = self._actors[index], f" {loss}"
        lost.kill(loss)
        self._actors[index] = ActorProxy(self._cpus_per_worker, self._store)
        self._last_arrival = time.monotonic()  # so that the next task waits for it
        for other in self._actors:
            if lost.node and other.node == lost.node and not other.is_suspect:
                other.mark_suspect()  # the whole node may be gone

    def _notify_once(self, notice: str) -> None:
        if notice not in self._notified:
            self._notified.add(notice)
            notify(notice)
