"""Whole games by any built-in agent against any built-in spawner, compiled."""

from plyforge.core.arrays import Structs, unsigned
from plyforge.core.jit import kernel
from plyforge.core.rng import next_bits
from plyforge.tiles.baselines import greedy_move, random_move
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, copy_board, slide_all, spawn, top_rank
from plyforge.tiles.scoreboard import IDLE, Scoreboard, finish_game, take_game
from plyforge.tiles.search.root import evil_spawn, search_moves
from plyforge.tiles.search.state import GREEDY, RANDOM, Side


@kernel
def play_searches(
    game: Mechanics, slider: Side, spawner: Side, scoreboard: Scoreboard, lanes: Structs
) -> None:
    """Play games until none is left, or until the slider's workspace is told to stop."""
    lane = lanes[0]
    number = take_game(game, scoreboard, lane.board, lane.stream)
    while number != IDLE:
        score = moves = 0
        while top_rank(lane.board) < scoreboard.stop_rank:
            slide_all(game, lane.board, lane.afters, lane.rewards)
            if slider.search.algorithm == RANDOM:
                move = random_move(lane.rewards, lane.stream)
            elif slider.search.algorithm == GREEDY:
                move = greedy_move(lane.rewards)
            else:
                evaluator, search, space = slider
                move = search_moves(game, evaluator, search, space, lane.board)
            if slider.space.stop[0]:
                return
            if move == ILLEGAL:
                break
            score += lane.rewards[move]
            moves += 1
            copy_board(lane.afters[unsigned(move)], lane.board)
            if spawner.search.algorithm == RANDOM:
                spawn(game, lane.board, next_bits(lane.stream))
            else:
                evaluator, search, space = spawner
                evil_spawn(game, evaluator, search, space, lane.board, next_bits(lane.stream))
        finish_game(scoreboard, number, lane.board, score, moves)
        number = take_game(game, scoreboard, lane.board, lane.stream)
