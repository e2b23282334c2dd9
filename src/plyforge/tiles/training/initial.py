"""`train td --init`: a new run from a network that was trained elsewhere."""

from typing import Any

from plyforge.core.errors import InputError
from plyforge.core.flags import flag_name
from plyforge.core.textio import PathLike
from plyforge.settings.td import OPTIONS
from plyforge.tiles.bundled import champion
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import parse_patterns
from plyforge.tiles.rules import Game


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
        given["patterns"] = str(parse_patterns(given["patterns"], game))
    for name in (name for name in own if given.get(name, own[name]) != own[name]):
        has = OPTIONS.flags({name: own[name]}) or f"no --{flag_name(name)}"
        raise InputError(
            f"{OPTIONS.flags({name: given[name]})} does not go with --init {given['init']}, "
            f"which has {has}.",
            "Leave one out.",
        )
    given.update(own)
    return network
