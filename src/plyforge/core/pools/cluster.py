"""A pool of processes on a Ray cluster, one for each core. A lost one is replaced."""

import collections
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait

from plyforge.core.errors import ClusterError
from plyforge.core.notices import notify
from plyforge.core.pools import actor, head
from plyforge.core.pools.parcels import Packer
from plyforge.core.pools.pool import Job, Pool, Result, Seat, Task, Tick, WorkerLost
from plyforge.core.pools.process import Process
from plyforge.core.threads import CHUNK_SECONDS

_STRAGGLING_SECONDS = 5.0  # after the last arrival, work begins without the missing workers
_ATTEMPTS = 3  # at building a worker, for each seat


class Cluster(Pool):
    is_remote = True

    def __init__(self, size: int, cores_each: int, threads_here: int) -> None:
        self.size, self.threads_here, self._cores_each = size, threads_here, cores_each
        self._edition, self._packer, self._watch = actor.edition(), Packer(), head.Watch()
        self._processes = [Process(cores_each, self._packer) for _ in range(size)]
        self._by_node: collections.Counter[str] = collections.Counter()
        self._told: set[str] = set()
        self._arrived = self._looked = time.monotonic()
        self._unstaffed = 0.0  # seconds for which it has been seen without a worker
        self._last_loss = ""

    def prepare(self, task: Task[Job, Result], tick: Tick = lambda: None) -> int:
        self._packer.parcel(task)  # while the workers start
        building: list[Future[Result]] = []
        losses = 0
        while True:
            present = self._present()
            if len(present) == self.size or time.monotonic() - self._arrived > _STRAGGLING_SECONDS:
                building += [each.give(task) for each in present if each.task is not task]
                if present and not building:
                    nodes = len(self._by_node)
                    self._tell_once(f"Playing on {len(present)} Ray worker(s), on {nodes} node(s).")
                    return len(present)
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
        self._dismiss()
        for process in self._processes:
            process.end(WorkerLost("The pool is closed."))

    def _seats(self, task: Task[Job, Result]) -> Sequence[Seat]:
        return [each for each in self._present() if not each.is_doubted]

    def _dismiss(self) -> None:
        wait([call for each in self._processes for call in each.dismiss()], head.PARTING_SECONDS)

    def _present(self) -> list[Process]:
        """Look after the workers, and return those that have come."""
        self._watch.check()
        for place, process in enumerate(self._processes):
            try:
                for notice in process.check(self._edition):
                    self._tell_once(notice)
            except WorkerLost as loss:
                self._replace(place, loss)
        present, now = [each for each in self._processes if each.node], time.monotonic()
        if len(present) > self._by_node.total():
            self._arrived = now
        self._by_node = collections.Counter(each.node for each in present)
        for process in present:
            process.neighbours = self._by_node[process.node]
        # Time spent elsewhere, as on solving a board or on training, is no silence of theirs.
        self._unstaffed = 0 if present else self._unstaffed + min(now - self._looked, 1)
        self._looked = now
        if self._unstaffed > head.PATIENCE:
            raise ClusterError(
                f"The Ray cluster started no worker within {head.PATIENCE:.0f} s.{self._last_loss} "
                "`ray status` shows whether it is up, and whether other jobs hold its CPUs."
            )
        return present

    def _replace(self, place: int, loss: WorkerLost) -> None:
        lost, self._last_loss = self._processes[place], f" {loss}"
        lost.end(loss)
        self._processes[place] = Process(self._cores_each, self._packer)
        for other in self._processes:
            if lost.node and other.node == lost.node and not other.is_doubted:
                other.doubt()  # the whole node may be gone

    def _tell_once(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            notify(notice)
