"""What a slide does to each possible content of one line, or of several.

A *code* has a digit for each free cell: its rank. Sums count in units of the tiles' greatest
common divisor.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I32, I64, U8
from plyforge.core.jit import kernel
from plyforge.tiles.formations.formation import LOCKED, Formation
from plyforge.tiles.mechanics import Mechanics, slide_line
from plyforge.tiles.rules import Game
from plyforge.tiles.tables import general_mechanics

CHANGES, BLOCKED, WINS, OVERFLOWS = 1, 2, 4, 8  # a slide's flags; the last makes too large a tile
FLAG_BITS = 4


class Slides(NamedTuple):
    cells: tuple[int, ...]  # the free ones, lowest digit first
    flags: U8  # [code]
    after: I32  # [code]: the code that the slide leaves, or 0 if play does not go on from there
    sums: I32  # [code]
    is_full: U8  # [code]

    def results(self) -> I64:
        """The codes that a slide can leave and play can go on from."""
        return np.flatnonzero(np.bincount(self.after[self.flags <= CHANGES]))


def sum_unit(game: Game) -> int:
    return math.gcd(*game.rules.faces)


def slides_of(formation: Formation, top: int, lines: tuple[tuple[int, ...], ...]) -> Slides:
    """For tiles up to the rank `top`. A line's cells begin at the wall that the slide goes to."""
    nothing = Slides((), np.zeros(1, "u1"), np.zeros(1, "i4"), np.zeros(1, "i4"), np.ones(1, "u1"))
    return functools.reduce(_beside, (_slide(formation, top, line) for line in lines), nothing)


def _beside(low: Slides, high: Slides) -> Slides:
    return Slides(
        low.cells + high.cells,
        np.bitwise_or.outer(high.flags, low.flags).ravel(),
        np.add.outer(high.after * len(low.after), low.after).ravel(),
        np.add.outer(high.sums, low.sums).ravel(),
        np.bitwise_and.outer(high.is_full, low.is_full).ravel(),
    )


def _slide(formation: Formation, top: int, line: tuple[int, ...]) -> Slides:
    mechanics, free = general_mechanics(formation.game), np.isin(line, formation.free)
    places = (top + 1) ** np.arange(free.sum())
    before = np.full(((top + 1) ** len(places), len(line)), LOCKED, np.uint8)
    before[:, free] = np.arange(len(before))[:, None] // places % (top + 1)
    after = np.zeros_like(before)
    _slide_each(mechanics, before, after)
    flags = CHANGES * (after != before).any(1) | BLOCKED * (after[:, ~free] != LOCKED).any(1)
    flags |= WINS * (after[:, np.isin(line, formation.goal)] == formation.rank).any(1)
    flags |= OVERFLOWS * (after[:, free] > top).any(1)
    return Slides(
        tuple(cell for cell in line if cell in formation.free),
        flags.astype(np.uint8),
        np.where(flags <= CHANGES, after[:, free] @ places, 0).astype(np.int32),
        (mechanics.faces[before[:, free]].sum(1) // sum_unit(formation.game)).astype(np.int32),
        np.array(before.all(axis=1), np.uint8),
    )


@kernel
def _slide_each(game: Mechanics, before: U8, after: U8) -> None:
    for code in range(len(before)):
        slide_line(game, before[code], after[code], 0, 1, before.shape[1])
