"""Counting a formation's afterstates, by layer. A *layer* is those with one sum of free tiles.

An afterstate of a move is any choice of a slide's result for each of its lines, with an empty cell
among them. So a table holds every position, whether or not play from some start would reach it.
"""

import itertools
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F64, I64
from plyforge.tiles.formations.formation import Formation
from plyforge.tiles.formations.lines import slides_of, sum_unit
from plyforge.tiles.mechanics import line_geometry
from plyforge.tiles.rules import Move, highest_rank
from plyforge.tiles.tables import general_mechanics

Lines = tuple[tuple[int, ...], ...]  # [line, place from the wall]: cells

# Beyond these, not even counting is quick.
_MOST_LAYERS, _MOST_AFTERSTATES = 1 << 17, 1e14


class View(NamedTuple):
    """How a move reads a stored direction: through one symmetry, or through two that mirror."""

    direction: int
    images: list[list[int]]  # [the stored cell]: the board's


class Census:
    """Of the afterstates with tiles up to the rank `top`. A move's are stored as a *direction*,
    unless it is the mirror image of an earlier move."""

    def __init__(self, formation: Formation, top: int) -> None:
        self.formation, self.top, self.layers = formation, top, layer_count(formation, top)
        self.directions: list[Lines] = []
        self.views = [self._view_of(_lines_of(formation, move)) for move in Move]
        self.sizes: F64 = np.column_stack(
            [*map(self._counted, self.directions)]
        )  # [layer, direction]

    @property
    def layer_sizes(self) -> I64:
        sizes: I64 = self.sizes.sum(axis=1).astype(np.int64)
        return sizes

    def afterstates(self, lowest: int = 0) -> int:
        """From a layer up. A direction that mirrors itself has about half of its own valued."""
        shares = {view.direction: 1 / len(view.images) for view in self.views}
        return round(float(self.sizes[lowest:].sum(axis=0) @ [*shares.values()]))

    def halves(self, direction: int) -> tuple[Lines, Lines]:
        """Its lines in two groups, as even as can be; the smaller is first."""
        lines = self.directions[direction]
        groups = (g for size in range(len(lines)) for g in itertools.combinations(lines, size))
        total = self.free_cells(lines)
        small = max((g for g in groups if 2 * self.free_cells(g) <= total), key=self.free_cells)
        return small, tuple(line for line in lines if line not in small)

    def free_cells(self, lines: Lines) -> int:
        return sum(cell not in self.formation.locked for line in lines for cell in line)

    def _view_of(self, lines: Lines) -> View:
        for number, stored in enumerate(self.directions):
            orders = {
                tuple(tuple(image[cell] for cell in line) for line in stored): image
                for image in self.formation.symmetries()
            }
            if images := [image for order, image in orders.items() if {*order} == {*lines}]:
                return View(number, images)
        self.directions.append(lines)
        return self._view_of(lines)

    def _counted(self, lines: Lines) -> F64:
        ways = np.zeros((self.layers, 2))  # [sum]: all choices, and those with no empty cell
        ways[0], span = 1, 1
        for line in lines:
            slides = slides_of(self.formation, self.top, (line,))
            results, earlier, ways = slides.results(), ways[:span], np.zeros_like(ways)
            sums = slides.sums[results]
            own = np.column_stack(
                [np.bincount(sums, w, 1) for w in (None, slides.is_full[results])]
            )
            for total in np.unique(sums):
                reached = ways[total : total + span]
                reached += own[total] * earlier[: len(reached)]
            span += len(own) - 1
        return ways[:, 0] - ways[:, 1]


def usual_top(formation: Formation) -> int:
    """With goal cells, a target elsewhere may merge on, as far as the free cells allow."""
    if not formation.has_goal:
        return formation.rank - 1
    return max(formation.rank, highest_rank(formation.game, len(formation.free)))


def layer_count(formation: Formation, top: int) -> int:
    faces, cells = formation.game.rules.faces[:top], len(formation.free)
    most = cells * faces[-1]
    if top > formation.rank:  # play can build tiles that large only as a staircase
        most = min(most, max(sum(faces), cells * formation.target))
    return most // sum_unit(formation.game) + 1


def rough_count(formation: Formation, top: int) -> float:
    """About a third of all boards are afterstates."""
    return float(top + 1) ** len(formation.free) / 3 / len(formation.symmetries())


def can_count(formation: Formation, top: int) -> bool:
    is_few = rough_count(formation, top) <= _MOST_AFTERSTATES
    return is_few and layer_count(formation, top) <= _MOST_LAYERS


def _lines_of(formation: Formation, move: Move) -> Lines:
    """Those that have a free cell."""
    count, first, across, along, length = line_geometry(general_mechanics(formation.game), move)
    starts = (first + line * across for line in range(count))
    lines = (tuple(start + place * along for place in range(length)) for start in starts)
    return tuple(line for line in lines if {*line} - {*formation.locked})
