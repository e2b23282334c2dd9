"""Many boards, each moved on by one action, compiled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.core.arrays import F64, I64, U8, U64, unsigned
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.rng import next_bits, stream_start
from plyforge.tiles.mechanics import (
    BOARD_BYTES,
    ILLEGAL,
    Mechanics,
    copy_board,
    deal,
    slide_all,
    spawn,
    top_rank,
)

Flags = NDArray[np.bool_]


class Episodes(NamedTuple):
    """A game on each board. Every array's first index is the board's."""

    boards: U8  # [board, cell]
    afters: U8  # [board, move, cell]: worked out for the mask, and kept for the next step
    slide_rewards: I64  # [board, move]: the slide's reward, or ILLEGAL
    seeds: I64
    begun: I64  # episodes since the seed was set
    streams: U64  # [board, 1]
    steps: I64
    # What the last step or reset reports.
    masks: NDArray[np.int8]  # [board, move]
    scores: I64
    max_tiles: I64
    rewards: F64
    illegal: Flags
    terminated: Flags
    truncated: Flags


def new_episodes(count: int) -> Episodes:
    return Episodes(
        boards=np.zeros((count, BOARD_BYTES), np.uint8),
        afters=np.zeros((count, 4, BOARD_BYTES), np.uint8),
        slide_rewards=np.zeros((count, 4), np.int64),
        seeds=np.zeros(count, np.int64),
        begun=np.zeros(count, np.int64),
        streams=np.zeros((count, 1), np.uint64),
        steps=np.zeros(count, np.int64),
        masks=np.zeros((count, 4), np.int8),
        scores=np.zeros(count, np.int64),
        max_tiles=np.zeros(count, np.int64),
        rewards=np.zeros(count, np.float64),
        illegal=np.zeros(count, np.bool_),
        terminated=np.zeros(count, np.bool_),
        truncated=np.zeros(count, np.bool_),
    )


@inline
def _update_slides(game: Mechanics, episodes: Episodes, index: int) -> bool:
    """Work out a new board's slides, and return whether any is legal."""
    board, slide_rewards = episodes.boards[index], episodes.slide_rewards[index]
    slide_all(game, board, episodes.afters[index], slide_rewards)
    alive = False
    for move in range(4):
        episodes.masks[index, move] = slide_rewards[move] != ILLEGAL
        alive |= slide_rewards[move] != ILLEGAL
    episodes.max_tiles[index] = game.faces[unsigned(top_rank(board))]
    return alive


@routine
def _begin(game: Mechanics, episodes: Episodes, index: int, dealing: bool) -> None:
    episodes.streams[index, 0] = stream_start(episodes.seeds[index], episodes.begun[index])
    episodes.begun[index] += 1
    if dealing:
        deal(game, episodes.boards[index], episodes.streams[index])
    episodes.steps[index] = episodes.scores[index] = 0
    episodes.rewards[index] = 0
    episodes.illegal[index] = episodes.terminated[index] = episodes.truncated[index] = False


@kernel
def begin_episodes(game: Mechanics, episodes: Episodes, chosen: Flags, dealing: bool) -> None:
    """Start again on the chosen boards. Without `dealing`, from the tiles that are on them."""
    for index in range(len(chosen)):
        if chosen[index]:
            _begin(game, episodes, unsigned(index), dealing)
            _update_slides(game, episodes, unsigned(index))


@kernel
def step_episodes(
    game: Mechanics, episodes: Episodes, actions: I64, ends_on_illegal: bool, step_limit: int
) -> None:
    """Play each board's action. A board whose episode has ended begins a new one instead."""
    for number in range(len(actions)):
        index, move = unsigned(number), unsigned(actions[number])
        if episodes.terminated[index] or episodes.truncated[index]:
            _begin(game, episodes, index, True)
            continue
        reward = episodes.slide_rewards[index, move]
        episodes.illegal[index] = reward == ILLEGAL
        if reward == ILLEGAL:
            episodes.rewards[index] = 0
            episodes.terminated[index] = ends_on_illegal
        else:
            board = episodes.boards[index]
            copy_board(episodes.afters[index, move], board)
            spawn(game, board, next_bits(episodes.streams[index]))
            episodes.rewards[index] = reward
            episodes.scores[index] += reward
        episodes.steps[index] += 1
        episodes.truncated[index] = episodes.steps[index] == step_limit
    # In a loop of its own, the boards' reads of the row table overlap.
    for number in range(len(actions)):
        index = unsigned(number)
        episodes.terminated[index] |= not _update_slides(game, episodes, index)


@kernel
def mark_ranks(boards: U8, planes: U8) -> None:
    """Write one-hot codes into zeros, [board, cell, rank]. The last plane takes larger ranks."""
    count, cells, depth = planes.shape
    for index in range(unsigned(count)):
        for cell in range(unsigned(cells)):
            planes[index, cell, min(unsigned(boards[index, cell]), unsigned(depth - 1))] = 1
