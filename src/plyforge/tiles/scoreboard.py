"""A batch of games that threads share out among themselves, and what each game came to."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, U8, U64
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import routine
from plyforge.core.memory import zeros
from plyforge.core.rng import stream_start
from plyforge.tiles.mechanics import Mechanics, deal, top_rank

IDLE = -1
BYTES_PER_GAME = 17
TAKEN, FINISHED, CANCELLED = range(3)


class Scoreboard(NamedTuple):
    seed: int
    counts: I64  # TAKEN and FINISHED games; CANCELLED is set to make the threads return
    scores: I64  # [game]
    moves: I64  # [game]
    top_ranks: U8  # [game]


def new_scoreboard(games: int, seed: int) -> Scoreboard:
    totals = np.zeros(games, np.int64), np.zeros(games, np.int64), np.zeros(games, np.uint8)
    return Scoreboard(seed, zeros(3, np.int64), *totals)


@routine
def take_game(game: Mechanics, scoreboard: Scoreboard, board: U8, stream: U64) -> int:
    """Deal the next game and return its number, or IDLE if none is left."""
    number: int = fetch_add(scoreboard.counts, TAKEN, 1)
    if number >= len(scoreboard.scores):
        return IDLE
    stream[0] = stream_start(scoreboard.seed, number)
    deal(game, board, stream)
    return number


@routine
def finish_game(scoreboard: Scoreboard, number: int, board: U8, score: int, moves: int) -> None:
    scoreboard.scores[number] = score
    scoreboard.moves[number] = moves
    scoreboard.top_ranks[number] = top_rank(board)
    fetch_add(scoreboard.counts, FINISHED, 1)


@routine
def is_cancelled(scoreboard: Scoreboard) -> bool:
    # An atomic read, which the compiler cannot move out of a loop.
    return bool(fetch_add(scoreboard.counts, CANCELLED, 0))
