"""Deferring Ctrl-C until a file has been written."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator

_DOUBLE_TAP_SECONDS = 2.0  # a second Ctrl-C this soon counts as part of the first


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Let the first Ctrl-C only set an event, so that it never lands in the middle of a save."""
    interrupted, first = threading.Event(), math.inf
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )

    def note(*_: object) -> None:
        nonlocal first
        first = min(first, time.perf_counter())
        interrupted.set()
        if time.perf_counter() - first > _DOUBLE_TAP_SECONDS:
            raise KeyboardInterrupt

    if ours:
        signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
