"""One step of the backward pass: a layer's chances, from those of the layers above."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F64, I64, U32, signed, unsigned
from plyforge.core.intrinsics import count_ones, trailing_zeros
from plyforge.core.jit import inline, kernel
from plyforge.core.memory import zeros
from plyforge.tiles.formations.index import EMPTIES, KEYS, Index, locate, locate_move, run_of
from plyforge.tiles.formations.lines import BLOCKED, CHANGES, FLAG_BITS, OVERFLOWS, WINS, sum_unit
from plyforge.tiles.rules import Game

CERTAIN = 1 << 30  # chances are whole numbers, since a float32 near 1 would drift
UNKNOWN = 1 << 31  # play from there can outgrow the table's tiles or its layers
FIRST = 1 << FLAG_BITS  # a row's places before this hold what the other flags are worth

_WON = (1 << 32) - 1  # above UNKNOWN, so that it prevails


class Window(NamedTuple):
    """The layers that one spawn can reach, in a ring, and the one that is being valued."""

    chances: U32  # [layer, FIRST + place]
    starts: U32  # [layer, run]
    ranks: I64  # [spawn]
    steps: I64  # [spawn]: in layers
    odds: F64  # [spawn]


def window_layers(game: Game) -> int:
    return game.spawn[-1][0] // sum_unit(game) + 1


def new_window(game: Game, index: Index, largest_layer: int) -> Window:
    chances = zeros((window_layers(game), FIRST + largest_layer), np.uint32)
    for flags in range(FIRST):
        if flags & (CHANGES | BLOCKED) == CHANGES:
            chances[:, flags] = _WON if flags & WINS else UNKNOWN if flags & OVERFLOWS else 0
    faces, odds = map(np.array, zip(*game.spawn, strict=True))
    ranks = np.array([game.rules.rank(face) for face, _ in game.spawn])
    starts = zeros((len(chances), len(index.runs) + 1), np.uint32)
    return Window(chances, starts, ranks, faces // sum_unit(game), odds / odds.sum())


@kernel
def value_afterstates(
    index: Index, window: Window, layer: int, run: int, place: int, end: int, scratch: I64
) -> None:
    """Fill a layer's places from `place`, which lies in `run`, up to `end`."""
    keys, rows, row = scratch[0], scratch[1], layer % len(window.starts)
    chances, starts = window.chances[row], window.starts[row]
    for spawn in range(len(window.steps)):
        rows[spawn] = (layer + window.steps[spawn]) % len(window.starts)
    is_known = layer + window.steps[-1] < index.layers
    while place < end:
        head = index.runs[run]
        first, length = run_of(index, layer, run)
        move, start = head.move, signed(starts[run])
        for result in range(first + place - start, first + min(length, end - start)):
            for key in range(KEYS + 1):
                keys[key] = head.keys[key] + index.results[unsigned(result), key]
            if index.is_mirrored[move] and locate(index.unmoved, starts, keys[move + 4])[1] < place:
                chance = 0  # it is never read
            else:
                chance = _mean_over_spawns(index, window, rows, keys) if is_known else UNKNOWN
            chances[unsigned(FIRST + place)] = chance
            place += 1
        run += 1


@inline
def _mean_over_spawns(index: Index, window: Window, rows: I64, keys: I64) -> int:
    total, seen, empties = 0.0, 0, unsigned(keys[EMPTIES])
    while empties:
        weights = index.weights[trailing_zeros(empties)]
        for spawn in range(len(window.ranks)):
            row, rank = unsigned(rows[spawn]), window.ranks[spawn]
            best = _best_slide(index, window.chances[row], window.starts[row], keys, weights, rank)
            total, seen = total + window.odds[spawn] * best, seen | best
        empties &= empties - unsigned(1)
    mean = total / signed(count_ones(unsigned(keys[EMPTIES])))
    return UNKNOWN if seen & UNKNOWN else int(mean + 0.5)


@inline
def _best_slide(index: Index, chances: U32, starts: U32, keys: I64, weights: I64, rank: int) -> int:
    """After a tile of this rank lands on the cell that has these weights."""
    best = 0
    for move in range(4):
        key, mirrored = keys[move] + rank * weights[move], keys[move + 4] + rank * weights[move + 4]
        flags, place = locate_move(index, starts, move, key, mirrored)
        # With no branch on the flags, the four reads overlap.
        place = flags + ((FIRST + place - flags) & -signed(flags == CHANGES))
        best = max(best, signed(chances[unsigned(place)]))
    return CERTAIN if best == _WON else best
