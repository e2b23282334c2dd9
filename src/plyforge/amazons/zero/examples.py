"""Training examples: stored compactly, and unpacked into arrays under any symmetry."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.amazons.mechanics import (
    AMAZONS,
    STATE,
    STEPS,
    STRIDE,
    copy_state,
    is_empty,
    square_code,
    toggle,
)
from plyforge.amazons.moves import LARGEST_SIZE, SYMMETRIES, Square
from plyforge.amazons.zero.planes import PLANES, cell_of, planes_of
from plyforge.amazons.zero.tree import relocate
from plyforge.core.arrays import F32, I64, U8, Struct, Structs, signed
from plyforge.core.jit import inline, kernel

TARGET_MOVES = 8  # the search's policy is cut down to its best moves

EXAMPLE = np.dtype(
    [
        ("state", STATE),
        ("moves", np.uint8, (TARGET_MOVES, 3)),
        ("policy", np.float32, (TARGET_MOVES,)),
        ("win", np.float32),
        ("margin", np.float32),
        ("iteration", np.int32),
        ("owners", np.int8, (LARGEST_SIZE**2,)),  # by cell
    ],
    align=True,
)


@dataclass(frozen=True)
class Examples:
    """Positions and their targets, both for the side to move. A cell is `size * rank + file`."""

    planes: F32  # [example, plane, rank, file]
    moves: I64  # [example, move, part]: the cells of the amazon, the landing and the arrow
    policy: F32  # [example, move], which sums to 1
    legal_landings: NDArray[np.bool_]  # [example, move, cell], for that move's amazon
    legal_arrows: NDArray[np.bool_]  # [example, move, cell], after that move's landing
    win: F32  # [example]: the chance to win
    margin: F32  # [example]
    owners: F32  # [example, rank, file]: 1 for the mover in the end, -1 for the opponent
    iteration: I64  # [example]

    def __len__(self) -> int:
        return len(self.win)


def as_arrays(stored: Structs, size: int, symmetries: I64) -> Examples:
    """Unpack examples, each under its own symmetry."""
    count, turned = len(stored), stored.copy()
    legal = np.zeros((2, count, TARGET_MOVES, size * size), np.bool_)
    _transform(stored, _images(size), symmetries, turned)
    _mark_legal(turned, np.zeros(1, STATE), legal)
    planes = planes_of(turned["state"].copy(), size).reshape(count, size, size, PLANES)
    squares = turned["moves"].astype(np.int64)
    return Examples(
        planes=planes.transpose(0, 3, 1, 2),
        moves=squares // STRIDE * size + squares % STRIDE,
        policy=turned["policy"].copy(),
        legal_landings=legal[0],
        legal_arrows=legal[1],
        win=turned["win"].copy(),
        margin=turned["margin"].copy(),
        owners=turned["owners"][:, : size * size].reshape(count, size, size).astype(np.float32),
        iteration=turned["iteration"].astype(np.int64),
    )


@functools.cache
def _images(size: int) -> U8:
    """[symmetry, square]. What is off the board stays where it is."""
    images = np.tile(np.arange(STRIDE * STRIDE, dtype=np.uint8), (SYMMETRIES, 1))
    for symmetry, rank, file in np.ndindex(SYMMETRIES, size, size):
        square = Square(file, rank)
        images[symmetry, square_code(square)] = square_code(square.transform(symmetry, size))
    return images


@kernel
def _transform(examples: Structs, images: U8, symmetries: I64, results: Structs) -> None:
    for index in range(len(examples)):
        source, target, image = examples[index], results[index], images[symmetries[index]]
        size = source.state.size
        for rank in range(size):
            target.state.empty[rank] = 0
        for rank in range(size):
            for square in range(STRIDE * rank, STRIDE * rank + size):
                if is_empty(source.state.empty, square):
                    toggle(target.state.empty, image[square])
                target.owners[cell_of(image[square], size)] = source.owners[cell_of(square, size)]
        for side in range(2):
            for slot in range(AMAZONS):
                target.state.amazons[side, slot] = image[source.state.amazons[side, slot]]
        for move in range(TARGET_MOVES):
            for part in range(3):
                target.moves[move, part] = image[source.moves[move, part]]


@inline
def _mark_reach(state: Struct, start: int, marks: Any) -> None:
    for step in STEPS:
        target = signed(start) + step
        while is_empty(state.empty, target):
            marks[cell_of(target, state.size)] = True
            target += step


@kernel
def _mark_legal(examples: Structs, scratch: Structs, legal: Any) -> None:
    state = scratch[0]
    for index in range(len(examples)):
        for move in range(TARGET_MOVES):
            amazon, landing = examples[index].moves[move, 0], examples[index].moves[move, 1]
            copy_state(examples[index].state, state)
            _mark_reach(state, amazon, legal[0, index, move])
            relocate(state, amazon, landing)
            _mark_reach(state, landing, legal[1, index, move])
