"""Whole games by a network, one slide deep, compiled."""

import numpy as np

from plyforge.core.arrays import F32, Struct, Structs, signed, unsigned
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.rng import next_bits
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, spawn
from plyforge.tiles.ntuple.lanes import (
    ROUNDS_BETWEEN_CHECKS,
    any_busy,
    best_move,
    look_ahead,
    make_slide,
)
from plyforge.tiles.ntuple.lookup import Lookup, has_usual_shape, with_usual_shape
from plyforge.tiles.scoreboard import IDLE, Scoreboard, finish_game, is_cancelled, take_game

NO_COUNTS = np.zeros((0, 0), np.float32)


@kernel
def play_network(
    game: Mechanics, network: Lookup, scoreboard: Scoreboard, lanes: Structs, reads: F32
) -> None:
    """Play games until none is left. Unless it is empty, `reads` counts each weight's uses."""
    busy = True
    while busy and not is_cancelled(scoreboard):
        if has_usual_shape(network) and len(reads) == 0:
            busy = _play_rounds(game, with_usual_shape(network), scoreboard, lanes, reads[:0])
        else:
            busy = _play_rounds(game, network, scoreboard, lanes, reads)


@inline
def _play_rounds(
    game: Mechanics, network: Lookup, scoreboard: Scoreboard, lanes: Structs, reads: F32
) -> bool:
    """Make some moves in every lane, and say whether any game is left."""
    for _ in range(ROUNDS_BETWEEN_CHECKS):
        for turn in range(len(lanes)):
            lane = lanes[turn]
            if lane.number != IDLE:
                move, _ = best_move(network, lane)
                if len(reads):
                    _count_reads(reads, network.features, lane)
                if move == ILLEGAL:
                    finish_game(scoreboard, lane.number, lane.board, lane.score, lane.moves)
                    lane.number = IDLE
                else:
                    make_slide(lane, unsigned(move))
                    spawn(game, lane.board, next_bits(lane.stream))
            if lane.number == IDLE:
                lane.number = take_game(game, scoreboard, lane.board, lane.stream)
                lane.score = lane.moves = 0
            if lane.number != IDLE:
                look_ahead(game, network, lane)
    return any_busy(lanes)


@routine
def _count_reads(reads: F32, features: int, lane: Struct) -> None:
    for choice in range(lane.choices):
        move = lane.legal[choice]
        for feature in range(features):
            # A later stage may have read the weight of any stage before it.
            for stage in range(signed(lane.stages[move]) + 1):
                reads[stage, lane.indices[move, feature]] += 1
