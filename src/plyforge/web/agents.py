"""The agents that a request may name: built-in ones, and the runs folder's models.

No text of a request reaches `make_agent`, which would take a path, a program or an import.
"""

import contextlib
import functools

from plyforge import tiles
from plyforge.amazons.agents import names as amazons_names
from plyforge.amazons.players import BuiltInAgent
from plyforge.core.errors import InputError, ModelError, quote
from plyforge.records.reading import AMAZONS
from plyforge.tiles.agent import built_in
from plyforge.tiles.agents import names as tile_names
from plyforge.tiles.formations.loading import agent_with_tables, load_table
from plyforge.tiles.models import Model
from plyforge.web import limits
from plyforge.web.runs import Checkpoint, RunsFolder, Version, checkpoint_of
from plyforge.web.schemas.amazons import AmazonsAgent
from plyforge.web.schemas.tiles import TileAgent

RUN = "run:"

Offer = dict[str, bool]  # by agent: whether it searches, and so takes a budget


def run_agents(runs: RunsFolder, game: str, size: str) -> Offer:
    models = {name: checkpoint_of(files) for name, files in runs.runs().items()}
    return {RUN + name: m.searches for name, m in models.items() if m and m.plays(game, size)}


def run_tables(
    runs: RunsFolder, game: tiles.Game, any_size: bool = False
) -> dict[str, tiles.EndgameTable]:
    """Those for this game and its odds. One that is damaged is left out."""
    found = {}
    for name, files in runs.runs().items():
        if (model := checkpoint_of(files)) and model.kind == tiles.EndgameTable.kind:
            with contextlib.suppress(ModelError):
                table = _stored_table(model.file)
                size = table.game.size if any_size else game.size
                if table.fits(tiles.Game(game.rules, size, game.spawn)):
                    found[RUN + name] = table
    return found


def run_table(runs: RunsFolder, agent: str) -> tiles.EndgameTable:
    model = checkpoint_of(runs.run(name := agent.removeprefix(RUN)))
    if model is None or model.kind != tiles.EndgameTable.kind:
        raise ModelError(f"The run {quote(name)} is not an endgame table.")
    return _stored_table(model.file)


def tile_agent(runs: RunsFolder, game: tiles.Game, choice: TileAgent) -> tiles.Agent:
    tables = run_tables(runs, game).values() if choice.tables else None
    return agent_with_tables(game, _plain_agent(runs, game, choice), tables)


def _plain_agent(runs: RunsFolder, game: tiles.Game, choice: TileAgent) -> tiles.Agent:
    if choice.agent.startswith(RUN):
        model = _stored(_checkpoint(runs, choice.agent, game.name, game.size).file)
        agent = model.agent(game, choice.depth, choice.seconds)
        if not (choice.depth or choice.seconds):
            agent.limit_time(limits.QUICK_SEARCH)  # a model's own budget may be any
        return agent
    offer = tile_names.built_in_agents(game)
    name = _offered(choice.agent, offer)
    budget = [f"depth={choice.depth}"] if choice.depth else []
    budget += [f"time={choice.seconds:f}s"] if choice.seconds else []
    if budget and offer[name]:
        return tiles.make_agent(game, f"{name}:{','.join(budget)}")
    named = tiles.make_agent(game, name)
    if "perfect" in offer and (ours := built_in(named)):
        ours.limit_time(limits.QUICK_SEARCH)  # a board off the solution can take seconds
    return named


def amazons_agent(runs: RunsFolder, size: int, choice: AmazonsAgent) -> BuiltInAgent:
    known = (
        _checkpoint(runs, choice.agent, AMAZONS, f"{size}x{size}").file.path
        if choice.agent.startswith(RUN)
        else _offered(choice.agent, amazons_names.built_in_agents(size))
    )
    return amazons_names.timed_agent(known, size, choice.seconds, threads=1, seed=choice.seed)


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


@functools.lru_cache(maxsize=32)
def _stored_table(model: Version) -> tiles.EndgameTable:
    return load_table(model.path)


@functools.lru_cache(maxsize=2)
def _stored(model: Version) -> Model:
    return tiles.load_model(model.path)
