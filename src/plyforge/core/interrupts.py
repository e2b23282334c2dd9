"""Ctrl-C, `kill` and a closed terminal: all alike, and deferred while work would be lost."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator

_DOUBLE_TAP_SECONDS = 2.0  # a second Ctrl-C this soon counts as part of the first
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")

# Called on each such signal. With them, a program can free a write that is blocked.
LISTENERS: list[Callable[[], None]] = []


@contextlib.contextmanager
def interrupted_by_signals() -> Iterator[None]:
    """Let the signals that would end the process at once raise `KeyboardInterrupt`."""
    with _handling(_interrupt):
        yield


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Let them only set an event, so that none lands in the middle of a save."""
    interrupted, first = threading.Event(), math.inf

    def note(number: int, _frame: object) -> None:
        nonlocal first
        first = min(first, time.perf_counter())
        interrupted.set()
        _tell_listeners()
        # Only a person insists. A terminal that closes may well send its signal twice.
        if number == signal.SIGINT and time.perf_counter() - first > _DOUBLE_TAP_SECONDS:
            raise KeyboardInterrupt

    with _handling(note):
        yield interrupted


def _interrupt(_number: int, _frame: object) -> None:
    _tell_listeners()
    raise KeyboardInterrupt


def _tell_listeners() -> None:
    for listener in LISTENERS:
        listener()


@contextlib.contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[None]:
    """A signal that the program ignores, as under `nohup`, or handles itself, is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _NAMES if is_main and hasattr(signal, name)]
    usual = signal.SIG_DFL, signal.default_int_handler, _interrupt
    before = {n: signal.signal(n, handler) for n in numbers if signal.getsignal(n) in usual}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
