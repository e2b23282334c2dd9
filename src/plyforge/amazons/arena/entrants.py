"""A match's agents, and the tables at which copies of them play."""

import contextlib
import copy
import os
from collections.abc import Iterator
from typing import NamedTuple

from plyforge.amazons.agents.names import AgentLike, make_agent
from plyforge.amazons.arena.referee import Fixture, Outcome, Referee
from plyforge.amazons.endgame.solving import Endgame
from plyforge.amazons.players import Agent, Analyst
from plyforge.amazons.position import Position
from plyforge.amazons.protocols.external import ExternalAgent
from plyforge.core.hooks import call
from plyforge.core.pools.pool import Tick, Worker
from plyforge.core.specs import names_object, shown_name


class Entrants(NamedTuple):
    agents: tuple[Agent, Agent]
    names: tuple[str, str]
    # A user's object is not copied within a process, since it may learn from game to game.
    are_users_own: bool

    @property
    def cores(self) -> int:
        """That one game keeps busy."""
        built_in = (agent for agent in self.agents if isinstance(agent, Analyst | ExternalAgent))
        return max((getattr(agent, "threads", 1) for agent in built_in), default=1)


@contextlib.contextmanager
def entered(a: AgentLike, b: AgentLike, start: Position) -> Iterator[Entrants]:
    """What is made here is closed afterwards."""
    with contextlib.ExitStack() as stack:

        def made(entrant: AgentLike) -> Agent:
            agent = make_agent(entrant, start.size, threads=1)
            if agent is not entrant or isinstance(agent, ExternalAgent):
                stack.callback(call, agent, "close")
            if isinstance(agent, ExternalAgent):
                agent.check_start(start.origin)
            return agent

        names = shown_name(a), shown_name(b)
        yield Entrants((made(a), made(b)), names, _is_users_own(a) or _is_users_own(b))


class Table(Worker[Fixture, Outcome]):
    def __init__(self, entrants: Entrants, adjudicate: bool, runs_inline: bool) -> None:
        self.runs_inline = runs_inline
        first, second = entrants.agents if self.runs_inline else map(copy.copy, entrants.agents)
        self._referee = Referee((first, second), entrants.names, Endgame() if adjudicate else None)
        for compiled in (first, second, self._referee.judge):
            if isinstance(compiled, Analyst | Endgame):
                compiled.warm_up()

    def play(self, job: Fixture, tick: Tick) -> Outcome:
        try:
            return self._referee.play(job, tick)
        except BaseException:
            self.close()  # a program may have been started since the table was closed
            raise

    def close(self) -> None:
        self._referee.stop_programs()


def _is_users_own(entrant: AgentLike) -> bool:
    if isinstance(entrant, str):
        return names_object(entrant) and not os.path.exists(entrant)
    return not isinstance(entrant, os.PathLike)
