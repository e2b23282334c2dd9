"""`train td --init`: a new run from a network that was trained elsewhere."""

import math
from pathlib import Path
from typing import Any

from plyforge.core.checks import real_number
from plyforge.core.errors import InputError
from plyforge.core.flags import flag_name
from plyforge.core.jsontext import parse_json
from plyforge.core.modelfile import copy_mapped, parsing
from plyforge.core.runs import Budget
from plyforge.core.textio import PathLike
from plyforge.settings.td import OPTIONS, USUAL_ALPHA
from plyforge.tiles.bundled import champion
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import parse_patterns
from plyforge.tiles.rules import Game

_MORE_PATTERNS = "Leave one out. A network with exact tables may gain patterns, after its own."


def initial_network(game: Game, init: Network | PathLike, given: dict[str, Any]) -> Network:
    """Open the network of `--init`, and add to `given` all that defines its weights."""
    network = champion(game) if init == "best" else Network.of(init, "--init takes one of those.")
    network.check_game(game)
    layout = network.layout
    own = {
        "patterns": str(layout.pattern_set),
        "ranks": layout.ranks,
        "table_size": 4 << layout.hash_bits if layout.hash_bits else 0,
        "stages": network.stages,
        "optimism": network.bias,
        "codes": "relative" if network.relative_from else "absolute",
        "relative_from": network.relative_from or None,
        "value": "survival" if network.discount else "score",
        "discount": network.discount or None,
    }
    if network.features:  # one without them may gain some
        own["features"] = ",".join(feature.name for feature in network.features)
    if "patterns" in given:
        patterns, known = parse_patterns(given["patterns"], game), layout.pattern_set.names
        given["patterns"] = str(patterns)
        if patterns.names[: len(known)] == known and not layout.hash_bits:
            own["patterns"] = given["patterns"]  # a new exact table is blank, so no value changes
    for name in (name for name in own if given.get(name, own[name]) != own[name]):
        has = OPTIONS.flags({name: own[name]}) or f"no --{flag_name(name)}"
        raise InputError(
            f"{OPTIONS.flags({name: given[name]})} does not go with --init {given['init']}, "
            f"which has {has}.",
            _MORE_PATTERNS if name == "patterns" else "Leave one out.",
        )
    given.update(own)
    return network


def initial_alpha(start: Network, budget: Budget, usual: float) -> float:
    """A high rate unsettles the weights, and only a run as long as their last can settle them."""
    metadata = start.metadata
    if (last := metadata.get("run", metadata.get("trained"))) is None:
        return usual
    with parsing(Path(start.name)):
        settings, unit = parse_json(metadata["settings"]), "games" if budget.games else "seconds"
        share = real_number("alpha", settings["alpha"], 0, 1e12) / USUAL_ALPHA[settings["method"]]
        done = real_number(unit, parse_json(last)[unit], 0, 1e18)
    if share and done:
        usual *= min(share * math.sqrt(getattr(budget, unit) / done), 1)
    return float(f"{usual:.2g}")


def take_weights(start: Network, network: Network) -> None:
    """Fill a blank network, which may have further patterns or features, or an outlook."""
    old_end, new_end = start.layout.own_bases[0], network.layout.own_bases[0]
    for old, new in zip(start.weights, network.weights, strict=True):
        copy_mapped(old[:old_end], new[:old_end])
        own = old[old_end : start.layout.own_bases[-1]]
        copy_mapped(own, new[new_end:][: len(own)])
        if len(outlook := old[start.layout.outlook]):
            # A larger table takes more bits of the same hash.
            new[network.layout.outlook].reshape(len(outlook), -1)[:] = outlook[:, None]
    start.require_numbers(network.weights)
