"""Time management for an agent under a referee's clock."""

import random
import time
from collections.abc import Collection

from plyforge.amazons.answers import chosen_move
from plyforge.amazons.moves import Move, Side
from plyforge.amazons.players import Agent, BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError
from plyforge.core.hooks import call

_OVERRUN_SHARE = 0.05  # of a clock, for a search that runs over
_MOVE_OVERHEAD = 0.01  # on each move, for the pipes and the referee
_SHORTEST_SEARCH = 0.001
_MIN_SHARES = 4


def share_of_game(seconds_left: float, position: Position) -> float:
    """A side has at most half as many moves left as there are empty squares, and the game is
    decided in the first half of them. So a move's time is in proportion to the empty squares."""
    most_moves = len(position.empty) / 2
    return (seconds_left - most_moves * _MOVE_OVERHEAD) / max(most_moves / 2, _MIN_SHARES)


class ClockedAgent:
    """With neither limit, the agent keeps to its own budget. With both, the tighter one holds."""

    def __init__(
        self, agent: Agent, move_seconds: float | None, game_seconds: float | None, seed: int
    ) -> None:
        if (move_seconds or game_seconds) and not isinstance(agent, BuiltInAgent):
            raise InputError(
                f"{type(agent).__name__} keeps its own time. Leave out --time and --game-time."
            )
        self._agent, self._move_seconds, self._game_seconds = agent, move_seconds, game_seconds
        self._seeds = random.Random(seed)
        self._used = 0.0
        if isinstance(agent, BuiltInAgent):
            agent.warm_up()

    def start_game(self) -> None:
        self._used = 0.0
        call(self._agent, "start_game", self._seeds.getrandbits(32))

    def end_game(self, position: Position, winner: Side) -> None:
        call(self._agent, "end_game", position, winner)

    def choose(self, position: Position, refused: Collection[Move] = ()) -> Move | None:
        """The best move that has not been refused, if any is left."""
        if position.is_over:
            return None
        began, seconds = time.perf_counter(), self._allowed(position)
        if refused:
            move = self._next_best(position, seconds, refused)
        elif seconds and isinstance(self._agent, BuiltInAgent):
            move = self._agent.decide(position, seconds)
        else:
            move = chosen_move(self._agent, position)
        self._used += time.perf_counter() - began
        return move

    def _next_best(
        self, position: Position, seconds: float | None, refused: Collection[Move]
    ) -> Move | None:
        ranked = []
        if isinstance(self._agent, BuiltInAgent):
            advice = self._agent.analyse(position, seconds=seconds, count=len(refused) + 1)
            ranked = [entry.move for entry in advice.moves]
        return next((m for m in (*ranked, *position.legal_moves()) if m not in refused), None)

    def _allowed(self, position: Position) -> float | None:
        limits = []
        if self._move_seconds:
            limits.append(self._move_seconds * (1 - _OVERRUN_SHARE) - _MOVE_OVERHEAD)
        if self._game_seconds:
            left = self._game_seconds * (1 - _OVERRUN_SHARE) - self._used
            limits.append(share_of_game(left, position))
        return max(min(limits), _SHORTEST_SEARCH) if limits else None
