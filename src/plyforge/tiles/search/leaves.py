"""The values of the boards at the bottom of a search, where nearly all of its time goes."""

import numpy as np

from plyforge.core.arrays import U8, Struct, signed, unsigned
from plyforge.core.intrinsics import call_pointer
from plyforge.core.jit import inline, routine
from plyforge.tiles.mechanics import ILLEGAL, Mechanics
from plyforge.tiles.ntuple.lookup import (
    Lookup,
    find_indices,
    find_stage,
    prefetch_features,
    value_at,
)
from plyforge.tiles.search.state import (
    HEURISTIC,
    NETWORK,
    RECENT,
    Evaluator,
    above_floor,
    hash_board,
)
from plyforge.tiles.search.terms import heuristic_value


@inline
def static_value(game: Mechanics, evaluator: Evaluator, own: Struct, board: U8) -> float:
    if evaluator.kind == HEURISTIC:
        return heuristic_value(game, evaluator.terms, board)
    if evaluator.kind == NETWORK:
        find_indices(evaluator.network, board, own.indices[0])
        return value_at(evaluator.network, find_stage(evaluator.network, board), own.indices[0])
    return float(call_pointer(evaluator.function, board))


@routine
def one_value(game: Mechanics, evaluator: Evaluator, own: Struct, board: U8) -> float:
    return static_value(game, evaluator, own, board)


@inline
def sum_of_best_slides(
    game: Mechanics, evaluator: Evaluator, own: Struct, boards: int, dead: float
) -> float:
    """Add up the best slide's worth over some boards, whose slides are in `own.leaves`."""
    if evaluator.kind == NETWORK:
        _value_new_leaves(evaluator.network, own, boards)
    total = 0.0
    for number in range(boards):
        best = dead
        for move in range(4):
            reward = own.leaf_rewards[number, move]
            if evaluator.kind == NETWORK:
                value = own.recent_values[unsigned(own.leaf_serials[number, move] & (RECENT - 1))]
            elif reward == ILLEGAL:
                continue
            elif evaluator.kind == HEURISTIC:
                value = heuristic_value(game, evaluator.terms, own.leaves[number, move])
            else:
                value = call_pointer(evaluator.function, own.leaves[number, move])
            best = max(best, dead if reward == ILLEGAL else reward + above_floor(own, value))
        total += best
    return total


@inline
def _value_new_leaves(network: Lookup, own: Struct, boards: int) -> None:
    """Give every leaf a serial number under which `own.recent_values` holds its value.

    Different spawns often slide to one board, so many leaves have been valued a moment ago. The
    rest go in one batch, whose weights are all asked for before any is read. There is no branch
    on hit or miss, which no CPU could predict.
    """
    first = serial = own.serial
    for number in range(boards):
        for move in range(4):
            key = hash_board(own.leaves[number, move])
            entry = own.recent_keys[key & np.uint64(RECENT // 2 - 1)]
            known = signed(entry[1])
            hit = (entry[0] == key) & (first - known < RECENT // 2)
            legal = own.leaf_rewards[number, move] != ILLEGAL
            known = serial + (known - serial) * hit
            own.leaf_serials[number, move] = known
            entry[0], entry[1] = key, known * (hit | legal)
            waiting = own.pending[unsigned(serial - first)]
            waiting[0], waiting[1] = number, move
            serial += legal & ~hit
    own.serial = serial
    for place in range(serial - first):
        leaf = own.leaves[own.pending[place, 0], own.pending[place, 1]]
        find_indices(network, leaf, own.indices[place])
        own.pending[place, 2] = stage = unsigned(find_stage(network, leaf))
        prefetch_features(network.weights[stage], own.indices[place], network.features, 1)
    for place in range(serial - first):
        value = value_at(network, own.pending[place, 2], own.indices[place])
        own.recent_values[unsigned((first + place) & (RECENT - 1))] = value
