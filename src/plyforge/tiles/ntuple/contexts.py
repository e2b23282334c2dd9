"""Contexts: counts over the whole board, for each value of which a pattern has another table.

A sum of weights cannot say that a local flaw matters only on a crowded board. A small pattern with
a table for each amount of room can. Model files name these counts, so they must never change.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import U8, signed
from plyforge.core.intrinsics import count_ones
from plyforge.core.jit import inline
from plyforge.core.simd import bytes_apart, bytes_at_least
from plyforge.tiles.ntuple.patterns import CONTEXT_VALUES

LARGE_RANK = 7  # 128 in 2048, and 21 in 2584

_SECOND_HALF = 11  # 16 cells from here, and the cells below them, end within a board's bytes


class Neighbours(NamedTuple):
    """A board's geometry, with a bit for each cell."""

    cells: int
    columns: int
    has_right: int
    span: int  # how far apart the ranks of two large tiles that merge are


def neighbours(rows: int, columns: int, span: int) -> Neighbours:
    cells = rows * columns
    has_right = sum(1 << cell for cell in range(cells) if (cell + 1) % columns)
    return Neighbours(cells, columns, has_right, span)


@inline
def count_contexts(shape: Neighbours, board: U8) -> tuple[np.uint32, np.uint32]:
    """`room`, which is the empty cells and the neighbours that merge; and `large` tiles."""
    tiles = signed(bytes_at_least(board, 1))
    smallest = tiles & ~signed(bytes_at_least(board, 2))
    across = _merging(shape, board, tiles, smallest, 1) & shape.has_right
    down = _merging(shape, board, tiles, smallest, shape.columns)
    room = shape.cells - signed(count_ones(tiles)) + signed(count_ones(across << 32 | down))
    large = signed(count_ones(bytes_at_least(board, LARGE_RANK)))
    return np.uint32(min(room, CONTEXT_VALUES - 1)), np.uint32(min(large, CONTEXT_VALUES - 1))


@inline
def _merging(shape: Neighbours, board: U8, tiles: int, smallest: int, step: int) -> int:
    """The cells whose tile merges with the one `step` cells on. Two of the smallest always do."""
    apart: int = bytes_apart(board, 0, step, shape.span)
    if shape.cells > 16:
        apart |= bytes_apart(board, _SECOND_HALF, _SECOND_HALF + step, shape.span) << _SECOND_HALF
    return (apart & tiles & tiles >> step) | (smallest & smallest >> step)
