"""Making a match's agents: a pair for each game that may run at once."""

import contextlib
import os
from collections.abc import Iterator

from plyforge.amazons.agents.names import AgentLike, agent_name, make_agent
from plyforge.amazons.arena.referee import Referee
from plyforge.amazons.endgame.solving import Endgame
from plyforge.amazons.players import Agent, Analyst
from plyforge.amazons.position import Position
from plyforge.amazons.protocols.external import ExternalAgent
from plyforge.core.hooks import call
from plyforge.core.specs import names_object
from plyforge.core.workers import thread_count


@contextlib.contextmanager
def seated(
    entrants: tuple[AgentLike, AgentLike], start: Position, games: int, cores: int, adjudicate: bool
) -> Iterator[list[Referee]]:
    """Referees with agents that are ready to play. What is made here is closed afterwards."""
    names = agent_name(entrants[0]), agent_name(entrants[1])
    with contextlib.ExitStack() as stack:

        def made(entrant: AgentLike, like: Agent | None = None) -> Agent:
            twin = like.twin() if isinstance(like, ExternalAgent) else None
            agent = twin or make_agent(entrant, start.size, threads=1)
            if agent is not entrant or isinstance(agent, ExternalAgent):
                stack.callback(call, agent, "close")
            if isinstance(agent, ExternalAgent):
                agent.check_start(start.origin)
            return agent

        tables = [(made(entrants[0]), made(entrants[1]))]
        if not any(map(_is_users_own, entrants)):
            first, second = tables[0]
            busy = max(getattr(agent, "threads", 1) for agent in tables[0])
            for _ in range(min(min(cores, thread_count(None)) // busy, games) - 1):
                tables.append((made(entrants[0], first), made(entrants[1], second)))
        referees = [Referee(agents, names, Endgame() if adjudicate else None) for agents in tables]
        for referee in referees:
            for compiled in (*referee.agents, referee.judge):
                if isinstance(compiled, Analyst | Endgame):
                    compiled.warm_up()
        yield referees


def _is_users_own(entrant: AgentLike) -> bool:
    """Then there is only one of it, and it may learn from game to game."""
    if isinstance(entrant, str):
        return names_object(entrant) and not os.path.exists(entrant)
    return not isinstance(entrant, os.PathLike)
