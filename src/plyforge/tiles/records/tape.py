"""Whole games played onto a tape of actions, compiled; and the course's TD(0) while they are."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, U8, Struct, Structs, signed, unsigned
from plyforge.core.clock import now
from plyforge.core.intrinsics import fetch_add, load_word
from plyforge.core.jit import inline, kernel
from plyforge.core.rng import next_bits, stream_start
from plyforge.tiles.baselines import greedy_move, random_move
from plyforge.tiles.evolve.games import Player
from plyforge.tiles.evolve.inference import STUCK, choose_move
from plyforge.tiles.formats.actions import BATCH_ACTIONS, CELL_BITS, I16
from plyforge.tiles.mechanics import (
    BOARD_BYTES,
    ILLEGAL,
    Mechanics,
    copy_board,
    slide_all,
    spawn,
    top_rank,
)
from plyforge.tiles.ntuple.lanes import best_move, look_ahead
from plyforge.tiles.ntuple.lookup import Lookup, promoted_weight, value_at
from plyforge.tiles.scoreboard import CANCELLED, FINISHED, TAKEN
from plyforge.tiles.search.root import evil_spawn, search_moves
from plyforge.tiles.search.state import Side

_ACTIONS_BETWEEN_CHECKS = 64
_EACH_BYTE = np.uint64(0x0101010101010101)


class Round(NamedTuple):
    """Some games in a row, which threads share out among themselves."""

    seed: int
    first: int  # the first one's number in the run
    stop_rank: int
    epoch: float  # the time since 1970 at which `now` was 0
    counts: I64  # as in a scoreboard
    entries: Structs


class Slider(NamedTuple):
    """How to move without a search."""

    greedy: bool  # or else random, if there is no network
    plays_on: bool  # a stuck evolved network takes its best legal move, and does not end the game
    alpha: float  # the learning rate of each weight; 0 for none


@kernel
def play_onto_tape(
    game: Mechanics,
    slider: Slider,
    network: Lookup | None,
    evolved: Player | None,
    searcher: Side | None,
    adversary: Side | None,
    games: Round,
    lanes: Structs,
    tape: I16,
    thread: int,
) -> int:
    """Play until no game is left or a batch is full, and return how much tape that took.

    Each player that is None is left out at compile time. A finished entry's label is `thread`.
    The second lane keeps the afterstate that waits for its update.
    """
    lane, used = lanes[0], 0
    while used < BATCH_ACTIONS:
        number = fetch_add(games.counts, TAKEN, 1)
        if number >= len(games.entries):
            break
        began, start, score = now(), used, 0
        lane.stream[0] = stream_start(games.seed, games.first + number)
        for cell in range(BOARD_BYTES):
            lane.board[cell] = 0
        for _ in range(2):
            copy_board(lane.board, lane.afters[0])
            tape[used], used = _place(game, None, lane, lane.afters[0]), used + 1
        while top_rank(lane.board) < games.stop_rank and used + 2 <= len(tape):
            move = _choose(game, slider, network, evolved, searcher, lanes, used - start > 2)
            if used % _ACTIONS_BETWEEN_CHECKS == 0 and fetch_add(games.counts, CANCELLED, 0):
                return used
            if move < 0:
                break
            score += lane.rewards[unsigned(move)]
            copy_board(lane.afters[unsigned(move)], lane.board)
            tape[used] = move
            tape[used + 1] = _place(game, adversary, lane, lane.afters[unsigned(move)])
            used += 2
        if fetch_add(games.counts, CANCELLED, 0):  # a search may have been cut short
            break
        entry, ended = games.entries[number], now()
        entry.start, entry.end, entry.legal, entry.label = start, used, used - start, thread
        entry.score, entry.top_rank = score, top_rank(lane.board)
        entry.began, entry.ended = 1000 * (games.epoch + began), 1000 * (games.epoch + ended)
        entry.milliseconds = 1000 * (ended - began)
        fetch_add(games.counts, FINISHED, 1)
    return used


@inline
def _choose(
    game: Mechanics,
    slider: Slider,
    network: Lookup | None,
    evolved: Player | None,
    searcher: Side | None,
    lanes: Structs,
    has_moved: bool,
) -> int:
    """The move, or less than 0 for none. The first lane gets each slide's board and reward."""
    lane = lanes[0]
    if network is not None:
        look_ahead(game, network, lane)
        move, target = best_move(network, lane)
        if slider.alpha:
            if has_moved:
                _learn(network, slider.alpha, lanes[1], target)
            _keep(network, lane, unsigned(move & 3), lanes[1])
        return move
    slide_all(game, lane.board, lane.afters, lane.rewards)
    if evolved is not None:
        circuit, scratch, seat = evolved
        values = seat[0].values
        move = choose_move(circuit, scratch, lane.board, lane.afters, lane.rewards, values)
        if move == STUCK and slider.plays_on:
            for other in range(4):
                if lane.rewards[other] != ILLEGAL and (move < 0 or values[other] > values[move]):
                    move = other
        return move
    if searcher is not None:
        evaluator, search, space = searcher
        return (
            ILLEGAL if space.stop[0] else search_moves(game, evaluator, search, space, lane.board)
        )
    return greedy_move(lane.rewards) if slider.greedy else random_move(lane.rewards, lane.stream)


@inline
def _keep(network: Lookup, lane: Struct, move: int, kept: Struct) -> None:
    kept.stages[0] = lane.stages[move]
    for feature in range(network.features):
        kept.indices[0, feature] = lane.indices[move, feature]


@inline
def _learn(network: Lookup, alpha: float, kept: Struct, target: float) -> None:
    """Move each weight of the kept afterstate by `alpha` times the TD error."""
    stage, indices = signed(kept.stages[0]), kept.indices[0]
    change = np.float32(alpha * (target - value_at(network, stage, indices)))
    for feature in range(network.features):
        index = indices[feature]
        network.weights[stage, index] = promoted_weight(network.weights, stage, index) + change


@inline
def _place(game: Mechanics, adversary: Side | None, lane: Struct, before: U8) -> int:
    """Add a tile to the lane's board, of which `before` is a copy, and return that action."""
    bits = next_bits(lane.stream)
    if adversary is None:
        spawn(game, lane.board, bits)
    else:
        evaluator, search, space = adversary
        evil_spawn(game, evaluator, search, space, lane.board, bits)
    top = load_word(lane.board, 0) ^ load_word(before, 0)
    tile = top | (load_word(lane.board, 8) ^ load_word(before, 8))
    # Less one, the bytes below the tile's are all ones, and a multiplication counts them.
    below = ((tile - np.uint64(1)) >> np.uint64(7)) & _EACH_BYTE
    byte = (below * _EACH_BYTE) >> np.uint64(56)
    cell: int = signed(byte) + 8 * (top == 0)
    return signed(tile >> (np.uint64(8) * byte)) << CELL_BITS | cell
