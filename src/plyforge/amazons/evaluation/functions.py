"""A user's function of an Amazons position: an evaluator, or one term of one."""

import functools
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np

from plyforge.amazons.evaluation.batch import BATCH, fill_lanes
from plyforge.amazons.evaluation.floods import EMPTY
from plyforge.amazons.evaluation.view import View, begin_views, work_out_all
from plyforge.amazons.mechanics import AMAZONS, MAX_REACH, STATE, can_move, copy_state, random_move
from plyforge.amazons.position import Position
from plyforge.core.arrays import U8, U64, Structs
from plyforge.core.functions import Function, UserFunction
from plyforge.core.intrinsics import struct_in
from plyforge.core.jit import kernel
from plyforge.core.memory import zeros
from plyforge.core.rng import stream_start

_SAMPLE_GAMES = 6
_FINGERPRINT_SIZES = (4, 6, 8, 10)
_RECORD = numba.from_dtype(BATCH)
_batch_in = struct_in(_RECORD)


class PositionFunction(UserFunction):
    takes = "one position"

    def __init__(self, function: Function, role: str) -> None:
        position = numba.types.NamedTuple((_RECORD, numba.int64, numba.int64), View)
        super().__init__(function, role, position, BATCH.itemsize)

    def value_of(self, state: Structs) -> float:
        """For an array of one state."""
        return self.value(batch_of(state).view(np.uint8))

    def _caller(self, compiled: Function) -> Function:
        def on_bytes(data: U8) -> Any:
            batch = _batch_in(data)
            return compiled(View(batch, batch.lane, batch.size))

        return on_bytes

    def _place(self, data: U8) -> str:
        batch, state = data.view(BATCH)[0], np.zeros(1, STATE)[0]
        state["size"], lane = batch["size"], batch["lane"]
        state["empty"][: state["size"]] = batch["planes"][EMPTY, : state["size"], lane]
        state["amazons"] = batch["squares"][:, lane].reshape(2, AMAZONS)
        return f"In {Position.from_state(state).fen}, with the side to move shown as White"

    def _samples(self) -> Iterator[U8]:
        states = np.concatenate([sample_states(size)[:: 2 * size] for size in _FINGERPRINT_SIZES])
        return (batch_of(state).view(np.uint8) for state in states)

    def __reduce__(self) -> tuple[Any, ...]:
        # Its address means nothing in another process.
        return PositionFunction, (self.function, self.role), {"name": self.name}


def view(position: Position | str) -> View:
    """A position as your function gets it, so that you can call that yourself."""
    batches = batch_of((parsed := Position.parse(position)).to_state())
    work_out_all(batches)
    batches.flags.writeable = False
    return View(batches.view(np.recarray)[0], 0, parsed.size)


def batch_of(state: Structs) -> Structs:
    """With one position in every lane."""
    _fill(batches := zeros(1, BATCH), state)
    return batches


@functools.cache
def sample_states(size: int) -> Structs:
    """[position, 1]: those of some random games, which are always the same."""
    states = np.repeat(Position.start(size).to_state(), _SAMPLE_GAMES * size**2)
    count = _play_at_random(states, np.zeros(1, np.uint64), np.zeros(MAX_REACH, np.uint8))
    return states[:count, None]


@kernel
def _fill(batches: Structs, states: Structs) -> None:
    fill_lanes(batches[0], states[0], states[0].turn)
    begin_views(batches[0], states[0].size)


@kernel
def _play_at_random(states: Structs, stream: U64, squares: U8) -> int:
    count = 0
    for game in range(_SAMPLE_GAMES):
        stream[0] = stream_start(0, game)
        while can_move(states[count]):
            copy_state(states[count], states[count + 1])
            count += 1
            random_move(states[count], stream, squares)
        count += 1
    return count
