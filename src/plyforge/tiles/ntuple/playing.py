"""Whole games by a network, one slide deep, compiled."""

from plyforge.core.arrays import Records, unsigned
from plyforge.core.jit import kernel
from plyforge.tiles.mechanics import ILLEGAL, Mechanics
from plyforge.tiles.ntuple.lanes import ROUNDS_BETWEEN_CHECKS, best_move, look_ahead, make_move
from plyforge.tiles.ntuple.lookup import Lookup
from plyforge.tiles.scoreboard import IDLE, Scoreboard, finish_game, is_cancelled, take_game


@kernel
def play_network(game: Mechanics, network: Lookup, scoreboard: Scoreboard, lanes: Records) -> None:
    """Play games until none is left."""
    busy = True
    while busy and not is_cancelled(scoreboard):
        for _ in range(ROUNDS_BETWEEN_CHECKS):
            busy = False
            for turn in range(len(lanes)):
                lane = lanes[turn]
                if lane.number != IDLE:
                    move, _ = best_move(network, lane)
                    if move == ILLEGAL:
                        finish_game(scoreboard, lane.number, lane.board, lane.score, lane.moves)
                        lane.number = IDLE
                    else:
                        make_move(game, lane, unsigned(move))
                if lane.number == IDLE:
                    lane.number = take_game(game, scoreboard, lane.board, lane.stream)
                    lane.score = lane.moves = 0
                if lane.number != IDLE:
                    look_ahead(game, network, lane)
                    busy = True
