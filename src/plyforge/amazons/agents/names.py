"""How a name, a path or an object becomes an agent."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from plyforge.amazons import book
from plyforge.amazons.agents.alphabeta import ALPHA_BETA_OPTIONS, AlphaBetaAgent
from plyforge.amazons.agents.best import BestAgent
from plyforge.amazons.agents.engine import BEST_OPTIONS, MCTS_OPTIONS, MctsAgent
from plyforge.amazons.agents.simple import GreedyAgent, RandomAgent
from plyforge.amazons.agents.zero import ZERO_OPTIONS, ZeroAgent
from plyforge.amazons.evaluation import models as evaluator
from plyforge.amazons.evaluation.choice import MODEL_OPTIONS
from plyforge.amazons.moves import board_size
from plyforge.amazons.players import Agent, BuiltInAgent, ValueNetwork
from plyforge.amazons.protocols.external import external_agent
from plyforge.amazons.protocols.program import EXEC, SIZES, Program
from plyforge.amazons.zero import models as zero
from plyforge.core.callbacks import VALUES
from plyforge.core.checks import choose_seed
from plyforge.core.errors import AgentError, InputError, ModelError, quote
from plyforge.core.jsontext import parse_json
from plyforge.core.modelfile import parsing, read_metadata
from plyforge.core.specs import is_users_object, object_or_path, spec_name, spec_options
from plyforge.core.textio import PathLike
from plyforge.core.threads import thread_count

AgentLike = Agent | ValueNetwork | PathLike


class _Setup(NamedTuple):
    """What a builder needs besides the agent's own options."""

    size: int
    threads: int  # unless its own options say otherwise
    seed: int


class ModelInfo(NamedTuple):
    """What an Amazons model's metadata says about playing it."""

    agent: str  # the name of the built-in agent that plays it
    size: int | None  # None if it plays on any board
    needs_code: bool  # it holds only the weights of a user's own module


_Builder = Callable[[_Setup, dict[str, Any]], Agent]

# Each name's builder, and the options that it takes.
_BY_NAME: dict[str, tuple[_Builder, tuple[str, ...]]] = {
    "best": (lambda setup, options: BestAgent(setup.size, setup.threads, options), BEST_OPTIONS),
    "mcts": (lambda setup, options: MctsAgent(setup.size, setup.threads, options), MCTS_OPTIONS),
    "zero": (lambda setup, options: ZeroAgent(*setup, options), ZERO_OPTIONS),
    "alphabeta": (lambda setup, options: AlphaBetaAgent(setup.size, options), ALPHA_BETA_OPTIONS),
    "greedy": (lambda setup, options: GreedyAgent(setup.size, options), MODEL_OPTIONS),
    "random": (lambda setup, options: RandomAgent(setup.seed), ()),
}
# The agent that plays each kind of model.
AGENT_BY_KIND = {zero.KIND: "zero", evaluator.KIND: "mcts", book.KIND: "best"}


def make_agent(
    agent: AgentLike = "best",
    size: int = 10,
    *,
    model: Any = None,
    threads: int | None = None,
    seed: int | None = None,
) -> Agent:
    """Build an agent from its name, a model's path, or `package.module:object`.

    An object that already is an agent is returned as it is. `model` is a function or a network of
    your own, for the name "mcts", "alphabeta" or "greedy".
    """
    setup = _Setup(board_size(size), thread_count(threads), choose_seed(seed))
    if model is not None:
        build, allowed = _BY_NAME.get(spec_name(str(agent)), _BY_NAME["random"])
        if "others" not in allowed or "model" in (options := spec_options(str(agent), allowed)):
            raise InputError("model goes with mcts, alphabeta or greedy, with none in its name.")
        return build(setup, {**options, "model": model})
    if isinstance(agent, str):
        if spec_name(agent) == EXEC:
            return external_agent(agent, setup.size)
        if spec_name(agent) in _BY_NAME and not is_users_object(agent):
            build, allowed = _BY_NAME[spec_name(agent)]
            return build(setup, spec_options(agent, allowed))
        agent = object_or_path(agent, "an Amazons agent", [*_BY_NAME, EXEC])
    if isinstance(agent, str | os.PathLike):
        build, allowed = _BY_NAME[_read_model_info(Path(agent)).agent]
        return build(setup, {"model" if "model" in allowed else "book": os.fspath(agent)})
    if hasattr(agent, VALUES) and not isinstance(agent, type | Agent):
        return GreedyAgent(setup.size, {"model": agent})
    if isinstance(agent, type) or not isinstance(agent, Agent):
        raise AgentError(
            f"{quote(agent)} is not an agent: give an object with a choose method, or a network "
            f"with {VALUES}."
        )
    return agent


def timed_agent(
    agent: PathLike, size: int, seconds: float, *, threads: int | None, seed: int | None
) -> BuiltInAgent:
    """A built-in agent or a model that has `seconds` for each move, in place of its own budget."""
    player = make_agent(agent, size, threads=threads, seed=seed)
    if not isinstance(player, BuiltInAgent):
        raise AgentError(f"{quote(agent)} keeps its own time. Give a built-in agent or a model.")
    player.set_move_time(seconds)
    return player


def built_in_agents(size: int) -> dict[str, bool]:
    """The names that can play a board size with no options, and whether each takes a budget."""
    return {
        name: "time" in options
        for name, (_, options) in _BY_NAME.items()
        if name != "zero" or size in zero.BUNDLED_SIZES
    }


def required_size(agent: AgentLike) -> int | None:
    """The one board size on which an agent plays, if there is only one."""
    if isinstance(agent, str) and spec_name(agent) == EXEC:
        return SIZES[Program.parse(agent).protocol]
    if isinstance(agent, str) and spec_name(agent) in _BY_NAME and not is_users_object(agent):
        options = spec_options(agent, _BY_NAME[spec_name(agent)][1])
        files = (options[key] for key in ("model", "book") if os.path.isfile(options.get(key, "")))
        return next(filter(None, (_read_model_info(Path(file)).size for file in files)), None)
    if isinstance(agent, str | os.PathLike) and os.path.isfile(agent):
        return _read_model_info(Path(agent)).size
    return None


def model_info(path: Path, metadata: Mapping[str, str]) -> ModelInfo | None:
    """None if the model is not for Amazons. Damaged metadata raises a `ModelError`."""
    if (kind := metadata.get("kind")) not in AGENT_BY_KIND:
        return None
    with parsing(path):
        size = None if metadata["size"] == "any" else board_size(metadata["size"])
        needs_code = kind == zero.KIND and "module" in parse_json(metadata["network"])
    return ModelInfo(AGENT_BY_KIND[kind], size, needs_code)


def _read_model_info(path: Path) -> ModelInfo:
    metadata = read_metadata(path)
    if (info := model_info(path, metadata)) is None:
        raise ModelError(
            f"{path} is of the kind {quote(metadata.get('kind'))}, for the game "
            f"{quote(metadata.get('game', 'unknown'))}, so it cannot play Amazons."
        )
    return info
