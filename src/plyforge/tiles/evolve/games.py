"""Whole games by evolved networks, compiled."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, I64, U8, Struct, Structs, unsigned
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import kernel, routine
from plyforge.core.memory import zeros
from plyforge.core.rng import next_bits, stream_start
from plyforge.tiles.evolve.circuits import Circuit, Scratch, set_weights
from plyforge.tiles.evolve.inference import STUCK, choose_move
from plyforge.tiles.mechanics import BOARD_BYTES, Mechanics, copy_board, deal, slide_all, spawn
from plyforge.tiles.scoreboard import CANCELLED, IDLE, Scoreboard, finish_game, take_game

OUTCOME = np.dtype(
    [
        ("board", np.uint8, (BOARD_BYTES,)),
        ("score", np.int64),
        ("moves", np.int64),
        ("stuck", np.bool_),
    ],
    align=True,
)
_SEAT = np.dtype(
    [
        ("board", np.uint8, (BOARD_BYTES,)),
        ("afters", np.uint8, (4, BOARD_BYTES)),
        ("rewards", np.int64, (4,)),
        ("values", np.float64, (4,)),
        ("stream", np.uint64, (1,)),
    ],
    align=True,
)
_MOVES_BETWEEN_CHECKS = 1 << 8


class Player(NamedTuple):
    """One thread's network, and the game that it is playing."""

    circuit: Circuit
    scratch: Scratch
    seat: Structs  # [1]


def new_player(circuit: Circuit, scratch: Scratch) -> Player:
    return Player(circuit, scratch, zeros(1, _SEAT))


@routine
def _play(game: Mechanics, player: Player, seat: Struct, stop: I64) -> tuple[int, int, int]:
    """Play on to the end, or until `stop[0]` is set. Returns the score, moves and last choice."""
    circuit, scratch, _ = player
    score = moves = 0
    while True:
        slide_all(game, seat.board, seat.afters, seat.rewards)
        move = choose_move(circuit, scratch, seat.board, seat.afters, seat.rewards, seat.values)
        if move < 0 or (moves % _MOVES_BETWEEN_CHECKS == 0 and fetch_add(stop, 0, 0)):
            return score, moves, move
        score, moves = score + seat.rewards[unsigned(move)], moves + 1
        copy_board(seat.afters[unsigned(move)], seat.board)
        spawn(game, seat.board, next_bits(seat.stream))


@kernel
def play_networks(
    game: Mechanics, player: Player, weights: F32, seed: int, numbers: I64, out: Structs, stop: I64
) -> None:
    """Network `i` has `weights[i]`, and plays the games `numbers[i]`, which end as `out[i]`."""
    seat = player.seat[0]
    for network in range(len(weights)):
        set_weights(player.circuit, weights[network])
        for trial in range(numbers.shape[1]):
            if fetch_add(stop, 0, 0):
                return
            seat.stream[0] = stream_start(seed, numbers[network, trial])
            deal(game, seat.board, seat.stream)
            outcome = out[network, trial]
            outcome.score, outcome.moves, choice = _play(game, player, seat, stop)
            outcome.stuck = choice == STUCK
            copy_board(seat.board, outcome.board)


@kernel
def play_scoreboard(game: Mechanics, player: Player, scoreboard: Scoreboard) -> None:
    """Play games until none is left."""
    seat, stop = player.seat[0], scoreboard.counts[CANCELLED:]
    number = take_game(game, scoreboard, seat.board, seat.stream)
    while number != IDLE:
        score, moves, _ = _play(game, player, seat, stop)
        if fetch_add(stop, 0, 0):
            return
        finish_game(scoreboard, number, seat.board, score, moves)
        number = take_game(game, scoreboard, seat.board, seat.stream)


@kernel
def choose_on_board(game: Mechanics, player: Player, board: U8) -> int:
    """What `choose_move` makes of one board. The seat keeps the rewards and the values."""
    circuit, scratch, seat = player.circuit, player.scratch, player.seat[0]
    slide_all(game, board, seat.afters, seat.rewards)
    return choose_move(circuit, scratch, board, seat.afters, seat.rewards, seat.values)
