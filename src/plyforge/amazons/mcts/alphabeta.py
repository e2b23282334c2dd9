"""Alpha-beta (Knuth and Moore, 1975) in negamax form. A ply is a whole move.

Moves are tried in the order of their static values. On the last ply, the landing that last refuted
a move comes first.
"""

import math
from typing import NamedTuple

import numpy as np

from plyforge.amazons.evaluation.batch import Evaluator
from plyforge.amazons.mcts.expansion import value_arrows
from plyforge.amazons.mechanics import (
    AMAZONS,
    MAX_MOVES,
    MAX_REACH,
    STATE,
    can_move,
    copy_state,
    move_amazon,
    reach,
    shoot,
)
from plyforge.core.arrays import F64, I64, U8, Struct, Structs, signed
from plyforge.core.clock import now
from plyforge.core.intrinsics import is_set
from plyforge.core.jit import inline, kernel, routine

MAX_DEPTH = 30
WIN = 1000.0  # less the plies to it; an evaluator's values lie within 1

# One level of the search's stack, in place of recursion, which Numba cannot cache.
FRAME = np.dtype(
    [
        ("state", STATE),
        ("moves", np.uint8, (MAX_MOVES, 3)),  # the amazon's slot, its landing and its arrow
        ("values", np.float32, (MAX_MOVES,)),  # static ones
        ("count", np.int64),  # of the moves that are left to try
        ("chosen", np.int64),  # the move being tried
        ("alpha", np.float64),
        ("beta", np.float64),
        ("best", np.float64),
        ("line", np.uint8, (MAX_DEPTH, 3)),  # the principal variation from here
        ("length", np.int64),
        ("landings", np.uint8, (2, AMAZONS * MAX_REACH)),  # slots, and squares
        ("killer", np.uint8, (2,)),
    ],
    align=True,
)


class Search(NamedTuple):
    evaluator: Evaluator
    threads: Structs  # [1]
    frames: Structs  # [MAX_DEPTH + 1]; the first is the root's
    stop: I64  # [1]: set it to end the search
    values: F64  # [the root's move]: exact for the best, and an upper bound for the others
    lines: U8  # [the root's move, ply, part]
    lengths: I64


@kernel
def list_root_moves(search: Search) -> int:
    """Fill the root's frame from its state. The values are those of depth 1."""
    _list_moves(search, search.frames[0], 0, math.inf)
    return signed(search.frames[0].count)


@kernel
def search_root(search: Search, order: I64, depth: int, best: F64, deadline: float) -> int:
    """Search the root's moves in this order, and return how many it got through.

    `best` starts at -inf, and is as long as the number of moves that are to get exact values.
    """
    root, child = search.frames[0], search.frames[1]
    for place in range(len(order)):
        move = order[place]
        _make_move(root, move, child)
        child.alpha, child.beta = -math.inf, -best[-1]
        value = -_negamax(search, depth, deadline)
        if math.isnan(value):
            return place
        search.values[move], search.lengths[move] = value, child.length + 1
        _join_line(root.moves[move], child, search.lines[move])
        for rank in range(len(best)):
            best[rank], value = max(best[rank], value), min(best[rank], value)
    return len(order)


@routine
def _negamax(search: Search, depth: int, deadline: float) -> float:
    """The value of `frames[1]` for its mover, or NaN if the search had to stop."""
    frames, ply = search.frames, 1
    while True:
        if now() >= deadline or is_set(search.stop):
            return math.nan
        frame = frames[ply]
        _enter(search, frame, ply, ply + 1 == depth)
        while frame.count == 0 or frame.best >= frame.beta:
            if ply == 1:
                return float(frame.best)
            child, frame, ply = frame, frames[ply - 1], ply - 1
            if -child.best > frame.best:
                frame.best, frame.length = -child.best, child.length + 1
                _join_line(frame.moves[frame.chosen], child, frame.line)
        frame.chosen = _take_best(frame)
        child, ply = frames[ply + 1], ply + 1
        _make_move(frame, frame.chosen, child)
        child.alpha, child.beta = -frame.beta, -max(frame.alpha, frame.best)


@inline
def _enter(search: Search, frame: Struct, ply: int, is_last: bool) -> None:
    """List a frame's moves. It is left with none if its value is known already."""
    _list_moves(search, frame, ply, frame.beta if is_last else math.inf)
    frame.best, frame.length = -math.inf if frame.count else ply - WIN, 0
    if is_last and frame.count:
        best = _take_best(frame)
        frame.best, frame.length, frame.count = frame.values[best], 1, 0
        for part in range(3):
            frame.line[0, part] = frame.moves[best, part]
        frame.killer[0], frame.killer[1] = frame.moves[best, 0], frame.moves[best, 1]


@routine
def _list_moves(search: Search, frame: Struct, ply: int, enough: float) -> None:
    """With their static values. It stops after a landing that has a move worth `enough`."""
    thread, (slots, squares), total = search.threads[0], (frame.landings[0], frame.landings[1]), 0
    state = thread.state
    copy_state(frame.state, state)
    for slot in range(AMAZONS):
        first = total
        total += reach(state.empty, state.amazons[state.turn, slot], squares[first:])
        for at in range(first, total):
            slots[at] = slot
            if slot == frame.killer[0] and squares[at] == frame.killer[1]:
                slots[0], slots[at] = slots[at], slots[0]
                squares[0], squares[at] = squares[at], squares[0]
    frame.count, best = 0, -math.inf
    for at in range(total):
        slot, origin = slots[at], state.amazons[state.turn, slots[at]]
        move_amazon(state, slot, squares[at])
        for arrow in range(value_arrows(search.evaluator, thread, squares[at])):
            shoot(state, thread.squares[arrow])
            value = thread.values[arrow] if can_move(state) else WIN - ply - 1
            shoot(state, thread.squares[arrow])
            move, frame.values[frame.count] = frame.moves[frame.count], value
            move[0], move[1], move[2] = slot, squares[at], thread.squares[arrow]
            frame.count, best = frame.count + 1, max(best, value)
        move_amazon(state, slot, origin)
        if best >= enough:
            break


@inline
def _take_best(frame: Struct) -> int:
    """Move the best of the moves that are left to just past their end."""
    best = 0
    for move in range(frame.count):
        if frame.values[move] > frame.values[best]:
            best = move
    frame.count = last = frame.count - 1
    frame.values[best], frame.values[last] = frame.values[last], frame.values[best]
    for part in range(3):
        frame.moves[best, part], frame.moves[last, part] = (
            frame.moves[last, part],
            frame.moves[best, part],
        )
    return signed(last)


@inline
def _make_move(frame: Struct, move: int, child: Struct) -> None:
    copy_state(frame.state, child.state)
    move_amazon(child.state, frame.moves[move, 0], frame.moves[move, 1])
    shoot(child.state, frame.moves[move, 2])


@inline
def _join_line(move: U8, child: Struct, line: U8) -> None:
    for part in range(3):
        line[0, part] = move[part]
        for ply in range(child.length):
            line[ply + 1, part] = child.line[ply, part]
