"""Calls that need the cluster's head. Ray would wait a minute for a dead one, then exit."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import ray

from plyforge.core.errors import ClusterError

Answer = TypeVar("Answer")

TIMEOUT_SECONDS = 20.0  # so that a dead cluster is reported within 30 s
PING_SECONDS = 2.0
SHUTDOWN_SECONDS = 2.0  # for each step of leaving a cluster, which may be dead

_pending: set[Future[Any]] = set()


def in_background(call: Callable[..., Answer], *arguments: Any) -> Future[Answer]:
    """Run on a daemon thread. An executor's thread would block the exit if the call hung."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            if not ray.is_initialized():  # or else the call would start a new cluster
                raise ClusterError("The connection to Ray is closed.")
            future.set_result(call(*arguments))
        except BaseException as error:
            future.set_exception(error)

    _pending.add(future)
    future.add_done_callback(_pending.discard)
    threading.Thread(target=run, daemon=True).start()
    return future


def all_calls_returned() -> bool:
    """Whether every call has returned. Shutting Ray down under one would crash the process."""
    return not wait(_pending.copy(), SHUTDOWN_SECONDS).not_done


def call_with_timeout(
    call: Callable[..., Answer], *arguments: Any, extra_seconds: float = 0
) -> Answer:
    future = in_background(call, *arguments)
    if not wait([future], TIMEOUT_SECONDS + extra_seconds).done:
        raise _timeout_error()
    try:
        return future.result()
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ClusterError(f"The Ray cluster failed: {cause}") from error


class HealthCheck:
    """Pings the head itself, since actors keep answering after it has died."""

    def __init__(self) -> None:
        self._ping()

    def check(self) -> None:
        waited = time.monotonic() - self._pinged
        if not self._answer.done():
            if waited > TIMEOUT_SECONDS:
                raise _timeout_error()
        elif waited > PING_SECONDS:
            self._ping()

    def _ping(self) -> None:
        self._answer, self._pinged = in_background(ray.cluster_resources), time.monotonic()


def _timeout_error() -> ClusterError:
    return ClusterError(f"The Ray cluster has not answered for {TIMEOUT_SECONDS:.0f} s.")
