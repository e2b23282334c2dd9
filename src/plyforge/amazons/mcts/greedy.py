"""Every legal move's static value: a search one move deep."""

import numpy as np

from plyforge.amazons.evaluation.batch import Evaluator
from plyforge.amazons.mcts.expansion import THREAD_DATA, value_arrows
from plyforge.amazons.mechanics import AMAZONS, MAX_MOVES, copy_state, move_amazon, reach
from plyforge.amazons.position import Position
from plyforge.core.arrays import F32, U8, Structs
from plyforge.core.jit import kernel
from plyforge.core.memory import zeros


def value_moves(evaluator: Evaluator, position: Position) -> tuple[U8, F32]:
    """The moves, as `[move, part]` squares, and their values for the mover."""
    moves, values = np.empty((MAX_MOVES, 3), np.uint8), np.empty(MAX_MOVES, np.float32)
    count = _value_moves(evaluator, position.to_state(), zeros(1, THREAD_DATA), moves, values)
    return moves[:count], values[:count]


@kernel
def _value_moves(
    evaluator: Evaluator, states: Structs, threads: Structs, moves: U8, values: F32
) -> int:
    thread, count = threads[0], 0
    state, landings = thread.state, thread.slots  # `slots` is free as scratch here
    copy_state(states[0], state)
    for slot in range(AMAZONS):
        origin = state.amazons[state.turn, slot]
        for choice in range(reach(state.empty, origin, landings)):
            move_amazon(state, slot, landings[choice])
            for arrow in range(value_arrows(evaluator, thread, landings[choice])):
                moves[count, 0], moves[count, 1] = origin, landings[choice]
                moves[count, 2], values[count] = thread.squares[arrow], thread.values[arrow]
                count += 1
            move_amazon(state, slot, origin)
    return count
