"""One game between two agents."""

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from plyforge.amazons.arena.openings import random_move
from plyforge.amazons.endgame.solving import EndgameSolver
from plyforge.amazons.formats.record import ADJUDICATION, FORFEIT, TIME, Record
from plyforge.amazons.moves import Side
from plyforge.amazons.players import Agent, BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.amazons.protocols.clock import share_of_game
from plyforge.amazons.protocols.external import BotzoneAgent, ExternalAgent
from plyforge.amazons.protocols.process import Forfeit
from plyforge.amazons.protocols.program import recorded_name
from plyforge.core.errors import InputError
from plyforge.core.hooks import call

_ADJUDICATION_NODES = 500
_MOVE_OVERHEAD = 0.003  # seconds; within one process there are no pipes to wait for


class GameJob(NamedTuple):
    """All that a game depends on, besides its agents."""

    number: int  # from 0; the first agent is White in even games
    seed: int  # the match's
    position: Position
    # For this many plies, an agent that takes openings has random moves played for it.
    random_plies: int = 0
    pair: tuple[int, int] = (0, 1)  # the two agents, among all that the referee has


class GameResult(NamedTuple):
    """Agents are numbered 0 and 1, as in the job's pair."""

    number: int
    record: Record
    winner: int
    move_seconds: tuple[list[float], list[float]]
    forfeit: str = ""  # how it was forfeited


def takes_openings(agent: Agent) -> bool:
    return not isinstance(agent, ExternalAgent) or agent.takes_openings()


def ponders(agent: Agent) -> bool:
    return isinstance(agent, BuiltInAgent) and agent.ponders


class _OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Referee:
    """Agents, of which two at a time play a game."""

    agents: tuple[Agent, ...]
    names: tuple[str, ...]
    adjudicator: EndgameSolver | None = None  # ends a game as soon as it can prove the winner
    game_seconds: float | None = None  # for all of one side's moves

    def play(self, job: GameJob, between_moves: Callable[[], None] = lambda: None) -> GameResult:
        """An agent forfeits the game by an illegal move, or if its program fails."""
        place = {Side.WHITE: job.number % 2, Side.BLACK: 1 - job.number % 2}
        agents = {side: self.agents[job.pair[place[side]]] for side in Side}
        rng = random.Random(f"game {job.seed} {job.number}")
        position = job.position
        seconds: tuple[list[float], list[float]] = ([], [])
        random_until = len(position.moves) + job.random_plies
        reason = comment = forfeit = ""
        if self.adjudicator:
            self.adjudicator.clear()
        try:
            for side in Side:
                call(agents[side], "start_game", rng.getrandbits(32))
            while (winner := position.winner) is None:
                between_moves()
                if self.adjudicator and (
                    winner := self.adjudicator.winner(position, nodes=_ADJUDICATION_NODES)
                ):
                    reason = ADJUDICATION
                    break
                side = position.turn
                if len(position.moves) < random_until and takes_openings(agents[side]):
                    position = position.play(random_move(position, rng))
                else:
                    position = self._after_turn(agents[side], position, seconds[place[side]])
        except _OutOfTime:
            winner, reason = side.other, TIME
        except Forfeit as error:
            # A program's own messages may hold paths or secrets, so they stay out of the record.
            winner, reason, comment, forfeit = side.other, FORFEIT, error.cause, str(error)
        for at in job.pair:
            call(self.agents[at], "end_game", position, winner)
        white, black = (recorded_name(self.names[job.pair[place[side]]]) for side in Side)
        record = Record(position.origin, position.moves, white, black, winner, reason, comment)
        return GameResult(job.number, record, place[winner], seconds, forfeit)

    def stop_programs(self) -> None:
        """From any thread: end other programs' processes, so that nobody waits for them, and stop
        all pondering."""
        for agent in self.agents:
            if isinstance(agent, ExternalAgent) or ponders(agent):
                call(agent, "close")

    def _after_turn(self, agent: Agent, position: Position, seconds: list[float]) -> Position:
        left = (self.game_seconds or math.inf) - sum(seconds)
        if isinstance(agent, ExternalAgent):
            # A Botzone bot starts within its first move.
            startup = agent.program.startup if isinstance(agent, BotzoneAgent) else 0
            left += min(startup, seconds[0]) if seconds else 0
            agent.seconds_left = max(left, -agent.program.grace)
            left += agent.program.grace + (0 if seconds else startup)
        began = time.perf_counter()
        try:
            answer = _answer(agent, position, left)
        except Forfeit:
            if time.perf_counter() - began < left:
                raise
            raise _OutOfTime from None
        seconds.append(time.perf_counter() - began)
        if seconds[-1] > left:
            raise _OutOfTime
        try:
            return position.play(answer)
        except InputError as error:
            raise Forfeit(str(error)) from None


def _answer(agent: Agent, position: Position, seconds_left: float) -> Any:
    if seconds_left < math.inf and isinstance(agent, BuiltInAgent) and not agent.has_own_budget:
        return agent.think(position, share_of_game(seconds_left, position, _MOVE_OVERHEAD)).best
    return call(agent, "choose", position)
