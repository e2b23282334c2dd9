"""The heuristic's terms, compiled.

A tile's level is the base-2 logarithm of its face, which puts 2048 and 2584 on one scale. The
powers of levels in `monotonicity` and `clutter` are an idea of Robert Xiao's 2048-ai.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, F64, I64, U8, U32, signed, unsigned
from plyforge.core.intrinsics import call_pointer, load_word, transpose_bytes
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.simd import bytes_equal_to
from plyforge.tiles.evaluator import HEURISTIC_TERMS, RewardsOptional
from plyforge.tiles.mechanics import Mechanics, fits_table, pack_rows, top_rank

TERMS = HEURISTIC_TERMS
EMPTY, MERGES, SMOOTHNESS, MONOTONICITY, CLUTTER, CORNER, TOP_RANK = range(len(TERMS))
LEVEL, ORDER, BULK = range(3)
MOST_STEPS = 4  # from any cell to a corner


class Terms(NamedTuple):
    weights: F64  # [term]
    scales: F64  # [LEVEL, ORDER or BULK, rank]: the level, and two powers of it
    near_corner: U32  # [steps]: a bit for each cell that is at most so far from a corner
    line_values: F32  # [packed row]: filled in as rows are met; 0 until then
    loss: float  # how far a lost game lies below the present position
    reward_weight: float
    own_addresses: I64  # [term of the user's own]
    own_weights: F64


class HeuristicEvaluator(RewardsOptional, Terms):
    @inline
    def value(self, game: Mechanics, after: U8) -> float:
        return _heuristic_value(game, self, after)

    @inline
    def death_value(self, game: Mechanics, root: U8, lowest: float, highest: float) -> float:
        return lowest - self.loss


class ExtendedEvaluator(HeuristicEvaluator):
    """With terms of the user's own."""

    @inline
    def value(self, game: Mechanics, after: U8) -> float:
        total = _heuristic_value(game, self, after)
        for term in range(len(self.own_weights)):
            total += self.own_weights[term] * call_pointer(self.own_addresses[term], after)
        return total


@inline
def _line_terms(
    game: Mechanics, scales: F64, board: U8, first: int, step: int, length: int
) -> tuple[float, float, float, float, float]:
    """One row's or column's part of the first five terms. Each cell lies on two lines."""
    empty = merges = roughness = rises = falls = bulk = 0.0
    last_tile = 0
    for position in range(length):
        rank = signed(board[first + position * step])
        if position:
            change = scales[ORDER, rank] - scales[ORDER, board[first + (position - 1) * step]]
            rises += max(change, 0.0)
            falls += max(-change, 0.0)
        if rank == 0:
            empty += 0.5
            continue
        bulk += scales[BULK, rank] / 2
        if last_tile:
            merges += (game.merges[last_tile, rank] | game.merges[rank, last_tile]) != 0
            roughness += abs(scales[LEVEL, rank] - scales[LEVEL, last_tile])
        last_tile = rank
    return empty, merges, -roughness, -min(rises, falls), -bulk


@routine
def _line_value(
    game: Mechanics, terms: Terms, board: U8, first: int, step: int, length: int
) -> float:
    parts = _line_terms(game, terms.scales, board, first, step, length)
    total = 0.0
    for term in range(len(parts)):
        total += terms.weights[term] * parts[term]
    return float(np.float32(total))  # as `line_values` would hold it


@inline
def _board_terms(terms: Terms, board: U8) -> tuple[float, float]:
    top = unsigned(top_rank(board))
    places, distance = bytes_equal_to(board, top), 0
    for steps in range(MOST_STEPS):
        distance += places & terms.near_corner[steps] == 0
    return -distance * terms.scales[LEVEL, top], float(top)


@routine
def _lines_value(game: Mechanics, terms: Terms, board: U8) -> float:
    total = 0.0
    for row in range(game.rows):
        total += _line_value(game, terms, board, row * game.columns, 1, game.columns)
    for column in range(game.columns):
        total += _line_value(game, terms, board, column, game.columns, game.rows)
    return total


@routine
def _fill_lines(game: Mechanics, terms: Terms, board: U8) -> float:
    lines = _packed_lines(load_word(board, 0), load_word(board, 8))
    for line in range(4):
        terms.line_values[lines[line]] = _line_value(game, terms, board, 4 * line, 1, 4)
        terms.line_values[lines[4 + line]] = _line_value(game, terms, board, line, 4, 4)
    total = 0.0
    for packed in lines:
        total += terms.line_values[packed]
    return total


@inline
def _packed_lines(top: np.uint64, bottom: np.uint64) -> tuple[np.uint64, ...]:
    left, right = transpose_bytes(top, bottom)
    return pack_rows(top) + pack_rows(bottom) + pack_rows(left) + pack_rows(right)


@inline
def _heuristic_value(game: Mechanics, terms: Terms, board: U8) -> float:
    top, bottom = load_word(board, 0), load_word(board, 8)
    if fits_table(game, top, bottom):
        total, known = 0.0, True
        for packed in _packed_lines(top, bottom):
            total += terms.line_values[packed]
            known &= terms.line_values[packed] != 0
        if not known:
            total = _fill_lines(game, terms, board)
    else:
        total = _lines_value(game, terms, board)
    corner, rank = _board_terms(terms, board)
    return float(total + terms.weights[CORNER] * corner + terms.weights[TOP_RANK] * rank)


@kernel
def measure_terms(game: Mechanics, terms: Terms, board: U8, measures: F64) -> None:
    """Fill `measures[term]`, which starts at 0, with each term before its weight."""
    scales = terms.scales
    for line in range(game.rows + game.columns):
        if line < game.rows:
            parts = _line_terms(game, scales, board, line * game.columns, 1, game.columns)
        else:
            parts = _line_terms(game, scales, board, line - game.rows, game.columns, game.rows)
        for term in range(len(parts)):
            measures[term] += parts[term]
    measures[CORNER], measures[TOP_RANK] = _board_terms(terms, board)
