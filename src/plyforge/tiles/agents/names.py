"""How a name, a path or an object becomes an agent."""

import os
from collections.abc import Callable
from typing import Any

from plyforge.core.errors import AgentError, quote
from plyforge.core.specs import (
    is_users_object,
    object_or_path,
    spec_name,
    spec_options,
    switch,
)
from plyforge.core.textio import PathLike
from plyforge.tiles.agents.baselines import GreedyAgent, RandomAgent
from plyforge.tiles.agents.outside import OutsideAgent, is_outside
from plyforge.tiles.agents.perfect import PerfectAgent
from plyforge.tiles.agents.searching import Expectimax, Minimax
from plyforge.tiles.bundled import has_champion
from plyforge.tiles.evaluator import HEURISTIC_TERMS
from plyforge.tiles.models import Model, load_model
from plyforge.tiles.protocols import Agent, PolicyNetwork, ValueNetwork
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.search.solver import solves_at_once, solves_soon

AgentLike = Agent | ValueNetwork | PolicyNetwork | Model | PathLike


def _best(game: Game, **limits: Any) -> Agent:
    if has_champion(game):
        return Expectimax(game, model="best", selective="depth" not in limits, **limits)
    if solves_at_once(game) and not limits:
        return PerfectAgent(game, otherwise=Expectimax)
    return Expectimax(game, **limits)


_WEIGHTS = (*HEURISTIC_TERMS, "loss", "monotonicity_power", "clutter_power", "others")
_SEARCH_OPTIONS = ("depth", "time", "model", "table", "rewards", *_WEIGHTS)
_BY_NAME: dict[str, tuple[Callable[..., Agent], tuple[str, ...]]] = {
    "best": (_best, ("depth", "time")),
    "expectimax": (Expectimax, (*_SEARCH_OPTIONS, "cutoff", "downgrade", "selective")),
    "minimax": (Minimax, _SEARCH_OPTIONS),
    "perfect": (PerfectAgent, ()),
    "greedy": (lambda game: GreedyAgent(), ()),
    "random": (lambda game: RandomAgent(), ()),
}


def make_agent(game: GameLike, agent: AgentLike = "best") -> Agent:
    """Build an agent from its name, a model or its path, or `package.module:object`.

    An object that already is an agent is returned as it is.
    """
    game = as_game(game)
    if isinstance(agent, str):
        if spec_name(agent) in _BY_NAME and not is_users_object(agent):
            build, allowed = _BY_NAME[spec_name(agent)]
            options: dict[str, Any] = spec_options(agent, allowed)
            for name in options.keys() & {"table", "selective", "rewards"}:
                options[name] = switch(name, options[name])
            if weights := {name: options.pop(name) for name in _WEIGHTS if name in options}:
                options["weights"] = weights
            return build(game, **options)
        agent = object_or_path(agent, "an agent", _BY_NAME)
    if isinstance(agent, str | os.PathLike):
        agent = load_model(agent)
    if isinstance(agent, Model):
        agent.check_game(game)
        return agent.agent(game)
    if is_outside(agent) and not isinstance(agent, Agent):
        return OutsideAgent(agent, game)
    if isinstance(agent, type) or not isinstance(agent, Agent):
        raise AgentError(
            f"{quote(agent)} is not an agent: give an object with a choose method, or a network "
            "with value_batch or policy_batch."
        )
    return agent


def built_in_agents(game: Game) -> dict[str, bool]:
    """Those that can play this game within seconds, and whether each takes a budget."""
    names = {name: "depth" in options for name, (_, options) in _BY_NAME.items()}
    return {name: names[name] for name in names if name != "perfect" or solves_soon(game)}
