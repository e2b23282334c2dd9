"""Replaying recorded games, compiled."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, U8, Struct, Structs, signed, unsigned
from plyforge.core.intrinsics import count_ones, load_word
from plyforge.core.jit import inline, kernel
from plyforge.tiles.evaluator import MAX_CELLS
from plyforge.tiles.formats.actions import I16, NOT_RECORDED, OPENING_TILES, spawn_cell, spawn_rank
from plyforge.tiles.mechanics import (
    BOARD_BYTES,
    ILLEGAL,
    RANKS,
    Mechanics,
    copy_board,
    slide_all,
    top_rank,
    with_tile,
)

# A game's fault. With the first two, all of its actions are legal.
NO_FAULT, STOPS_EARLY, DAMAGED, EXPECTED_SLIDE, EXPECTED_SPAWN, ILLEGAL_SLIDE = range(6)
OFF_BOARD, FULL_CELL, WRONG_TILE, WRONG_REWARD, BREAKS_OFF = range(6, 11)

_HIGH_BITS = np.uint64(0x8080808080808080)
_BITS = np.arange(256)[:, None] >> np.arange(8) & 1


class SpawnCounts(NamedTuple):
    """Histograms of the legal spawns. `empties` is how many cells there were to choose from."""

    ranks: I64  # [rank]
    places: I64  # [empties, the chosen one's place among them]
    cells: I64  # [empties, the chosen cell]
    octets: I64  # [empties, eight cells of the board, the empty ones as 8 bits]

    @property
    def offers(self) -> I64:
        """[empties, cell]: how often the cell was empty at a spawn."""
        return (self.octets @ _BITS).reshape(self.cells.shape)


def new_spawn_counts() -> SpawnCounts:
    shapes = RANKS, *[(MAX_CELLS + 1, BOARD_BYTES)] * 2, (MAX_CELLS + 1, BOARD_BYTES // 8, 256)
    return SpawnCounts(*(np.zeros(shape, np.int64) for shape in shapes))


@kernel
def replay_games(
    game: Mechanics,
    actions: I16,
    entries: Structs,
    recorded: I64,
    rewards: I64,
    spawns: SpawnCounts,
    scratch: Structs,
) -> None:
    """Fill in each entry's outcome, and `rewards[action]` unless that array is empty. A game ends
    at its first fault, and the last game's board stays in `scratch`."""
    state = scratch[0]
    for number in range(len(entries)):
        entry = entries[number]
        for cell in range(BOARD_BYTES):
            state.board[cell] = 0
        place, score, fault = entry.start, 0, NO_FAULT
        opening = entry.set_up or OPENING_TILES
        while place < entry.end:
            action, step, reward = signed(actions[place]), place - entry.start, 0
            if step < opening or (step - opening) & 1:
                fault = _spawn_fault(game, state.board, action, step < entry.set_up)
            else:
                slide_all(game, state.board, state.afters, state.rewards)
                reward = state.rewards[unsigned(action & 3)]
                fault = ILLEGAL_SLIDE if reward == ILLEGAL else NO_FAULT
                fault = EXPECTED_SLIDE if action >> 2 else fault
            if fault == NO_FAULT and len(recorded):
                claim = recorded[place]
                fault = WRONG_REWARD if (claim != NOT_RECORDED) & (claim != reward) else NO_FAULT
            if fault != NO_FAULT:
                break
            if step < entry.set_up:
                state.board[spawn_cell(action)] = spawn_rank(action)
            elif action >> 2:
                _spawn(game, state.board, action, spawns)
            else:
                copy_board(state.afters[unsigned(action)], state.board)
            if len(rewards):
                rewards[place] = reward
            place, score = place + 1, score + reward
        entry.legal, entry.score, entry.top_rank = place - entry.start, score, top_rank(state.board)
        is_unfinished = fault == NO_FAULT and not _is_over(game, state, entry.legal - opening)
        entry.fault = STOPS_EARLY if is_unfinished else fault


@inline
def _spawn_fault(game: Mechanics, board: U8, action: int, any_tile: bool) -> int:
    cell, rank = spawn_cell(action), spawn_rank(action)
    if not (0 < rank < RANKS and 0 <= cell < BOARD_BYTES):
        return EXPECTED_SPAWN
    if cell >= game.cells:
        return OFF_BOARD
    if board[unsigned(cell)]:
        return FULL_CELL
    allowed = any_tile
    for choice in game.spawn_ranks:
        allowed |= choice == rank
    return NO_FAULT if allowed else WRONG_TILE


@inline
def _spawn(game: Mechanics, board: U8, action: int, spawns: SpawnCounts) -> None:
    chosen, rank = spawn_cell(action), spawn_rank(action)
    empty = _empty_bits(board, 0) | _empty_bits(board, 8) << 8
    if game.cells > 16:
        empty |= _empty_bits(board, 16) << 16 | _empty_bits(board, 24) << 24
    empty &= (1 << game.cells) - 1
    row, before = count_ones(empty), count_ones(empty & ((1 << chosen) - 1))
    for octet in range((game.cells + 7) >> 3):
        spawns.octets[row, octet, unsigned(empty >> 8 * octet & 255)] += 1
    spawns.ranks[unsigned(rank)] += 1
    spawns.places[row, before] += 1
    spawns.cells[row, unsigned(chosen)] += 1
    with_tile(board, chosen, rank, board)


@inline
def _empty_bits(board: U8, first: int) -> int:
    """A bit for each of eight cells. The multiplication gathers the bytes' high bits."""
    empty = (_HIGH_BITS - load_word(board, first)) & _HIGH_BITS
    return signed((empty * np.uint64(0x0002040810204081)) >> np.uint64(56))


@inline
def _is_over(game: Mechanics, state: Struct, steps: int) -> bool:
    """`steps` counts the actions after the opening."""
    slide_all(game, state.board, state.afters, state.rewards)
    over: bool = (steps >= 0) & (steps & 1 == 0)
    for move in range(4):
        over &= state.rewards[move] == ILLEGAL
    return over
