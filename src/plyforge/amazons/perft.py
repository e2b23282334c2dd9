"""Counting the lines of play of a given length, the usual check of a move generator."""

import time

import numpy as np

from plyforge.amazons.mechanics import AMAZONS, MAX_REACH, STATE, move_amazon, reach, shoot
from plyforge.amazons.position import Position
from plyforge.core.arrays import I64, U8, Struct, Structs
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import whole_number
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import inline, kernel
from plyforge.core.progress import Progress, ignore_progress
from plyforge.core.threads import run_together, thread_count

_DEEPEST = 100  # no game is longer
_LANDINGS, _ARROWS = 0, 1
# One level of the stack: the choices for each part of a move, and how many are left.
_FRAME = np.dtype(
    [
        ("slot", np.int64),
        ("origin", np.int64),
        ("left", np.int64, (2,)),
        ("squares", np.uint8, (2, MAX_REACH)),
    ],
    align=True,
)


@takes_progress
def perft(
    position: Position | str,
    depth: int,
    *,
    threads: int | None = None,
    progress: ProgressOption = ignore_progress,
) -> int:
    """How many sequences of `depth` whole moves can be played from a position."""
    position, depth = Position.parse(position), whole_number("depth", depth, 0, _DEEPEST)
    threads, moves = thread_count(threads), position.legal_moves()
    if depth <= 1 or not moves:
        return len(moves) if depth else 1
    states = np.array([position.play(move).to_state()[0] for move in moves], STATE)
    taken, stop, began = np.zeros(1, np.int64), np.zeros(1, np.int64), time.perf_counter()

    def report() -> None:
        done = max(int(taken[0]) - threads, 0) / len(states)
        progress(Progress("Counting", min(done, 1.0), time.perf_counter() - began))

    def count() -> int:
        return _count_below(states, np.zeros(depth - 1, _FRAME), taken, stop)

    return sum(run_together([count] * threads, report, lambda: stop.fill(1)))


@kernel
def _count_below(states: Structs, frames: Structs, taken: I64, stop: I64) -> int:
    """Take states until none is left, and count the lines of `len(frames)` moves from each."""
    total, number = 0, fetch_add(taken, 0, 1)
    while number < len(states):
        state, level = states[number], 0
        _reset(frames[0])
        while level >= 0 and fetch_add(stop, 0, 0) == 0:
            if level == len(frames) - 1:
                total += _count_moves(state, frames[level].squares)
            elif _play_next(state, frames[level]):
                level += 1
                _reset(frames[level])
                continue
            level -= 1
            if level >= 0:
                shoot(state, frames[level].squares[_ARROWS, frames[level].left[_ARROWS]])
        number = fetch_add(taken, 0, 1)
    return total


@inline
def _reset(frame: Struct) -> None:
    frame.slot = -1
    frame.left[_LANDINGS] = frame.left[_ARROWS] = 0


@inline
def _play_next(state: Struct, frame: Struct) -> bool:
    """Play the frame's next move. Its last arrow has been taken back, but not its amazon."""
    while frame.left[_ARROWS] == 0:
        if frame.slot >= 0 and state.amazons[state.turn, frame.slot] != frame.origin:
            move_amazon(state, frame.slot, frame.origin)
        if frame.left[_LANDINGS]:
            frame.left[_LANDINGS] -= 1
            landing = frame.squares[_LANDINGS, frame.left[_LANDINGS]]
            move_amazon(state, frame.slot, landing)
            frame.left[_ARROWS] = reach(state.empty, landing, frame.squares[_ARROWS])
        elif frame.slot == AMAZONS - 1:
            return False
        else:
            frame.slot += 1
            frame.origin = state.amazons[state.turn, frame.slot]
            frame.left[_LANDINGS] = reach(state.empty, frame.origin, frame.squares[_LANDINGS])
    frame.left[_ARROWS] -= 1
    shoot(state, frame.squares[_ARROWS, frame.left[_ARROWS]])
    return True


@inline
def _count_moves(state: Struct, squares: U8) -> int:
    total = 0
    for slot in range(AMAZONS):
        origin = state.amazons[state.turn, slot]
        for choice in range(reach(state.empty, origin, squares[_LANDINGS])):
            move_amazon(state, slot, squares[_LANDINGS, choice])
            total += reach(state.empty, squares[_LANDINGS, choice], squares[_ARROWS])
            move_amazon(state, slot, origin)
    return total
