"""How many moves one side can make on its own: branch and bound, room by room.

Every move fills one square, so a room holds as many moves as it has empty squares unless it is
defective. Here a board's third set holds the blockers, which must shoot back when they leave.
"""

import numpy as np

from plyforge.amazons.endgame.bitboards import (
    RANK,
    Board,
    first_region,
    flood,
    load_board,
    low_word,
    lowest,
    popcount,
    single,
    store_board,
    without,
)
from plyforge.amazons.endgame.movegen import (
    NO_MOVE,
    RATING,
    list_moves,
    played,
    squares_of,
    take_best,
)
from plyforge.amazons.endgame.workspace import (
    FILLING,
    FIRST_FILLING_FRAME,
    INFINITE,
    Workspace,
    is_out_of_budget,
    probe,
    store,
)
from plyforge.core.arrays import Struct, signed, unsigned
from plyforge.core.jit import inline, routine
from plyforge.core.rng import scramble


def _cost(block: int) -> int:
    """What it costs to fill the middle of a 3x3 block: dead ends go first, cut points last."""
    ring = [block >> place & 1 for place in (1, 2, 5, 8, 7, 6, 3, 0, 1)]
    # Yokoi's connectivity number: how many groups the neighbours would fall into.
    groups = sum(not ring[edge] and (ring[edge + 1] or ring[edge + 2]) for edge in (0, 2, 4, 6))
    return sum(ring[:8]) + (9 if groups > 1 else 0)


_COSTS = np.array([_cost(block) for block in range(512)], np.uint8)


@inline
def _rate_moves(space: Workspace, frame: Struct, room: Board) -> None:
    """A little noise makes each attempt on a room start differently."""
    control, moves = space.control[0], space.moves
    squares = rest = room[0] | room[1]
    noise = signed(scramble(np.uint64(control.nodes)))
    while rest:
        square = lowest(rest)
        rest ^= single(square)
        near = low_word(squares >> square - RANK - 1)
        block = near & 0o7 | near >> RANK - 3 & 0o70 | near >> 2 * RANK - 6 & 0o700
        control.costs[unsigned(square)] = 4 * _COSTS[unsigned(block)] + (noise >> square // 2 & 3)
    for index in range(frame.next, frame.end):
        _, landing, arrow = squares_of(signed(moves[unsigned(index)]))
        cost = 8 * control.costs[unsigned(arrow)] + control.costs[unsigned(landing)]
        moves[unsigned(index)] += (700 - cost) * RATING


@inline
def _split(frame: Struct, board: Board, made: int) -> None:
    """Start to count the rooms of a board, which `made` moves have led to."""
    empty, amazons, blockers = board
    empty &= flood(amazons, empty)
    store_board(frame.pending, 0, (empty, amazons, blockers & amazons))
    frame.sum_low, frame.sum_high = made, made + popcount(empty)


@routine
def fill(space: Workspace, board: Board, effort: int, stack_top: int) -> tuple[int, int]:
    """Bounds on the most moves in a row, from about `effort` nodes for each room.

    The lower is that of a real filling, whose first move is left in `filling_move`.
    """
    control, depth = space.control[0], FIRST_FILLING_FRAME
    frame = space.frames[FIRST_FILLING_FRAME]
    frame.alpha, frame.low, frame.end = -INFINITE, -INFINITE, stack_top
    control.filling_move, node_limit = NO_MOVE, 0
    _split(frame, board, 0)
    while True:
        at_top = depth == FIRST_FILLING_FRAME
        if at_top:
            node_limit = control.nodes + effort
        must_stop = control.nodes >= node_limit or is_out_of_budget(control)
        pending, alpha = load_board(frame.pending, 0), max(frame.alpha, frame.low)
        if pending[0] and frame.sum_high > alpha:  # the move may still be best: count its next room
            room = first_region(pending)
            store_board(frame.pending, 0, without(pending, room))
            size = popcount(room[0])
            if size == 0:
                continue
            low, high, best, work = probe(space, FILLING, room)
            high = min(high, size)
            frame.sum_high -= size
            may_try = work < effort or not at_top  # retry a room only with more effort
            if max(low, alpha - frame.sum_high) < high and may_try and not must_stop:
                depth += 1
                parent, frame = frame, space.frames[unsigned(depth)]
                store_board(frame.board, 0, room)
                frame.low, frame.high, frame.best = low, high, best
                frame.alpha, frame.ceiling = alpha - parent.sum_high, 0
                frame.entered, frame.next = control.nodes, parent.end
                frame.sum_low = frame.sum_high = -INFINITE  # no move has been tried
                list_moves(space, frame, room[0], room[1], room[2])
                _rate_moves(space, frame, room)
                continue
        elif at_top:
            control.unsettled |= frame.sum_low < frame.sum_high
            return frame.sum_low, frame.sum_high
        else:  # the move is counted: try another, or leave the room
            if frame.sum_low > frame.low:
                frame.low, frame.best = frame.sum_low, frame.move
            frame.ceiling = max(frame.ceiling, frame.sum_high)
            if frame.next == frame.end:
                frame.high = min(frame.high, frame.ceiling)
            elif frame.low < frame.high and not must_stop:
                control.nodes += 1
                frame.move = take_best(space, frame)
                _split(frame, played(load_board(frame.board, 0), frame.move), 1)
                continue
            store(space, FILLING, frame)
            low, high, best = frame.low, frame.high, frame.best
            depth -= 1
            frame = space.frames[unsigned(depth)]
        # A room's bounds are now known, from the table or from its own frame.
        frame.sum_low += low
        frame.sum_high += high
        if depth == FIRST_FILLING_FRAME and low > 0:
            control.filling_move = best
