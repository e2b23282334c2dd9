"""The agents that a request may name: built-in ones, and the runs folder's models.

No text of a request reaches `make_agent`, which would take a path, a program or an import.
"""

import contextlib
import functools
from typing import Any

from plyforge import amazons, tiles
from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.zero.models import bundled_path
from plyforge.core.errors import InputError, ModelError, quote
from plyforge.core.hooks import call
from plyforge.records.reading import AMAZONS
from plyforge.tiles.models import StoredModel
from plyforge.tiles.search.solver import solves_at_once
from plyforge.web import limits
from plyforge.web.runs import Checkpoint, RunsFolder, Version, checkpoint_of
from plyforge.web.schemas.amazons import AmazonsAgent
from plyforge.web.schemas.tiles import TileAgent
from plyforge.web.solved import SolvedAgent

RUN = "run:"

Offer = dict[str, bool]  # by agent: whether it searches, and so takes a budget


def tile_agents(game: tiles.Game) -> Offer:
    searches = dict.fromkeys(("best", "expectimax", "minimax"), True)
    perfect = {"perfect": False} if _is_solvable(game) else {}
    return searches | perfect | {"greedy": False, "random": False}


def amazons_agents(size: int) -> Offer:
    zero = {}
    with contextlib.suppress(ModelError):
        zero = {"zero": True} if bundled_path(size).is_file() else {}
    return {"best": True, "mcts": True} | zero | {"greedy": False, "random": False}


def run_agents(runs: RunsFolder, game: str, size: str) -> Offer:
    models = {name: checkpoint_of(files) for name, files in runs.runs().items()}
    return {RUN + name: m.searches for name, m in models.items() if m and m.plays(game, size)}


def tile_agent(runs: RunsFolder, game: tiles.Game, choice: TileAgent) -> tiles.Agent:
    if choice.agent.startswith(RUN):
        model = _stored(_checkpoint(runs, choice.agent, game.name, game.size).file)
        return _run_agent(game, model, choice)
    offer = tile_agents(game)
    name = _offered(choice.agent, offer)
    budget = [f"depth={choice.depth}"] if choice.depth else []
    budget += [f"time={choice.seconds:f}s"] if choice.seconds else []
    if name == "best" and not budget and solves_at_once(game):
        if "perfect" in offer:
            return SolvedAgent(game, otherwise="expectimax")
        name = "expectimax"
    if name == "perfect":
        return SolvedAgent(game)
    return tiles.make_agent(game, f"{name}:{','.join(budget)}" if budget and offer[name] else name)


def amazons_agent(runs: RunsFolder, size: int, choice: AmazonsAgent) -> BuiltInAgent:
    known = (
        _checkpoint(runs, choice.agent, AMAZONS, f"{size}x{size}").file.path
        if choice.agent.startswith(RUN)
        else _offered(choice.agent, amazons_agents(size))
    )
    agent = amazons.make_agent(known, size, threads=1, seed=choice.seed)
    assert isinstance(agent, BuiltInAgent)
    return _Clocked(agent, choice.seconds)


class _Clocked(BuiltInAgent):
    """An agent whose every search has the same time, in place of its own budget."""

    def __init__(self, agent: BuiltInAgent, seconds: float) -> None:
        self._agent, self._seconds = agent, seconds

    def warm_up(self) -> None:
        self._agent.warm_up()

    def start_game(self, seed: int) -> None:
        call(self._agent, "start_game", seed)

    def analyse(
        self, position: amazons.Position, *, seconds: float | None = None, count: int = 1
    ) -> amazons.Advice:
        return self._agent.analyse(position, seconds=self._seconds, count=count)


def _offered(name: str, offer: Offer) -> str:
    if name not in offer:
        raise InputError(
            f"{quote(name)} is not an agent for this board. Give {', '.join(offer)} or "
            f"{RUN}NAME, with no options: a budget has fields of its own."
        )
    return name


def _checkpoint(runs: RunsFolder, agent: str, game: str, size: str) -> Checkpoint:
    name = agent.removeprefix(RUN)
    if (model := checkpoint_of(runs.run(name))) is None:
        raise ModelError(f"The run {quote(name)} has no checkpoint that the server can play.")
    if not model.plays(game, size):
        board = f" on {model.size}" if model.size else ""
        raise ModelError(f"The run {quote(name)} plays {model.game}{board}, not {game} on {size}.")
    return model


def _run_agent(game: tiles.Game, model: StoredModel, choice: TileAgent) -> tiles.Agent:
    """As the model plays from the command line; or, with a budget, at the leaves of a search."""
    budget: dict[str, Any] = {"depth": choice.depth, "time": choice.seconds}
    if isinstance(model, tiles.Heuristic):
        if not any(budget.values()):
            budget = {"depth": model.metadata.get("depth"), "time": limits.QUICK_SEARCH}
        search = tiles.Minimax if model.metadata.get("search") == "minimax" else tiles.Expectimax
        return search(game, model=model, **budget)
    if isinstance(model, tiles.Network) and any(budget.values()):
        return tiles.Expectimax(game, model=model, **budget)
    return tiles.make_agent(game, model)


def _is_solvable(game: tiles.Game) -> bool:
    """Within about a second. Only the usual odds are, so that few solutions need keeping."""
    return game == tiles.Game(game.rules, game.size) and solves_at_once(game)


@functools.lru_cache(maxsize=2)
def _stored(model: Version) -> StoredModel:
    return tiles.load_model(model.path)
