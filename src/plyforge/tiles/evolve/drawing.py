"""A picture of an evolved network."""

from pathlib import Path
from typing import Any

import numpy as np

from plyforge.core.arrays import F64, I64
from plyforge.core.plots import picture_path, save_picture
from plyforge.core.textio import PathLike, printable
from plyforge.settings.evolution import MOVES
from plyforge.tiles.evolve.circuits import BIAS, Topology
from plyforge.tiles.evolve.inputs import inputs_of
from plyforge.tiles.evolve.network import EvolvedNetwork
from plyforge.tiles.rules import Move

_POSITIVE, _NEGATIVE, _NEUTRAL = "#2166ac", "#d6604d", "#f4f4f4"
_MOST_LINKS, _MOST_LABELS = 3000, 100
_INCHES_PER_NODE = 0.17


def draw_network(model: EvolvedNetwork | PathLike, out: PathLike, *, force: bool = False) -> Path:
    """Draw an evolved network in a .png, .svg or .pdf file."""
    path = picture_path(out, force)
    save_picture(_figure(EvolvedNetwork.of(model, "`plyforge train ga` makes one.")), path)
    return path


def _figure(network: EvolvedNetwork) -> Any:
    """Inputs on the left, outputs on the right, and each hidden unit beyond all that it reads."""
    from matplotlib.figure import Figure  # here, so that only drawing pays for it

    topology, weights = network.individual
    is_bias = topology.links[:, 0] == BIAS
    links = topology.links[~is_bias]
    columns = _columns(topology, links)
    places = _places(columns, links, topology.nodes)
    tallest = min(max(map(len, columns)), _MOST_LABELS)
    size = 4 + 2 * min(len(columns), 6), max(1.3 + _INCHES_PER_NODE * tallest, 4.5)
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    axes = figure.subplots()
    drawn = _draw_links(axes, places[links], weights[~is_bias])
    biases = np.zeros(topology.nodes)
    np.add.at(biases, topology.links[is_bias, 1], weights[is_bias])
    _draw_nodes(axes, topology, columns, places, biases)

    design, hidden = topology.design, topology.nodes - topology.first_hidden
    inputs = f"{len(columns[0])} of {topology.first_output - 1} inputs"
    shown = f", the {drawn:,} strongest drawn" if drawn < len(links) else ""
    figure.suptitle(
        f"{printable(design.game)}: {inputs}, {hidden} hidden ({design.activation}), "
        f"{len(links):,} links{shown}",
        fontsize=11,
        parse_math=False,
    )
    summed = "" if design.scores == MOVES else "\nThe value is summed over the board's symmetries."
    figure.supxlabel(
        f"Blue is positive and red negative: a link's weight, and a unit's bias.{summed}",
        fontsize=8,
        color="dimgray",
    )
    axes.set(xlim=(-0.03, 1.03), ylim=(1, 0))
    axes.axis("off")
    return figure


def _columns(topology: Topology, links: I64) -> list[I64]:
    """The inputs in use, the hidden units of each depth, and the outputs."""
    depths = np.zeros(topology.nodes, np.int64)
    for unit in range(topology.first_hidden, topology.nodes):
        depths[unit] = 1 + depths[links[links[:, 1] == unit, 0]].max(initial=0)
    sources, targets = links[links[:, 0] < topology.first_output].T
    # Inputs that feed the same units lie together.
    inputs = np.array([*dict.fromkeys(sources[np.lexsort([sources, targets])])], np.int64)
    hidden = [np.flatnonzero(depths == depth) for depth in range(1, depths.max() + 1)]
    return [inputs, *hidden, np.arange(topology.first_output, topology.first_hidden)]


def _places(columns: list[I64], links: I64, nodes: int) -> F64:
    """[node, x or y], from 0 to 1. A hidden unit lies near what it reads, so few links cross."""
    places = np.zeros((nodes, 2))
    fan_in = np.maximum(np.bincount(links[:, 1], minlength=nodes), 1)
    for number, column in enumerate(columns):
        if 0 < number < len(columns) - 1:
            pull = np.bincount(links[:, 1], places[links[:, 0], 1], nodes) / fan_in
            column = column[np.argsort(pull[column].round(6), kind="stable")]
        places[column, 0] = number / (len(columns) - 1)
        places[column, 1] = (np.arange(len(column)) + 0.5) / max(len(column), 1)
    return places


def _draw_links(axes: Any, ends: F64, weights: Any) -> int:
    """S-curves, the strongest on top. Returns how many were drawn."""
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgba_array

    chosen = np.argsort(abs(weights))[-_MOST_LINKS:]
    if len(chosen):
        strength = abs(weights[chosen]) / max(abs(weights).max(), 1e-30)
        along = np.linspace(0, 1, 24)
        path = np.column_stack([along, along**2 * (3 - 2 * along)])
        starts, stops = ends[chosen, :1], ends[chosen, 1:]
        colours = to_rgba_array(np.where(weights[chosen] > 0, _POSITIVE, _NEGATIVE).tolist())
        colours[:, 3] = 0.9 * np.maximum(strength ** min(len(chosen) / 300, 1.5), 0.05)
        curves = list(starts + path * (stops - starts))
        axes.add_collection(LineCollection(curves, colors=colours, linewidths=0.3 + 2 * strength))
    return len(chosen)


def _draw_nodes(
    axes: Any, topology: Topology, columns: list[I64], places: F64, biases: F64
) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("", [_NEGATIVE, _NEUTRAL, _POSITIVE])
    largest = max(abs(biases).max(), 1e-30)
    for column in columns:
        size = min(max((300 / max(len(column), 1)) ** 2, 25), 150)
        look = {"edgecolors": "0.25", "linewidths": 0.7, "zorder": 3, "clip_on": False}
        axes.scatter(
            *places[column].T, size, color=shades(0.5 + biases[column] / largest / 2), **look
        )

    def label(node: int, text: str, side: int, size: int) -> None:
        look = {"ha": "left" if side > 0 else "right", "va": "center", "fontsize": size}
        axes.annotate(text, places[node], (11 * side, 0), textcoords="offset points", **look)

    names = inputs_of(topology.design).names
    for node in columns[0][:: len(columns[0]) // (_MOST_LABELS + 1) + 1]:
        label(node, names[node - 1], -1, 8)
    outputs = map(str, Move) if topology.design.scores == MOVES else ["value"]
    for node, name in zip(columns[-1], outputs, strict=True):
        label(node, name, 1, 11)
