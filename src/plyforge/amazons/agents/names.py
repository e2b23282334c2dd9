"""How a name, a path or an object becomes an agent."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from plyforge.amazons.agents.engine import BEST_OPTIONS, MCTS_OPTIONS, MctsAgent
from plyforge.amazons.agents.simple import GreedyAgent, RandomAgent
from plyforge.amazons.agents.zero import ZERO_OPTIONS, ZeroAgent
from plyforge.amazons.moves import board_size
from plyforge.amazons.players import Agent
from plyforge.amazons.protocols.external import external_agent
from plyforge.amazons.protocols.program import EXEC, SIZES, Program
from plyforge.core.checks import choose_seed
from plyforge.core.errors import AgentError, ModelError, quote
from plyforge.core.modelfile import parsing, read_file
from plyforge.core.specs import (
    is_users_object,
    object_or_path,
    spec_name,
    spec_options,
)
from plyforge.core.textio import PathLike
from plyforge.core.threads import thread_count

AgentLike = Agent | PathLike


class Seat(NamedTuple):
    """Where an agent is to play."""

    size: int
    threads: int  # unless its own options say otherwise
    seed: int


Builder = Callable[[Seat, dict[str, str]], Agent]

# Each name's builder, and the options that it takes.
_BY_NAME: dict[str, tuple[Builder, tuple[str, ...]]] = {
    "best": (
        lambda seat, options: MctsAgent(options | {"model": "learned"}, seat.threads),
        BEST_OPTIONS,
    ),
    "mcts": (lambda seat, options: MctsAgent(options, seat.threads), MCTS_OPTIONS),
    "greedy": (lambda seat, options: GreedyAgent(), ()),
    "random": (lambda seat, options: RandomAgent(seat.seed), ()),
    "zero": (lambda seat, options: ZeroAgent(seat.size, seat.seed, options), ZERO_OPTIONS),
}
# The agent that plays each kind of model.
_BY_KIND = {"alphazero": "zero", "evaluator": "mcts"}


def make_agent(
    agent: AgentLike = "best",
    size: int = 10,
    *,
    threads: int | None = None,
    seed: int | None = None,
) -> Agent:
    """Build an agent from its name, a model's path, or `package.module:object`.

    An object that already is an agent is returned as it is.
    """
    seat = Seat(board_size(size), thread_count(threads), choose_seed(seed))
    if isinstance(agent, str):
        if spec_name(agent) == EXEC:
            return external_agent(agent, seat.size)
        if spec_name(agent) in _BY_NAME and not is_users_object(agent):
            build, allowed = _BY_NAME[spec_name(agent)]
            return build(seat, spec_options(agent, allowed))
        agent = object_or_path(agent, "an Amazons agent", [*_BY_NAME, EXEC])
    if isinstance(agent, str | os.PathLike):
        build, _ = _BY_NAME[_model_facts(agent)[0]]
        return build(seat, {"model": os.fspath(agent)})
    if isinstance(agent, type) or not isinstance(agent, Agent):
        raise AgentError(f"{quote(agent)} is not an agent: give an object with a choose method.")
    return agent


def required_size(agent: AgentLike) -> int | None:
    """The one board size on which an agent plays, if there is only one."""
    if isinstance(agent, str) and spec_name(agent) == EXEC:
        return SIZES[Program.parse(agent).protocol]
    if isinstance(agent, str) and spec_name(agent) in _BY_NAME and not is_users_object(agent):
        agent = spec_options(agent, _BY_NAME[spec_name(agent)][1]).get("model", "")
    if isinstance(agent, str | os.PathLike) and os.path.isfile(agent):
        return _model_facts(agent)[1]
    return None


def _model_facts(model: PathLike) -> tuple[str, int | None]:
    """The name of the agent that plays a model, and its board's size if it has one."""
    metadata = read_file(Path(model)).metadata
    if metadata.get("kind") not in _BY_KIND:
        raise ModelError(
            f"{model} is of the kind {quote(metadata.get('kind'))}, for the game "
            f"{quote(metadata.get('game', 'unknown'))}, so it cannot play Amazons."
        )
    with parsing(Path(model)):
        size = None if metadata["size"] == "any" else board_size(metadata["size"])
    return _BY_KIND[metadata["kind"]], size
