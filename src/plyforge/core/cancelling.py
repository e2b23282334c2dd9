"""Stopping a search from another thread, once nobody wants its answer."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

Result = TypeVar("Result")


class Cancelled(BaseException):
    """Raised within a cancelled job. As with Ctrl-C, no handler of errors should catch it."""


class Cancellation:
    def __init__(self) -> None:
        self.is_cancelled = False
        self.stop_kernel: Callable[[], None] = lambda: None

    def run(self, job: Callable[[], Result]) -> Result:
        token = _current.set(self)
        try:
            return job()
        finally:
            _current.reset(token)
            self.stop_kernel = lambda: None  # which may hold a large table

    def cancel(self) -> None:
        self.is_cancelled = True
        self.stop_kernel()


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def check_cancelled(stop_kernel: Callable[[], None] | None = None) -> None:
    """Long work calls this often. Before a kernel that runs long, it also gives a way to end it."""
    if (job := _current.get()) is not None:
        job.stop_kernel = stop_kernel or job.stop_kernel
        if job.is_cancelled:
            raise Cancelled
