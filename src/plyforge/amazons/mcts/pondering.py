"""Searching on the opponent's time. Whatever it then plays, that part of the tree is kept."""

import contextlib
import threading
import time

from plyforge.amazons.mcts.searcher import NO_LIMIT, Searcher
from plyforge.amazons.position import Position
from plyforge.core.cancelling import Cancellation, Cancelled

_LONGEST = 900.0  # seconds; an opponent that has gone should not keep a core busy for ever
_SHORTEST_TURN = 0.03


class Pondering:
    """The searcher is this object's until `stop` returns."""

    def __init__(self, searcher: Searcher, position: Position, move_seconds: float) -> None:
        self._cancellation = Cancellation()
        # Copying a tree cannot be stopped, and is sized by the time left: so search in turns.
        turn = max(move_seconds, _SHORTEST_TURN)

        def ponder() -> None:
            end = time.perf_counter() + _LONGEST
            searcher.search(position, NO_LIMIT, time.perf_counter() + turn)
            while not searcher.is_proven and time.perf_counter() < end:
                searcher.go_on(NO_LIMIT, time.perf_counter() + turn)

        def run() -> None:
            with contextlib.suppress(Cancelled):
                self._cancellation.run(ponder)

        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._cancellation.cancel()
        self._thread.join()
