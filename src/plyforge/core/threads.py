"""Work spread over threads. Kernels release the GIL, so threads use every core."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from threading import Thread
from typing import TypeVar

from plyforge.core.cancelling import check_cancelled
from plyforge.core.checks import whole_number

Result = TypeVar("Result")

CHUNK_SECONDS = 0.1  # how long a kernel may run before Python gets to see a Ctrl-C

_MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """Check a number of threads. None means the usable cores, within a container's CPU quota."""
    if threads is not None:
        return whole_number("threads", threads, 1, _MAX_THREADS)
    import loky  # here, since it loads multiprocessing

    return int(loky.cpu_count())


def run_together(
    jobs: Sequence[Callable[[], Result]],
    tick: Callable[[], None] = lambda: None,
    cancel: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Run each job on a thread of its own, calling `tick` about ten times a second meanwhile.

    On Ctrl-C, an error or cancellation, `cancel` must make the jobs return soon. They are always
    waited for.
    """
    futures = [Future[Result]() for _ in jobs]
    # Unlike an executor's, these are daemons if their caller is, so they cannot hold up the exit.
    threads = [Thread(target=_fulfil, args=pair) for pair in zip(futures, jobs, strict=True)]
    try:
        for thread in threads:
            thread.start()
        while True:
            done, running = wait(futures, CHUNK_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not running:
                return [future.result() for future in futures]
            check_cancelled()
            tick()
    except BaseException:
        cancel()
        raise
    finally:
        for thread in filter(Thread.is_alive, threads):
            thread.join()


def _fulfil(future: Future[Result], job: Callable[[], Result]) -> None:
    try:
        future.set_result(job())
    except BaseException as error:
        future.set_exception(error)
