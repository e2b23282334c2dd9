"""A match's two agents, and the workers that play copies of them."""

import contextlib
import copy
import os
from collections.abc import Iterator
from typing import NamedTuple

from plyforge.amazons.agents.names import AgentLike, make_agent
from plyforge.amazons.arena.referee import GameJob, GameResult, Referee
from plyforge.amazons.endgame.solving import EndgameSolver
from plyforge.amazons.players import Agent, BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.amazons.protocols.external import ExternalAgent
from plyforge.core.hooks import call
from plyforge.core.pools.pool import Tick, Worker
from plyforge.core.specs import names_object, shown_name


class Pairing(NamedTuple):
    agents: tuple[Agent, Agent]
    names: tuple[str, str]
    # A user's object is not copied within a process, since it may learn from game to game.
    are_users_own: bool

    @property
    def cores(self) -> int:
        """How many cores one game keeps busy."""
        known = [each for each in self.agents if isinstance(each, BuiltInAgent | ExternalAgent)]
        return max((getattr(agent, "threads", 1) for agent in known), default=1)


@contextlib.contextmanager
def open_pairing(a: AgentLike, b: AgentLike, start: Position) -> Iterator[Pairing]:
    """Build both agents, and close those built here on exit."""
    with contextlib.ExitStack() as stack:

        def made(given: AgentLike) -> Agent:
            agent = make_agent(given, start.size, threads=1)
            if agent is not given or isinstance(agent, ExternalAgent):
                stack.callback(call, agent, "close")
            if isinstance(agent, ExternalAgent):
                agent.check_start(start.origin)
            return agent

        names = shown_name(a), shown_name(b)
        yield Pairing((made(a), made(b)), names, _is_users_own(a) or _is_users_own(b))


class MatchWorker(Worker[GameJob, GameResult]):
    def __init__(self, pairing: Pairing, adjudicate: bool, runs_inline: bool) -> None:
        self.runs_inline = runs_inline
        first, second = pairing.agents if self.runs_inline else map(copy.copy, pairing.agents)
        solver = EndgameSolver() if adjudicate else None
        self._referee = Referee((first, second), pairing.names, solver)
        for compiled in (first, second, solver):
            if isinstance(compiled, BuiltInAgent | EndgameSolver):
                compiled.warm_up()

    def play(self, job: GameJob, tick: Tick) -> GameResult:
        try:
            return self._referee.play(job, tick)
        except BaseException:
            self.close()  # a program may have been started since the last close
            raise

    def close(self) -> None:
        self._referee.stop_programs()


def _is_users_own(given: AgentLike) -> bool:
    if isinstance(given, str):
        return names_object(given) and not os.path.exists(given)
    return not isinstance(given, os.PathLike)
