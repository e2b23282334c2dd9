"""Perfect play by look-up alone.

The library's agent works out a board that no game reaches, which takes seconds that no budget
limits, and it remembers what it found from one request to the next.
"""

import functools

from plyforge import tiles
from plyforge.core.errors import InputError


class SolvedAgent:
    """Off the solution, it refuses, or else asks the agent named by `otherwise`."""

    def __init__(self, game: tiles.Game, otherwise: str | None = None) -> None:
        self._solution, self._otherwise = _solution(game), otherwise

    def choose(self, board: tiles.Board) -> tiles.Move:
        values = self.move_values(board)
        return max(values, key=values.__getitem__)

    def move_values(self, board: tiles.Board) -> dict[tiles.Move, float]:
        values = {}
        for move, (after, reward) in board.afterstates().items():
            if (to_come := self._solution.afterstate_value(after)) is None:
                return self._estimates(board)
            values[move] = reward + to_come
        return values

    def _estimates(self, board: tiles.Board) -> dict[tiles.Move, float]:
        if self._otherwise is None:
            raise InputError(
                f"No game of {board.game} reaches this position. Check its tiles, or ask best."
            )
        advice = tiles.advise(board, self._otherwise, threads=1)
        return {entry.move: entry.value or 0.0 for entry in advice.moves}


@functools.cache
def _solution(game: tiles.Game) -> tiles.Solution:
    return tiles.solve(game, threads=1)
