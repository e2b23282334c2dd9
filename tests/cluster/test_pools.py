"""The map, on threads and on pretend executors. test_ray.py has the real cluster."""

import functools
import itertools
import sys
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import pytest

from plyforge import ClusterError, InputError, MissingExtraError, tiles
from plyforge.core.pools.chunks import Chunks
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Pool, Worker, WorkerLost


class Sleeper(Worker):
    """Sleeps for as long as its job says, and returns its thread."""

    def __init__(self, runs_inline=False):
        self.runs_inline = runs_inline

    def play(self, job, tick):
        until = time.perf_counter() + job
        while time.perf_counter() < until:
            tick()
            time.sleep(0.001)
        return threading.current_thread()


def test_results_come_in_order_or_as_they_end():
    release = threading.Event()

    class Waiter(Worker):
        def play(self, job, tick):
            return release.wait(60) if job == 0 else job == 4 and release.set()

    with open_pool(2) as pool:
        assert [job for job, _ in pool.map(Waiter, range(5))] == [0, 1, 2, 3, 4]
        release.clear()
        assert [job for job, _ in pool.map(Waiter, range(5), in_order=False)][:3] == [1, 2, 3]


def test_an_inline_worker_stays_on_the_calling_thread_and_ticks():
    ticks = []
    with open_pool(4) as pool:
        task = functools.partial(Sleeper, runs_inline=True)
        assert pool.prepare(task) == 1
        results = list(pool.map(task, [0, 0.3], lambda: ticks.append(1)))
    assert {thread for _, thread in results} == {threading.current_thread()}
    assert ticks


def test_an_exception_from_the_tick_ends_endless_jobs_and_the_pool_goes_on():
    with open_pool(2) as pool:
        with pytest.raises(ZeroDivisionError):
            list(pool.map(Sleeper, itertools.repeat(1e9), lambda: 1 / 0))
        assert len(list(pool.map(Sleeper, [0, 0, 0]))) == 3


class Leaky(Pool):
    """One executor, which loses each job as often as the job says."""

    def __init__(self):
        self.tries = []

    def submit(self, task, job, tick):
        future = Future()
        self.tries.append(job)
        if self.tries.count(job) <= job:
            future.set_exception(WorkerLost("It fell over."))
        else:
            future.set_result(-job)
        return future

    def _executors(self, task):
        return [self]

    prepare = _close_workers = lambda *_: None


def test_a_lost_job_is_played_again_but_not_for_ever():
    pool = Leaky()
    assert list(pool.map(None, [2, 0, 1])) == [(2, -2), (0, 0), (1, -1)]
    assert pool.tries == [2, 2, 2, 0, 1, 1]
    with pytest.raises(ClusterError, match=r"3 workers in a row .* It fell over"):
        list(pool.map(None, [3]))


@pytest.mark.parametrize(("games", "seconds"), [(1, 1), (7, 10), (1000, 0.01), (10**6, 1e-5)])
def test_chunks_cover_every_game_once_and_keep_to_a_fifth_of_a_second(games, seconds):
    chunks, cut = Chunks(games, 3), []
    for chunk in chunks:
        cut.append(chunk)
        chunks.add_timing(len(chunk), len(chunk) * seconds)
    assert [chunk.start for chunk in cut] == [0, *(chunk.stop for chunk in cut[:-1])]
    assert cut[-1].stop == games
    assert max(map(len, cut)) == max(round(0.2 / seconds), 1)


@pytest.mark.parametrize("address", ["", 6379])
def test_what_is_not_an_address_is_refused(address):
    with pytest.raises(InputError, match="not a Ray address"):
        tiles.evaluate("2048", "random", 1, ray=address)


def test_a_run_without_its_cluster_leaves_no_file():
    for train in (tiles.train_ga, tiles.train_heuristic):
        with pytest.raises(InputError, match="not a Ray address"):
            train("2048", ray="")
    assert not list(Path().glob("runs/*"))


def test_without_ray_the_install_command_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(MissingExtraError, match=r'pip install -e "\.\[ray\]"'):
        tiles.evaluate("2048", "random", 1, ray="local")
