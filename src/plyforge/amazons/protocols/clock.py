"""Time management for an agent under a referee's clock."""

import dataclasses
import math
import random
import time
from collections.abc import Callable, Collection, Iterable

import psutil

from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.answers import chosen_move
from plyforge.amazons.moves import Move, Side
from plyforge.amazons.players import Agent, Allowance, BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError
from plyforge.core.hooks import call

_OVERRUN_SHARE = 0.05  # of a clock, for a search that runs over
_MOVE_OVERHEAD = 0.01  # on each move, for the pipes and the referee
_SHORTEST_SEARCH = 0.001
_MIN_SHARES = 4
_LONGEST_SHARE = 2.5  # times the usual, for a move that is unsettled


def share_of_game(seconds_left: float, position: Position, overhead: float) -> Allowance:
    """A side has at most half as many moves left as there are empty squares, and the game is
    decided in the first half of them. So a move's time is in proportion to the empty squares."""
    most_moves = len(position.empty) / 2
    spare = seconds_left * (1 - _OVERRUN_SHARE) - most_moves * overhead
    usual = spare / max(most_moves / 2, _MIN_SHARES)
    most = min(_LONGEST_SHARE * usual, spare / 3)
    return Allowance(max(usual, _SHORTEST_SEARCH), max(most, _SHORTEST_SEARCH))


class ClockedAgent:
    """With neither limit, the agent keeps to its own budget. With both, the tighter one holds."""

    def __init__(
        self,
        agent: Agent,
        move_seconds: float | None,
        game_seconds: float | None,
        seed: int,
        log: Callable[[Position, Advice], None] | None = None,
    ) -> None:
        if (move_seconds or game_seconds) and not isinstance(agent, BuiltInAgent):
            raise InputError(
                f"{type(agent).__name__} keeps its own time. Leave out --time and --game-time."
            )
        self._agent, self._move_seconds, self._game_seconds = agent, move_seconds, game_seconds
        self._seeds, self._log = random.Random(seed), log
        self._used = 0.0
        self._referee_seconds: float | None = None
        self._memory = math.inf
        self.sharers = 1  # the games whose moves must all be made within one move's time
        if isinstance(agent, BuiltInAgent):
            agent.warm_up()

    def keep_to(self, seconds: float | None, memory: float | None) -> None:
        """Limits that the referee has stated, for a move and for the whole process."""
        self._referee_seconds = seconds or self._referee_seconds
        if memory and memory < self._memory and isinstance(self._agent, BuiltInAgent):
            self._memory = memory
            room = memory * (1 - _OVERRUN_SHARE) - psutil.Process().memory_info().rss
            self._agent.limit_memory(int(room))

    def start_game(self) -> None:
        self._used = 0.0
        call(self._agent, "start_game", self._seeds.getrandbits(32))

    def end_game(self, position: Position, winner: Side) -> None:
        call(self._agent, "end_game", position, winner)

    def choose(self, position: Position, refused: Collection[Move] = ()) -> Move | None:
        """The best move that has not been refused, if any is left."""
        if position.is_over:
            return None
        began = time.perf_counter()
        advice = self._think(position, refused)
        if self._log:
            self._log(position, dataclasses.replace(advice, seconds=time.perf_counter() - began))
        self._used += time.perf_counter() - began
        return advice.best

    def _think(self, position: Position, refused: Collection[Move]) -> Advice:
        agent, allowance = self._agent, self._allowed(position)
        if not refused:
            if isinstance(agent, BuiltInAgent):
                return agent.think(position, allowance)
            return _bare([chosen_move(agent, position)])
        ranked: tuple[MoveAdvice, ...] = ()
        if isinstance(agent, BuiltInAgent):
            seconds = allowance and allowance.usual
            ranked = agent.analyse(position, seconds=seconds, count=len(refused) + 1).moves
        entries = (*ranked, *_bare(position.legal_moves()).moves)
        return Advice(tuple(entry for entry in entries if entry.move not in refused)[:1])

    def _allowed(self, position: Position) -> Allowance | None:
        limits = []
        if self._game_seconds:
            limits.append(share_of_game(self._game_seconds - self._used, position, _MOVE_OVERHEAD))
        if self._move_seconds:
            limits.append(self._within(self._move_seconds))
        if self._referee_seconds and limits:
            limits.append(self._within(self._referee_seconds))
        elif self._referee_seconds and isinstance(self._agent, BuiltInAgent):
            self._agent.limit_time(self._within(self._referee_seconds).most)
        return Allowance(*map(min, zip(*limits, strict=True))) if limits else None

    def _within(self, limit: float) -> Allowance:
        seconds = (limit * (1 - _OVERRUN_SHARE) - _MOVE_OVERHEAD) / self.sharers
        return Allowance(*[max(seconds, _SHORTEST_SEARCH)] * 2)


def _bare(moves: Iterable[Move]) -> Advice:
    return Advice(tuple(MoveAdvice(move, None, (move,)) for move in moves))
