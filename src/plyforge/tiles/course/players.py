"""The two players of a run, from the framework's `key=value key=value` arguments."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plyforge.core.checks import choose_seed, real_number, whole_number
from plyforge.core.errors import InputError, ModelError, quote
from plyforge.core.memory import require_memory, zeros
from plyforge.core.notices import notify
from plyforge.core.runs import Budget
from plyforge.core.storage import prepare_output
from plyforge.tiles.agent import BuiltInAgent
from plyforge.tiles.agents.names import make_agent
from plyforge.tiles.course.learner import LearningAgent
from plyforge.tiles.course.weights import weights_path
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import refuse_cell_numbers
from plyforge.tiles.ntuple.presets import choose_settings
from plyforge.tiles.ntuple.settings import table_layout
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.rules import BUILT_IN, Game
from plyforge.tiles.spawners import built_in_spawner, make_spawner

_NETWORK_KEYS = ("alpha", "load", "save", "init", "patterns")
_PLAY_KEYS = ("name", "seed", "agent", *_NETWORK_KEYS, "role")
_EVIL_KEYS = ("name", "seed", "agent", "load", "role")
_PAIR = re.compile(r"""([^\s=]*+)(?:=(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_LARGEST_STEP = 0.5  # of its error, by which one update may move a board's value


@dataclass(frozen=True)
class Players:
    agent: Agent
    spawner: Spawner
    names: tuple[str, str]
    seed: int
    network: Network | None  # the player's, if it has one
    alpha: float  # for each weight
    load: Path | None  # the network's files
    save: Path | None


def parse_pairs(flag: str, text: str, known: Collection[str]) -> dict[str, str]:
    """A later pair replaces an earlier one, as in the framework. A value may be in quotes."""
    pairs = {}
    for key, *values in _PAIR.findall(text):
        value = "".join(values)
        if (key or value) and key.lower() not in known:
            raise InputError(f"{flag} has no key {quote(key)}. Its keys are {', '.join(known)}.")
        if key and not value and key.lower() != "init":
            raise InputError(f"In {flag}, give {key} a value, as {key}=VALUE, with no spaces.")
        if key:
            pairs[key.lower()] = value
    return pairs


def make_players(
    game: Game, play: str, evil: str, games: int, seed: int | None, force: bool
) -> Players:
    """`games` is how many are to be played, which sizes a new network."""
    own, other = parse_pairs("--play", play, _PLAY_KEYS), parse_pairs("--evil", evil, _EVIL_KEYS)
    for flag, pairs in (("--play", own), ("--evil", other)):
        if "agent" in pairs and (clash := pairs.keys() & _NETWORK_KEYS):
            raise InputError(f"In {flag}, {min(clash)} is for a network, so leave out agent.")
    seed = _one_seed(seed, own.get("seed"), other.get("seed"))
    alpha = real_number("alpha", own.get("alpha", 0), 0, 1)
    against = f"evil:model={other['load']}" if "load" in other else other.get("agent", "random")
    spawner = make_spawner(game, against)
    if alpha and not built_in_spawner(spawner):
        raise InputError("Training runs compiled, so the spawner must be random or evil.")
    save = weights_path(own["save"], force) if "save" in own else None
    network = _network(game, own, games) if own.keys() & _NETWORK_KEYS else None
    if network is not None:
        alpha = _stable(alpha, network)
        if save is not None:
            prepare_output(save, network.weights.nbytes)
    if network is not None and alpha:
        agent: Agent = LearningAgent(network, alpha)
    else:
        agent = make_agent(game, network or own.get("agent", "random"))
    if isinstance(agent, BuiltInAgent):
        agent.can_get_stuck = False  # the framework's games are played to the end
    names = own.get("name", "player"), other.get("name", "evil")
    load = Path(own["load"]) if "load" in own else None
    return Players(agent, spawner, names, seed, network, alpha, load, save)


def _one_seed(*seeds: int | str | None) -> int:
    """One stream serves both players, so every seed that is given goes into it."""
    combined = None
    for seed in (seed for seed in seeds if seed is not None):
        combined = ((combined or 0) * 1_000_003 + whole_number("seed", seed, 0)) % 2**63
    return choose_seed(combined)


def _network(game: Game, pairs: dict[str, str], games: int) -> Network:
    if "load" in pairs:
        if "patterns" in pairs:
            raise InputError("A loaded network keeps its patterns, so leave out patterns.")
        network = Network.of(pairs["load"], "Play it with agent=FILE.")
        if network.game.rules != game.rules and network.game.name in BUILT_IN:
            name = network.game.name
            raise ModelError(f"{pairs['load']} is for {name}, not {game.name}. Give --game={name}.")
        network.check_game(game)
        return network
    if games and "alpha" not in pairs:
        notify("The network is new, and without alpha it will not learn. Try alpha=0.0025.")
    refuse_cell_numbers(pairs.get("patterns"), game)
    given = {"method": "td"} | {key: pairs[key] for key in pairs.keys() & {"patterns"}}
    layout = table_layout(game, choose_settings(game, None, given, Budget(games=max(games, 1)), 1))
    require_memory(4 * layout.size, "These tables", "Choose smaller patterns.")
    return Network(game, layout, zeros((1, layout.size), np.float32))


def _stable(alpha: float, network: Network) -> float:
    """A rate that suits a few weights would make a board with many overshoot, and diverge."""
    features = len(network.layout.features)
    if alpha * features <= _LARGEST_STEP:
        return alpha
    notify(
        f"alpha is for each weight, and a board here reads {features}, so {alpha:g} is too high "
        f"to learn well. Using {_LARGEST_STEP / features:g}; for long runs, try 0.0025."
    )
    return _LARGEST_STEP / features
