"""One game between two agents."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from plyforge.amazons.arena.openings import random_move
from plyforge.amazons.endgame.solving import EndgameSolver
from plyforge.amazons.formats.record import ADJUDICATION, FORFEIT, Record
from plyforge.amazons.moves import Side
from plyforge.amazons.players import Agent
from plyforge.amazons.position import Position
from plyforge.amazons.protocols.external import ExternalAgent
from plyforge.amazons.protocols.process import Forfeit
from plyforge.amazons.protocols.program import recorded_name
from plyforge.core.errors import InputError
from plyforge.core.hooks import call

_ADJUDICATION_NODES = 500


class GameJob(NamedTuple):
    """All that a game depends on, besides its agents."""

    number: int  # from 0; the first agent is White in even games
    seed: int  # the match's
    position: Position
    # For this many plies, an agent that takes openings has random moves played for it.
    random_plies: int = 0


class GameResult(NamedTuple):
    """Agents are numbered 0 and 1, as they were given."""

    number: int
    record: Record
    winner: int
    move_seconds: tuple[list[float], list[float]]
    forfeit: str = ""  # how it was forfeited


def takes_openings(agent: Agent) -> bool:
    return not isinstance(agent, ExternalAgent) or agent.takes_openings()


@dataclass(frozen=True)
class Referee:
    """Two agents, which play one game at a time."""

    agents: tuple[Agent, Agent]
    names: tuple[str, str]
    adjudicator: EndgameSolver | None = None  # ends a game as soon as it can prove the winner

    def play(self, job: GameJob, between_moves: Callable[[], None] = lambda: None) -> GameResult:
        """An agent forfeits the game by an illegal move, or if its program fails."""
        agent_of = {Side.WHITE: job.number % 2, Side.BLACK: 1 - job.number % 2}
        rng = random.Random(f"game {job.seed} {job.number}")
        position = job.position
        seconds: tuple[list[float], list[float]] = ([], [])
        random_until = len(position.moves) + job.random_plies
        reason = comment = forfeit = ""
        if self.adjudicator:
            self.adjudicator.clear()
        try:
            for side in Side:
                call(self.agents[agent_of[side]], "start_game", rng.getrandbits(32))
            while (winner := position.winner) is None:
                between_moves()
                if self.adjudicator and (
                    winner := self.adjudicator.winner(position, nodes=_ADJUDICATION_NODES)
                ):
                    reason = ADJUDICATION
                    break
                side = position.turn
                agent = self.agents[agent_of[side]]
                if len(position.moves) < random_until and takes_openings(agent):
                    position = position.play(random_move(position, rng))
                else:
                    position = _after_turn(agent, position, seconds[agent_of[side]])
        except Forfeit as error:
            # A program's own messages may hold paths or secrets, so they stay out of the record.
            winner, reason, comment, forfeit = side.other, FORFEIT, error.cause, str(error)
        for agent in self.agents:
            call(agent, "end_game", position, winner)
        white, black = (recorded_name(self.names[agent_of[side]]) for side in Side)
        record = Record(position.origin, position.moves, white, black, winner, reason, comment)
        return GameResult(job.number, record, agent_of[winner], seconds, forfeit)

    def stop_programs(self) -> None:
        """From any thread: end other programs' processes, so that nobody waits for them."""
        for agent in self.agents:
            if isinstance(agent, ExternalAgent):
                agent.close()


def _after_turn(agent: Agent, position: Position, seconds: list[float]) -> Position:
    began = time.perf_counter()
    answer = call(agent, "choose", position)
    seconds.append(time.perf_counter() - began)
    try:
        return position.play(answer)
    except InputError as error:
        raise Forfeit(str(error)) from None
