"""The two players of a run, from the framework's `key=value key=value` arguments."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from plyforge.core.checks import choose_seed, one_of, real_number, whole_number
from plyforge.core.errors import InputError, ModelError, quote
from plyforge.core.notices import notify
from plyforge.core.storage import prepare_output
from plyforge.core.units import format_bytes
from plyforge.tiles.agent import BuiltInAgent
from plyforge.tiles.agents.names import make_agent
from plyforge.tiles.course.learner import Learning, LearningAgent
from plyforge.tiles.course.weights import weights_path
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import refuse_cell_numbers
from plyforge.tiles.ntuple.presets import plain_layout
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.rules import BUILT_IN, Game
from plyforge.tiles.spawners import built_in_spawner, make_spawner

_NETWORK_KEYS = ("alpha", "load", "save", "init", "patterns", "ranks", "method", "lambda", "depth")
_PLAY_KEYS = ("name", "seed", "agent", *_NETWORK_KEYS, "role")
_EVIL_KEYS = ("name", "seed", "agent", "load", "role")
_PAIR = re.compile(r"""([^\s=]*+)(?:=(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_LARGEST_STEP = {"td": 0.5, "tc": 1.0}  # of its error, by which an update may move a value
_DEEPEST = 7
_MOST_UNASKED, _HASHED_SIZE = 1 << 30, 256 << 20  # bytes of weights


@dataclass(frozen=True)
class Players:
    agent: Agent
    spawner: Spawner
    names: tuple[str, str]
    seed: int
    network: Network | None  # the player's, if it has one
    learning: Learning | None  # None if it does not learn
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
    method = one_of("method", own.get("method", "td"), ("td", "tc"))
    alpha = real_number("alpha", own.get("alpha", int(method == "tc")), 0, 1)
    decay = real_number("lambda", own.get("lambda", 0), 0, 1)
    depth = whole_number("depth", own.get("depth", 1), 1, _DEEPEST)
    if decay and not alpha:
        raise InputError("lambda is for a player that learns. Give alpha too, such as 0.0025.")
    against = f"evil:model={other['load']}" if "load" in other else other.get("agent", "random")
    spawner = make_spawner(game, against)
    if alpha and not built_in_spawner(spawner):
        raise InputError("Training runs compiled, so the spawner must be random or evil.")
    save = weights_path(own["save"], force) if "save" in own else None
    network = _network(game, own, games) if own.keys() & _NETWORK_KEYS else None
    if network is not None:
        alpha = _stable(alpha, network, method, "alpha" in own)
        if save is not None:
            prepare_output(save, network.weights.nbytes)
    learning = Learning(alpha, method, decay, depth) if alpha else None
    if network is not None and learning:
        agent: Agent = LearningAgent(network, learning)
    elif network is not None and depth > 1:
        agent = network.agent(game, depth)
    else:
        agent = make_agent(game, network or own.get("agent", "random"))
    if isinstance(agent, BuiltInAgent):
        agent.can_get_stuck = False  # the framework's games are played to the end
    names = own.get("name", "player"), other.get("name", "evil")
    load = Path(own["load"]) if "load" in own else None
    return Players(agent, spawner, names, seed, network, learning, load, save)


def _one_seed(*seeds: int | str | None) -> int:
    """One stream serves both players, so every seed that is given goes into it."""
    combined = None
    for seed in (seed for seed in seeds if seed is not None):
        combined = ((combined or 0) * 1_000_003 + whole_number("seed", seed, 0)) % 2**63
    return choose_seed(combined)


def _network(game: Game, pairs: dict[str, str], games: int) -> Network:
    if "load" in pairs:
        for key in sorted(pairs.keys() & {"patterns", "ranks"}):
            raise InputError(f"A loaded network keeps its {key}, so leave out {key}.")
        network = Network.of(pairs["load"], "Play it with agent=FILE.")
        if network.game.rules != game.rules and network.game.name in BUILT_IN:
            name = network.game.name
            raise ModelError(f"{pairs['load']} is for {name}, not {game.name}. Give --game={name}.")
        network.check_game(game)
        return network
    if games and "alpha" not in pairs and pairs.get("method", "").lower() != "tc":
        notify("The network is new, and without alpha it will not learn. Try alpha=0.0025.")
    refuse_cell_numbers(pairs.get("patterns"), game)
    given: dict[str, str | int] = {key: pairs[key] for key in pairs.keys() & {"patterns", "ranks"}}
    layout = plain_layout(game, given, max(games, 1))
    if 4 * layout.size > _MOST_UNASKED and "ranks" not in given:
        notify(
            f"Exact tables would take {format_bytes(4 * layout.size)}, so they are hashed into "
            f"{format_bytes(_HASHED_SIZE)}. ranks=16 would keep them exact, up to the tile "
            f"{game.rules.face(15)}."
        )
        layout = plain_layout(game, given | {"table_size": _HASHED_SIZE})
    elif 4 * layout.size > _MOST_UNASKED:
        notify(f"The tables will take {format_bytes(4 * layout.size)}, in memory and if saved.")
    return Network.blank(game, layout)


def _stable(alpha: float, network: Network, method: str, is_given: bool) -> float:
    """A rate that suits a few weights would make a board with many overshoot, and diverge."""
    features, most = network.layout.reads, _LARGEST_STEP[method] / network.layout.reads
    if alpha > most and is_given:
        notify(
            f"alpha is for each weight, and a board here reads {features}, so {alpha:g} is too "
            f"high to learn well. Using {most:g}{'; for long runs, try 0.0025' * (method == 'td')}."
        )
    return min(alpha, most)
