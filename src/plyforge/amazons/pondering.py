"""Searching on the opponent's time, on a thread of its own."""

import atexit
import contextlib
import threading
import time
from collections.abc import Callable

from plyforge.core.cancelling import Cancellation, Cancelled

_LONGEST = 900.0  # seconds; an opponent that has gone should not keep a core busy for ever


class Pondering:
    """`ponder` is given a deadline. Whatever it uses is its own until `stop` returns."""

    def __init__(self, ponder: Callable[[float], object]) -> None:
        self._cancellation, deadline = Cancellation(), time.perf_counter() + _LONGEST

        def run() -> None:
            with contextlib.suppress(Cancelled):
                self._cancellation.run(lambda: ponder(deadline))

        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()
        atexit.register(self.stop)  # a kernel must not outlive its code and its memory

    def stop(self) -> None:
        self._cancellation.cancel()
        self._thread.join()
        atexit.unregister(self.stop)
