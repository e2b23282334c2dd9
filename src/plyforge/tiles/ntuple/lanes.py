"""Several games in flight on one thread, each played one slide deep by a network.

A network's speed is bound by memory latency. So a move has two halves: `look_ahead` finds the
afterstates and asks for their weights, and `best_move` reads them. Between a game's two halves
the thread works on the other lanes' games, while the weights arrive.
"""

import numpy as np

from plyforge.core.arrays import Struct, Structs, signed, unsigned
from plyforge.core.jit import inline
from plyforge.core.memory import zeros
from plyforge.core.simd import VECTOR_WIDTH
from plyforge.tiles.mechanics import BOARD_BYTES, ILLEGAL, Mechanics, copy_board, slide_all
from plyforge.tiles.ntuple.lookup import (
    MAX_FEATURES,
    Lookup,
    find_indices,
    find_stage,
    prefetch_features,
    value_at,
)
from plyforge.tiles.scoreboard import IDLE

LANES = 2  # more games in flight crowd each other out of the cache and the TLB
ROUNDS_BETWEEN_CHECKS = 512  # of the clock, or for a Ctrl-C
# One vector more than needed, or the rows would all fall into the same few cache sets.
INDEX_ROW = MAX_FEATURES + VECTOR_WIDTH

LANE = np.dtype(
    [
        ("indices", np.uint32, (4, INDEX_ROW)),  # [move, feature]
        ("afters", np.uint8, (4, BOARD_BYTES)),  # [move, cell]
        ("rewards", np.int64, (4,)),  # [move]
        ("stages", np.uint64, (4,)),  # [move]
        ("board", np.uint8, (BOARD_BYTES,)),
        ("legal", np.uint64, (4,)),  # the first `choices` of these are the legal moves
        ("choices", np.int64),
        ("number", np.int64),  # of the game in the run, or IDLE
        ("stream", np.uint64, (1,)),
        ("score", np.int64),
        ("moves", np.int64),
        ("padding", np.uint8, (24,)),  # to whole cache lines
    ],
    align=True,
)


def new_lanes(count: int = LANES) -> Structs:
    lanes = zeros(count, LANE)
    lanes["number"] = IDLE
    return lanes


@inline
def look_ahead(game: Mechanics, network: Lookup, lane: Struct) -> None:
    slide_all(game, lane.board, lane.afters, lane.rewards)
    choices = unsigned(0)
    for move in range(4):
        lane.legal[choices] = move
        choices += unsigned(lane.rewards[move] != ILLEGAL)
    lane.choices = choices
    for choice in range(lane.choices):
        move = lane.legal[choice]
        find_indices(network, lane.afters[move], lane.indices[move])
        lane.stages[move] = find_stage(network, lane.afters[move])
    for choice in range(lane.choices):
        move = lane.legal[choice]
        weights = network.weights[lane.stages[move]]
        prefetch_features(weights, lane.indices[move], network.features, 1)


@inline
def best_move(network: Lookup, lane: Struct) -> tuple[int, float]:
    """The move with the most reward plus value, and that sum; ILLEGAL and 0 at a game's end."""
    if lane.choices == 0:
        return ILLEGAL, 0.0
    best, best_value = signed(lane.legal[0]), -np.inf
    for choice in range(lane.choices):
        move = lane.legal[choice]
        value = lane.rewards[move] + value_at(network, lane.stages[move], lane.indices[move])
        best += (signed(move) - best) * (value > best_value)  # a branch would be a coin toss
        best_value = max(best_value, value)
    return best, best_value


@inline
def make_slide(lane: Struct, move: int) -> None:
    lane.score += lane.rewards[move]
    lane.moves += 1
    copy_board(lane.afters[move], lane.board)


@inline
def any_busy(lanes: Structs) -> bool:
    busy = False
    for turn in range(len(lanes)):
        busy |= lanes[turn].number != IDLE
    return busy
