"""Whole games by any policy against any spawn policy, compiled, and recorded if asked."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F64, I64, U8, Struct, Structs, signed, unsigned
from plyforge.core.clock import now
from plyforge.core.intrinsics import is_set, load_word, trailing_zeros
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.rng import next_bits, stream_start
from plyforge.tiles.episode import IDLE, make_slide
from plyforge.tiles.formats.actions import BATCH_ACTIONS, I16, spawn_action
from plyforge.tiles.mechanics import (
    BOARD_BYTES,
    ILLEGAL,
    RANKS,
    Mechanics,
    copy_board,
    spawn,
    top_rank,
)
from plyforge.tiles.policies import Policy, SpawnPolicy
from plyforge.tiles.scoreboard import FINISHED, STUCK, TAKEN, Scoreboard


class Tape(NamedTuple):
    """The actions of games played one after another."""

    actions: I16  # empty, to record nothing
    used: I64  # [1]
    times: F64  # [game, 2]: its start and end, by `now`


@kernel
def play_games(
    game: Mechanics,
    policy: Policy,
    spawner: SpawnPolicy,
    scoreboard: Scoreboard,
    episodes: Structs,
    tape: Tape,
    stop: I64,
) -> None:
    """Play until no game is left, the tape holds a batch, or `stop[0]` is set.

    The episodes take turns, so that one's memory arrives while another moves.
    """
    playing = True
    while playing and not is_set(stop):
        playing = False
        for turn in range(len(episodes)):
            episode = episodes[turn]
            if episode.number != IDLE:
                is_over = _must_end(scoreboard, episode, tape)
                move = ILLEGAL if is_over else policy.choose(game, episode)
                if move < 0:
                    scoreboard.counts[STUCK] += move != ILLEGAL
                    _finish(scoreboard, episode, tape)
                else:
                    make_slide(episode, move)
                    spawner.place(game, episode.board, next_bits(episode.stream))
                    if len(tape.actions):
                        _record(tape, move)
                        _record(tape, _added_tile(episode.afters[unsigned(move)], episode.board))
            if episode.number == IDLE and scoreboard.counts[TAKEN] < len(scoreboard.scores):
                _begin(game, scoreboard, episode, tape)
            if episode.number != IDLE:
                policy.look_ahead(game, episode)
                playing = True


@inline
def _must_end(scoreboard: Scoreboard, episode: Struct, tape: Tape) -> bool:
    if len(tape.actions) and tape.used[0] + 2 > len(tape.actions):
        return True
    return scoreboard.stop_rank < RANKS and top_rank(episode.board) >= scoreboard.stop_rank


@routine
def _begin(game: Mechanics, scoreboard: Scoreboard, episode: Struct, tape: Tape) -> None:
    if tape.used[0] >= BATCH_ACTIONS:
        return
    episode.number = scoreboard.counts[TAKEN]
    scoreboard.counts[TAKEN] += 1
    episode.stream[0] = stream_start(scoreboard.seed, scoreboard.first + episode.number)
    episode.score = episode.moves = 0
    copy_board(scoreboard.start, episode.board)
    for cell in range(game.cells if len(tape.actions) else 0):
        if episode.board[cell]:
            _record(tape, spawn_action(cell, signed(episode.board[cell])))
    for _ in range(scoreboard.spawns):
        copy_board(episode.board, episode.afters[0])
        spawn(game, episode.board, next_bits(episode.stream))
        if len(tape.actions):
            _record(tape, _added_tile(episode.afters[0], episode.board))
    if len(tape.actions):
        tape.times[episode.number, 0] = now()


@routine
def _finish(scoreboard: Scoreboard, episode: Struct, tape: Tape) -> None:
    scoreboard.scores[episode.number] = episode.score
    scoreboard.moves[episode.number] = episode.moves
    scoreboard.top_ranks[episode.number] = top_rank(episode.board)
    scoreboard.counts[FINISHED] += 1
    if len(tape.actions):
        tape.times[episode.number, 1] = now()
    episode.number = IDLE


@inline
def _record(tape: Tape, action: int) -> None:
    tape.actions[unsigned(tape.used[0])] = action
    tape.used[0] += 1


@inline
def _added_tile(before: U8, board: U8) -> int:
    """The action that added one tile to a board."""
    tile, first = np.uint64(0), 0
    for offset in range(0, BOARD_BYTES, 8):
        change = load_word(board, offset) ^ load_word(before, offset)
        tile, first = tile | change, first + offset * (change != 0)
    byte = trailing_zeros(tile) >> np.uint64(3)
    return signed(spawn_action(first + signed(byte), signed(tile >> (np.uint64(8) * byte))))
