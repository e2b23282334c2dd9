"""`train td --init`: a new run from a network that was trained elsewhere."""

from typing import Any

import numpy as np

from plyforge.core.arrays import F32
from plyforge.core.errors import InputError
from plyforge.core.flags import flag_name
from plyforge.core.textio import PathLike
from plyforge.settings.td import OPTIONS
from plyforge.tiles.bundled import champion
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import format_patterns, parse_patterns
from plyforge.tiles.rules import Game

_TRUST = 64  # a weight's cancelled errors, in values of a board


def initial_network(game: Game, init: Network | PathLike, given: dict[str, Any]) -> Network:
    """Open the network of `--init`, and add to `given` all that defines its weights."""
    network = champion(game) if init == "best" else Network.of(init, "--init takes one of those.")
    network.check_game(game)
    layout = network.layout
    own = {
        "patterns": format_patterns(layout.patterns),
        "ranks": layout.ranks,
        "table_size": 4 * layout.size if layout.hash_bits else 0,
        "stages": network.stages,
        "optimism": network.bias,
        "codes": "relative" if network.relative_from else "absolute",
        "relative_from": network.relative_from or None,
        "value": "survival" if network.discount else "score",
        "discount": network.discount or None,
    }
    if "patterns" in given:
        given["patterns"] = format_patterns(parse_patterns(given["patterns"], game))
    for name in (name for name in own if given.get(name, own[name]) != own[name]):
        has = OPTIONS.flags({name: own[name]}) or f"no --{flag_name(name)}"
        raise InputError(
            f"{OPTIONS.flags({name: given[name]})} does not go with --init {given['init']}, "
            f"which has {has}.",
            "Leave one out.",
        )
    given.update(own)
    return network


def trust_weights(network: Network, coherence: F32) -> None:
    """TC's empty counters mean the full rate, so they start as if past errors had cancelled."""
    if len(coherence):
        gross = coherence[..., 1]
        np.abs(network.weights, out=gross)
        gross *= _TRUST * len(network.layout.features)
