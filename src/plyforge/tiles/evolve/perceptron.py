"""Layered networks, whose weights the genetic algorithm and evolution strategies search for."""

import itertools
from collections.abc import Sequence

import numpy as np

from plyforge.core.arrays import F32, I64
from plyforge.tiles.evolve.circuits import BIAS, Topology, first_output
from plyforge.tiles.evolve.inputs import Design, inputs_of
from plyforge.tiles.rules import Game, symmetries


def windows_of(game: Game, kinds: Sequence[str]) -> list[frozenset[int]]:
    """The windows of those kinds, leaving out any that is a symmetric image of another."""
    grid = np.arange(game.cells).reshape(game.rows, game.columns)
    corners = itertools.product(range(game.rows - 1), range(game.columns - 1))
    placed = {
        "board": [grid],
        "lines": [*grid, *grid.T],
        "squares": [grid[row : row + 2, column : column + 2] for row, column in corners],
    }
    windows: list[frozenset[int]] = []
    for cells in (window.ravel().tolist() for kind in kinds for window in placed[kind]):
        images = [frozenset(to[c] for c in cells) for to in symmetries(game.rows, game.columns)]
        if not any(image in windows for image in images):
            windows.append(images[0])
    return windows


def layered(design: Design, windows: Sequence[str], layers: Sequence[int]) -> Topology:
    """Each window's inputs feed a stack of full layers, and every stack feeds the outputs.

    A unit's links lie together, so a crossover tends to pass on whole units.
    """
    inputs, outputs = inputs_of(design), first_output(design) + np.arange(design.outputs)
    links, tops, node = [], set(), outputs[-1] + 1
    for window in windows_of(design.game, windows):
        seen = np.array([cells <= window for cells in inputs.cells])
        below = 1 + np.flatnonzero(seen[inputs.readings])
        for width in layers:
            units = node + np.arange(width)
            links.append(_all_links(np.append(BIAS, below), units))
            below, node = units, node + width
        tops.update(below.tolist())
    links.append(_all_links(np.array([BIAS, *sorted(tops)]), outputs))
    return Topology(design, np.vstack(links))


def _all_links(sources: I64, targets: I64) -> I64:
    return np.column_stack([np.tile(sources, len(targets)), np.repeat(targets, len(sources))])


def noise(topology: Topology, count: int, size: float, random: np.random.Generator) -> F32:
    """Gaussian weights, [count, link]."""
    return size * random.standard_normal((count, len(topology.links)), np.float32)
