"""Recorded games as arrays, for a network of the user's own; and an agent's advice on arrays.

A board goes by [rank, file] from a1, and shows whose pieces are whose as the mover sees them. A
square's number is `rank * size + file`.
"""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plyforge.amazons.advice import advise
from plyforge.amazons.agents.names import AgentLike, make_agent
from plyforge.amazons.evaluation.view import ARROW, MINE, THEIRS
from plyforge.amazons.formats.record import Record
from plyforge.amazons.mechanics import (
    AMAZONS,
    MAX_REACH,
    NOWHERE,
    STRIDE,
    has_room,
    is_empty,
    move_amazon,
    reach,
    shoot,
    square_code,
)
from plyforge.amazons.moves import SYMMETRIES, Square, board_size
from plyforge.amazons.position import Position
from plyforge.core.arrays import F32, F64, I64, U8, Struct, Structs, signed
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.batches import board_array
from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError
from plyforge.core.hooks import call
from plyforge.core.jit import inline, kernel
from plyforge.core.memory import require_memory
from plyforge.core.pools.pool import throttled
from plyforge.core.progress import Progress, ProgressCallback, ignore_progress
from plyforge.core.specs import shown_name

Boards = NDArray[np.int8]
Masks = NDArray[np.bool_]

_BYTES_PER_SQUARE = 12  # of a position, with its masks and their copies on the way


@dataclass(frozen=True, eq=False)
class Arrays:
    """A row for each move that was played. Its parts are the amazon, the landing and the arrow."""

    size: int
    boards: Boards = field(repr=False)  # [position, rank, file], before the move
    moves: I64 = field(repr=False)  # [position, part]: squares
    legal: Masks = field(repr=False)  # [position, part, square], given the parts played before it
    results: F32 = field(repr=False)  # 1 if the mover won, 0 if it lost, and NaN if unknown
    games: I64 = field(repr=False)  # the game's place among the records, from 0
    values: F32 | None = field(repr=False)  # the mover's chance to win, by the agent

    def __len__(self) -> int:
        return len(self.moves)


def amazons_arrays(
    records: Sequence[Record],
    agent: AgentLike | None,
    with_symmetries: bool,
    seed: int | None,
    threads: int | None,
    progress: ProgressCallback,
) -> Arrays:
    size, lengths = records[0].start.size, [len(record.moves) for record in records]
    if other := next((each.start.size for each in records if each.start.size != size), None):
        raise InputError(f"The records mix the sizes {size} and {other}. Give those of one size.")
    copies = SYMMETRIES if with_symmetries else 1
    needed = _BYTES_PER_SQUARE * size**2 * sum(lengths) * copies
    require_memory(needed, "These arrays", "Take fewer games.")
    played = [_replayed(record, number) for number, record in enumerate(records, 1)]
    boards, moves, legal, results = (np.concatenate(parts) for parts in zip(*played, strict=True))
    values = None
    if agent is not None:
        values = _advice(boards.reshape(-1, size, size), agent, seed, threads, progress, True)[1]
    squares = [Square(number % size, number // size) for number in range(size**2)]
    images = [
        np.array([_number(square.transform(symmetry, size), size) for square in squares])
        for symmetry in range(copies)
    ]
    return Arrays(
        size,
        np.concatenate([boards[:, image.argsort()] for image in images]).reshape(-1, size, size),
        np.concatenate([image[moves] for image in images]),
        np.concatenate([legal[..., image.argsort()] for image in images]),
        np.tile(results, copies),
        np.tile(np.repeat(np.arange(len(records)), lengths), copies),
        None if values is None else np.tile(values, copies).astype(np.float32),
    )


@takes_progress
def advise_batch(
    boards: ArrayLike,
    agent: AgentLike = "best",
    *,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressOption = ignore_progress,
) -> tuple[I64, F64]:
    """For boards as in `Arrays`: each one's best move as three squares, or -1s if it has none; and
    the mover's chance to win, which is NaN from an agent that only chooses."""
    given = board_array(boards, ARROW, "0 if empty, the mover's amazon, the other's, or an arrow")
    if given.shape[1] != given.shape[2]:
        raise InputError(f"Boards have the shape (n, size, size), not {given.shape}.")
    return _advice(given, agent, seed, threads, progress)


def _advice(
    boards: Boards,
    agent: AgentLike,
    seed: int | None,
    threads: int | None,
    progress: ProgressCallback,
    needs_values: bool = False,
) -> tuple[I64, F64]:
    size, seed, began = board_size(boards.shape[1]), choose_seed(seed), time.perf_counter()
    moves, values = np.full((len(boards), 3), -1, np.int64), np.zeros(len(boards))
    player = make_agent(agent, size, threads=threads, seed=seed)

    def show() -> None:
        seconds = time.perf_counter() - began
        progress(Progress("Valuing", at / len(boards), seconds, {"positions": at}))

    tick = throttled(show)
    try:
        for at, board in enumerate(boards):
            advice = advise(
                _position(board, at), player, count=1, seed=(seed + at) % 2**32, threads=1
            )
            for best in advice.moves:
                if needs_values and best.value is None:
                    raise InputError(f"{shown_name(agent)} gives no values to use as labels.")
                moves[at], values[at] = [_number(part, size) for part in best.move], best.value
            tick()
    finally:
        if player is not agent:
            call(player, "close")
    return moves, values


def _number(square: Square, size: int) -> int:
    return square.rank * size + square.file


def _position(board: Boards, number: int) -> Position:
    mine, theirs, arrows = (
        [*itertools.starmap(Square, np.argwhere(kind == board.T).tolist())]
        for kind in (MINE, THEIRS, ARROW)
    )
    if max(len(mine), len(theirs)) > AMAZONS:
        raise InputError(f"On board {number}, a side has more than {AMAZONS} amazons.")
    return Position(len(board), mine, theirs, arrows)


def _replayed(record: Record, number: int) -> tuple[Boards, I64, Masks, F32]:
    start, count = record.start, len(record.moves)
    if (final := start.after(record.moves)) is None:
        raise InputError(f"Game {number} has an illegal move.")
    coded = np.array([[*map(square_code, move)] for move in record.moves], np.int64).reshape(-1, 3)
    boards = np.zeros((count, start.size**2), np.int8)
    legal = np.zeros((count, 3, start.size**2), np.bool_)
    _replay(start.to_state(), coded, boards, legal, np.zeros(MAX_REACH, np.uint8))
    results = np.full(count, np.nan, np.float32)
    if winner := record.winner or final.winner:
        results[:] = np.arange(count) % 2 == (winner != start.turn)
    return boards, coded // STRIDE * start.size + coded % STRIDE, legal, results


@kernel
def _replay(states: Structs, moves: I64, boards: Boards, legal: Masks, squares: U8) -> None:
    state, size = states[0], states[0].size
    for at in range(len(moves)):
        for number in range(size * size):
            boards[at, number] = ARROW * (not is_empty(state.empty, _code(number, size)))
        slot = 0
        for amazon in range(2 * AMAZONS):
            side, own = amazon // AMAZONS, amazon % AMAZONS
            square = signed(state.amazons[state.turn ^ side, own])
            if square != NOWHERE:
                boards[at, _numbered(square, size)] = MINE + side
                legal[at, 0, _numbered(square, size)] = side == 0 and has_room(state.empty, square)
                slot = own if square == moves[at, 0] else slot
        _mark_reach(state, moves[at, 0], legal[at, 1], squares)
        move_amazon(state, slot, moves[at, 1])
        _mark_reach(state, moves[at, 1], legal[at, 2], squares)
        shoot(state, moves[at, 2])


@inline
def _mark_reach(state: Struct, square: int, mask: Masks, squares: U8) -> None:
    for choice in range(reach(state.empty, square, squares)):
        mask[_numbered(signed(squares[choice]), state.size)] = True


@inline
def _code(number: int, size: int) -> int:
    return number // size * STRIDE + number % size


@inline
def _numbered(code: int, size: int) -> int:
    return code // STRIDE * size + code % STRIDE
