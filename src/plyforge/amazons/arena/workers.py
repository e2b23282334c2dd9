"""The agents of a match or a tournament, and the workers that play copies of them."""

import contextlib
import copy
import math
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plyforge.amazons.agents.names import AgentLike, make_agent
from plyforge.amazons.arena.referee import GameJob, GameResult, Referee, ponders
from plyforge.amazons.endgame.solving import EndgameSolver
from plyforge.amazons.players import Agent, BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.amazons.protocols.external import ExternalAgent
from plyforge.core.hooks import call
from plyforge.core.pickling import Picklable
from plyforge.core.pools.pool import Tick, Worker
from plyforge.core.specs import names_object, shown_name


class Entrants(NamedTuple):
    agents: tuple[Agent, ...]
    names: tuple[str, ...]
    # A user's object is not copied within a process, since it may learn from game to game.
    are_users_own: bool

    @property
    def cores(self) -> int:
        """How many cores one game keeps busy."""
        known = [each for each in self.agents if isinstance(each, BuiltInAgent | ExternalAgent)]
        most, second, *_ = sorted([getattr(each, "threads", 1) for each in known] + [1, 1])[::-1]
        return int(most + second if any(map(ponders, known)) else most)


@contextlib.contextmanager
def open_entrants(
    entered: Sequence[AgentLike], start: Position, game_seconds: float | None
) -> Iterator[Entrants]:
    """Build the agents, and close those built here on exit."""
    with contextlib.ExitStack() as stack:

        def made(given: AgentLike) -> Agent:
            agent = make_agent(given, start.size, threads=1)
            if agent is not given or isinstance(agent, ExternalAgent):
                stack.callback(call, agent, "close")
            if isinstance(agent, ExternalAgent):
                agent.check_start(start.origin)
                agent.seconds_left = game_seconds or math.inf  # for a trial turn
            return agent

        agents, names = tuple(map(made, entered)), tuple(map(shown_name, entered))
        yield Entrants(agents, names, any(map(_is_users_own, entered)))


class MatchWorker(Worker[GameJob, GameResult]):
    def __init__(
        self, entrants: Entrants, adjudicate: bool, game_seconds: float | None, runs_inline: bool
    ) -> None:
        self.runs_inline = runs_inline
        agents = entrants.agents if runs_inline else tuple(map(copy.copy, entrants.agents))
        solver = EndgameSolver() if adjudicate else None
        self._referee = Referee(agents, entrants.names, solver, game_seconds)
        for compiled in (*agents, solver):
            if isinstance(compiled, BuiltInAgent | EndgameSolver):
                compiled.warm_up()

    def play(self, job: GameJob, tick: Tick) -> GameResult:
        for at, agent in enumerate(self._referee.agents):
            # A large field's trees would not all fit in memory.
            if isinstance(agent, BuiltInAgent) and isinstance(agent, Picklable):
                if at not in job.pair:
                    agent.drop_cached()
                elif len(self._referee.agents) > len(job.pair):
                    agent.warm_up()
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
