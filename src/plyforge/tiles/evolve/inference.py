"""Forward passes, and the move that a network chooses.

Nothing is fused or reordered, so every CPU gets the same bits.
"""

import numpy as np
from numba import types

from plyforge.core.arrays import F64, I64, U8, unsigned
from plyforge.core.jit import inline
from plyforge.core.vectors import Vector, VectorType, larger, smaller
from plyforge.tiles.evolve.circuits import (
    CELL_TERMS,
    END,
    OTHER_TERMS,
    OWN_ROWS,
    UNIT_TERMS,
    WIDTH,
    Circuit,
    Scratch,
)
from plyforge.tiles.mechanics import ILLEGAL, top_rank

STUCK = -2  # in place of a move
POINTS_PER_OUTPUT = 16.0  # puts an afterstate's value on the scale of the rewards

_RELU, _TANH, _SIGMOID = range(3)
_TANH_REACHES_ONE = 4.97

_load, _store, _splat = VectorType(types.float32, WIDTH).operations()

_Four = tuple[Vector, Vector, Vector, Vector]


@inline
def _tanh(x: Vector) -> Vector:
    """By Lambert's continued fraction, to within 0.0001."""
    x = smaller(larger(x, _splat(-_TANH_REACHES_ONE)), _splat(_TANH_REACHES_ONE))
    square = x * x
    above = ((square + 378.0) * square + 17325.0) * square + 135135.0
    return x * above / (((square * 28.0 + 3150.0) * square + 62370.0) * square + 135135.0)


@inline
def _activated(activation: int, sums: Vector) -> Vector:
    if activation == _RELU:
        return larger(sums, _splat(0.0))
    if activation == _TANH:
        return _tanh(sums)
    return _tanh(sums * 0.5) * 0.5 + 0.5


@inline
def _read_cells(circuit: Circuit, scratch: Scratch, board: U8) -> float:
    """Take the cells' readings, and return what their inputs are multiplied by."""
    for cell in range(circuit.cells):
        scratch.readings[cell] = WIDTH * board[cell]
    return 1 / max(top_rank(board), 1) if circuit.normalised else 1.0


@inline
def _row(circuit: Circuit, scratch: Scratch, term: int, image: int) -> Vector:
    reading = circuit.terms[unsigned(term), unsigned(1 + image)]
    return _load(circuit.rows, circuit.terms[unsigned(term), 0] + scratch.readings[reading])


@inline
def _add_units(circuit: Circuit, scratch: Scratch, block: int, image: int, sums: Vector) -> Vector:
    for term in range(circuit.blocks[block, UNIT_TERMS], circuit.blocks[block, END]):
        offset, place = circuit.terms[unsigned(term), 0], circuit.terms[unsigned(term), 1]
        sums += _load(circuit.rows, offset) * scratch.units[image, place]
    return sums


# Networks that score moves.


@inline
def _score_moves(circuit: Circuit, scratch: Scratch, scale: float) -> None:
    """Leave the outputs in the last block of `scratch.units[0]`."""
    for block in range(len(circuit.blocks)):
        bounds, sums = circuit.blocks[block], _splat(0.0)
        for term in range(bounds[CELL_TERMS], bounds[OTHER_TERMS]):
            sums += _row(circuit, scratch, term, 0)
        others = _load(circuit.rows, WIDTH * OWN_ROWS * block)
        for term in range(bounds[OTHER_TERMS], bounds[UNIT_TERMS]):
            others += _row(circuit, scratch, term, 0)
        sums = _add_units(circuit, scratch, block, 0, sums * scale + others)
        if block < len(circuit.blocks) - 1:
            sums = _activated(circuit.activation, sums)
        _store(scratch.units, WIDTH * block, sums)


@inline
def _choose_by_outputs(
    circuit: Circuit, scratch: Scratch, board: U8, rewards: I64, values: F64
) -> int:
    scale, first = _read_cells(circuit, scratch, board), WIDTH * (len(circuit.blocks) - 1)
    for move in range(4):
        scratch.readings[unsigned(circuit.cells + 1 + move)] = WIDTH * (rewards[move] != ILLEGAL)
    for stuck in range(max(circuit.patience, 1)):
        scratch.readings[unsigned(circuit.cells)] = WIDTH * stuck
        _score_moves(circuit, scratch, scale)
        for move in range(4):
            values[move] = scratch.units[0, unsigned(first + move)]
        move = _best(rewards, values, circuit.patience > 0)
        if rewards[unsigned(move)] != ILLEGAL:
            return move
    return STUCK


# Networks that score afterstates. Four images of the board go through together.


@inline
def _add_rows(
    circuit: Circuit, scratch: Scratch, first: int, end: int, image: int, sums: _Four
) -> _Four:
    a, b, c, d = sums
    for term in range(first, end):
        a += _row(circuit, scratch, term, image)
        b += _row(circuit, scratch, term, image + 1)
        c += _row(circuit, scratch, term, image + 2)
        d += _row(circuit, scratch, term, image + 3)
    return a, b, c, d


@inline
def _block_sums(circuit: Circuit, scratch: Scratch, block: int, image: int, scale: float) -> _Four:
    bounds, zero = circuit.blocks[block], _splat(0.0)
    sums = zero, zero, zero, zero
    a, b, c, d = _add_rows(circuit, scratch, bounds[CELL_TERMS], bounds[OTHER_TERMS], image, sums)
    if circuit.normalised:
        a, b, c, d = a * scale, b * scale, c * scale, d * scale
    bias = _load(circuit.rows, WIDTH * OWN_ROWS * block)
    sums = a + bias, b + bias, c + bias, d + bias
    a, b, c, d = _add_rows(circuit, scratch, bounds[OTHER_TERMS], bounds[UNIT_TERMS], image, sums)
    if bounds[UNIT_TERMS] < bounds[END]:
        a, b = _add_units(circuit, scratch, block, 0, a), _add_units(circuit, scratch, block, 1, b)
        c, d = _add_units(circuit, scratch, block, 2, c), _add_units(circuit, scratch, block, 3, d)
    return a, b, c, d


@inline
def afterstate_value(circuit: Circuit, scratch: Scratch, after: U8) -> float:
    """The network's output, summed over the board's symmetric images."""
    scale, units, kind = _read_cells(circuit, scratch, after), scratch.units, circuit.activation
    for pair in range(len(circuit.neighbours)):
        first, second = after[circuit.neighbours[pair, 0]], after[circuit.neighbours[pair, 1]]
        scratch.readings[unsigned(circuit.cells + pair)] = (
            WIDTH * circuit.comparisons[first, second]
        )
    total, last, stride = _splat(0.0), len(circuit.blocks) - 1, units.shape[1]
    for image in range(0, circuit.images, 4):
        for block in range(last):
            a, b, c, d = _block_sums(circuit, scratch, block, image, scale)
            a, b = _activated(kind, a), _activated(kind, b)
            c, d = _activated(kind, c), _activated(kind, d)
            _store(units, WIDTH * block, a)
            _store(units, WIDTH * block + stride, b)
            _store(units, WIDTH * block + 2 * stride, c)
            _store(units, WIDTH * block + 3 * stride, d)
            total += (a + b + (c + d)) * _load(circuit.rows, WIDTH * (OWN_ROWS * block + 1))
        a, b, c, d = _block_sums(circuit, scratch, last, image, scale)
        total += a + b + (c + d)
    _store(units, 0, total)
    value = 0.0
    for lane in range(0, WIDTH, 4):
        value += units[0, lane] + units[0, lane + 1] + (units[0, lane + 2] + units[0, lane + 3])
    return POINTS_PER_OUTPUT * value


# Either kind.


@inline
def _best(rewards: I64, values: F64, even_illegal: bool) -> int:
    """The first move with the largest value. One that is NaN can still be chosen."""
    best, most = ILLEGAL, -np.inf
    for move in range(4):
        allowed = even_illegal | (rewards[move] != ILLEGAL)
        if allowed & ((values[move] > most) | (best == ILLEGAL)):
            best, most = move, values[move]
    return best


@inline
def choose_move(
    circuit: Circuit, scratch: Scratch, board: U8, afters: U8, rewards: I64, values: F64
) -> int:
    """A legal move, ILLEGAL if there is none, or STUCK. `values` gets the legal moves' worth."""
    if max(rewards[0], rewards[1], rewards[2], rewards[3]) == ILLEGAL:
        return ILLEGAL
    if circuit.images == 1:
        return _choose_by_outputs(circuit, scratch, board, rewards, values)
    for move in range(4):
        if rewards[move] != ILLEGAL:
            values[move] = rewards[move] + afterstate_value(circuit, scratch, afters[move])
    return best_legal_move(rewards, values)


@inline
def best_legal_move(rewards: I64, values: F64) -> int:
    return _best(rewards, values, False)
