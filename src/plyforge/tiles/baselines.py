"""Whole games by the two baselines, compiled."""

from plyforge.core.arrays import I64, U8, U64, unsigned
from plyforge.core.jit import inline, kernel
from plyforge.core.rng import below, next_bits, scramble
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, copy_board, slide_all, spawn
from plyforge.tiles.scoreboard import IDLE, Scoreboard, finish_game, is_cancelled, take_game

_MOVES_BETWEEN_CHECKS = 1 << 16


@inline
def random_move(rewards: I64, stream: U64) -> int:
    """Any legal move, or ILLEGAL. It leaves the stream alone, so spawns do not depend on it."""
    legal = 0
    for move in range(4):
        legal += rewards[move] != ILLEGAL
    skip = below(scramble(~stream[0]), legal)
    chosen = 0
    for move in range(3):
        skip -= rewards[move] != ILLEGAL
        chosen += skip >= 0
    return chosen if legal else ILLEGAL


@inline
def greedy_move(rewards: I64) -> int:
    """The first move with the largest reward, or ILLEGAL."""
    best, most = ILLEGAL, ILLEGAL
    for move in range(4):
        if rewards[move] > most:
            best, most = move, rewards[move]
    return best


@kernel
def play_baseline(
    game: Mechanics,
    greedy: bool,
    scoreboard: Scoreboard,
    board: U8,
    afters: U8,
    rewards: I64,
    stream: U64,
) -> None:
    """Play games until none is left. The last four arguments are this thread's scratch space."""
    played = 0
    number = take_game(game, scoreboard, board, stream)
    while number != IDLE:
        score = moves = 0
        while True:
            if played % _MOVES_BETWEEN_CHECKS == 0 and is_cancelled(scoreboard):
                return
            played += 1
            slide_all(game, board, afters, rewards)
            move = greedy_move(rewards) if greedy else random_move(rewards, stream)
            if move == ILLEGAL:
                break
            score += rewards[move]
            moves += 1
            copy_board(afters[unsigned(move)], board)
            spawn(game, board, next_bits(stream))
        finish_game(scoreboard, number, board, score, moves)
        number = take_game(game, scoreboard, board, stream)
