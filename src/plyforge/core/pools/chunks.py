"""Splitting games into jobs: large enough to hide the overhead, small enough to end together."""

from collections.abc import Iterator

_TARGET_SECONDS, _SHORTEST_SECONDS = 0.2, 0.02


class Chunks:
    """Ranges of the games' numbers. The first hold `least` games; then they follow the speed."""

    def __init__(self, games: int, workers: int, least: int = 1) -> None:
        self._games, self._workers, self._least = games, workers, least
        self._played, self._seconds = 0, 0.0

    def add_timing(self, games: int, seconds: float) -> None:
        """Report how long one worker took over some games."""
        self._played, self._seconds = self._played + games, self._seconds + seconds

    def __iter__(self) -> Iterator[range]:
        first = 0
        while left := self._games - first:
            speed = self._played / self._seconds if self._seconds else 0.0
            # Towards the end the chunks shrink, so that nobody waits long for the last.
            fair = max(left / (2 * self._workers), speed * _SHORTEST_SECONDS)
            count = min(max(round(min(speed * _TARGET_SECONDS, fair)), self._least), left)
            yield range(first, first + count)
            first += count
