"""Slides and spawns, compiled.

A board is `BOARD_BYTES` bytes: one rank per cell, row by row, then zeros. The general path walks
the lines of any board. The tuned path treats a 4x4 board as a bitboard of two 64-bit words and
looks its rows up in a table. Both give the same results, and each call picks one.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F64, I64, U8, U64, signed
from plyforge.core.intrinsics import load_word, store_word, store_words, transpose_bytes
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.rng import below, next_bits, stream_start
from plyforge.core.simd import largest_byte

BOARD_BYTES = 32
RANKS = 36  # an empty cell, and as many tiles as one base-36 digit can name
ROW_BITS = 5
UP, RIGHT, DOWN, LEFT = range(4)
ILLEGAL = -1  # the reward of a slide that changes nothing

_EACH_BYTE = np.uint64(0x0101010101010101)
_HIGH_BITS = np.uint64(0x8080808080808080)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)


class Mechanics(NamedTuple):
    """One game, as the kernels see it."""

    rows: int
    columns: int
    cells: int
    faces: I64  # [rank]
    merges: U8  # [front rank, back rank]: the rank that they make, or 0
    spawn_ranks: U8  # [choice]
    spawn_limits: U64  # [choice]: the cumulative odds, out of 2**32
    spawn_odds: F64  # [choice]
    row_table: U64  # [packed row, left or right]: the new row, with its reward in the high half
    table_ranks: int  # the row table holds the ranks below this; 0 turns the tuned path off


@inline
def copy_board(source: U8, target: U8) -> None:
    for offset in range(0, BOARD_BYTES, 8):
        store_word(target, offset, load_word(source, offset))


@inline
def top_rank(board: U8) -> int:
    return signed(largest_byte(board))


@inline
def with_tile(board: U8, cell: int, rank: int, target: U8) -> None:
    """Copy a board with a tile added, in whole words: a word load stalls behind a byte store."""
    tile = np.uint64(rank) << np.uint64(8 * (signed(cell) & 7))
    word = signed(cell) >> 3
    for pair in range(0, BOARD_BYTES // 8, 2):
        first = load_word(board, 8 * pair) | tile * np.uint64(word == pair)
        second = load_word(board, 8 * pair + 8) | tile * np.uint64(word == pair + 1)
        store_words(target, 8 * pair, first, second)


@inline
def hash_board(board: U8) -> np.uint64:
    key = load_word(board, 0) * np.uint64(0x9E3779B97F4A7C15)
    key = ((key ^ (key >> np.uint64(29))) + load_word(board, 8)) * np.uint64(0xBF58476D1CE4E5B9)
    rest = load_word(board, 16) + load_word(board, 24) * np.uint64(0xD6E8FEB86659FD93)
    key = ((key ^ (key >> np.uint64(32))) + rest) * np.uint64(0x94D049BB133111EB)
    return np.uint64(key ^ (key >> np.uint64(31)))


# The general path.


@inline
def slide_line(game: Mechanics, board: U8, after: U8, first: int, step: int, length: int) -> int:
    """Slide one line towards its cell `first`, and return the reward."""
    reward = 0
    filled = 0
    mergeable = 0  # the last tile written, until it has merged
    for position in range(length):
        after[first + position * step] = 0
        rank = signed(board[first + position * step])
        if rank == 0:
            continue
        merged = game.merges[mergeable, rank]
        if merged:
            after[first + (filled - 1) * step] = merged
            reward += game.faces[merged]
            mergeable = 0
        else:
            after[first + filled * step] = rank
            filled += 1
            mergeable = rank
    return reward


@inline
def line_geometry(game: Mechanics, move: int) -> tuple[int, int, int, int, int]:
    """For a move: how many lines, the first line's front cell, the step from line to line,
    the step along a line, and a line's length."""
    rows, columns = game.rows, game.columns
    if move == UP:
        return columns, 0, 1, columns, rows
    if move == RIGHT:
        return rows, columns - 1, columns, -1, columns
    if move == DOWN:
        return columns, game.cells - columns, 1, -columns, rows
    return rows, 0, columns, 1, columns


@routine
def _slide_any_board(game: Mechanics, board: U8, afters: U8, rewards: I64) -> None:
    for move in range(4):
        lines, first, across, along, length = line_geometry(game, move)
        after = afters[move]
        reward = 0
        for line in range(lines):
            reward += slide_line(game, board, after, first + line * across, along, length)
        changed = np.uint64(0)
        for offset in range(0, BOARD_BYTES, 8):
            changed |= load_word(board, offset) ^ load_word(after, offset)
        rewards[move] = reward if changed else ILLEGAL


@routine
def _empty_cell_of_any_board(game: Mechanics, board: U8, bits: np.uint64) -> int:
    empties = 0
    for cell in range(game.cells):
        empties += board[cell] == 0
    skip = below(bits, empties)
    for cell in range(game.cells):
        skip -= board[cell] == 0
        if skip < 0:
            break
    return cell


# The tuned path. `top` holds rows 0 and 1, `bottom` rows 2 and 3.


@inline
def fits_table(game: Mechanics, top: np.uint64, bottom: np.uint64) -> bool:
    headroom = np.uint64(128 - game.table_ranks) * _EACH_BYTE
    return bool(((top + headroom) | (bottom + headroom)) & _HIGH_BITS == 0)


@inline
def pack_rows(word: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Squeeze two rows from a byte per cell to `ROW_BITS` per cell."""
    even = word & np.uint64(0x00FF00FF00FF00FF)
    word = even | ((word ^ even) >> np.uint64(8 - ROW_BITS))
    even = word & np.uint64(0x0000FFFF0000FFFF)
    word = even | ((word ^ even) >> np.uint64(16 - 2 * ROW_BITS))
    return word & _LOW_HALF, word >> _HALF


@inline
def _slide_two_rows(table: U64, word: np.uint64, side: int) -> tuple[np.uint64, np.uint64]:
    first, second = pack_rows(word)
    upper = load_word(table, first + first + np.uint64(side))
    lower = load_word(table, second + second + np.uint64(side))
    return (upper & _LOW_HALF) | (lower << _HALF), (upper >> _HALF) + (lower >> _HALF)


@inline
def _slide_bitboard(
    table: U64, top: np.uint64, bottom: np.uint64, move: int, afters: U8, rewards: I64
) -> None:
    vertical = (move == UP) | (move == DOWN)
    side = 1 if (move == RIGHT) | (move == DOWN) else 0
    if vertical:
        top, bottom = transpose_bytes(top, bottom)
    new_top, top_reward = _slide_two_rows(table, top, side)
    new_bottom, bottom_reward = _slide_two_rows(table, bottom, side)
    changed = (new_top ^ top) | (new_bottom ^ bottom)
    rewards[move] = signed(top_reward + bottom_reward) | -signed(changed == 0)
    if vertical:
        new_top, new_bottom = transpose_bytes(new_top, new_bottom)
    store_words(afters, move * BOARD_BYTES, new_top, new_bottom)


@inline
def _running_empties(word: np.uint64) -> np.uint64:
    """In each byte, how many cells are empty up to and including that one."""
    return (((_HIGH_BITS - word) & _HIGH_BITS) >> np.uint64(7)) * _EACH_BYTE


@inline
def _empty_cell_of_bitboard(top: np.uint64, bottom: np.uint64, bits: np.uint64) -> int:
    last_byte = np.uint64(56)
    upper = _running_empties(top)
    lower = _running_empties(bottom) + (upper >> last_byte) * _EACH_BYTE
    skip = np.uint64(below(bits, signed(lower >> last_byte))) * _EACH_BYTE | _HIGH_BITS
    # The chosen cell's number is how many cells have a running count of at most `skip`.
    passed = (((skip - upper) & _HIGH_BITS) >> np.uint64(7)) + (
        ((skip - lower) & _HIGH_BITS) >> np.uint64(7)
    )
    return signed((passed * _EACH_BYTE) >> last_byte)


# What other kernels call.


@inline
def slide_all(game: Mechanics, board: U8, afters: U8, rewards: I64) -> None:
    """Fill `afters[move]` and `rewards[move]` for all four moves."""
    top, bottom = load_word(board, 0), load_word(board, 8)
    if fits_table(game, top, bottom):
        # Spelled out, so that each call is compiled for its own direction.
        _slide_bitboard(game.row_table, top, bottom, UP, afters, rewards)
        _slide_bitboard(game.row_table, top, bottom, RIGHT, afters, rewards)
        _slide_bitboard(game.row_table, top, bottom, DOWN, afters, rewards)
        _slide_bitboard(game.row_table, top, bottom, LEFT, afters, rewards)
    else:
        _slide_any_board(game, board, afters, rewards)


@inline
def slide_one(game: Mechanics, board: U8, move: int, afters: U8, rewards: I64) -> None:
    """As `slide_all`, but it need fill in only one move."""
    top, bottom = load_word(board, 0), load_word(board, 8)
    if fits_table(game, top, bottom):
        _slide_bitboard(game.row_table, top, bottom, move, afters, rewards)
    else:
        _slide_any_board(game, board, afters, rewards)


@inline
def draw_tile(game: Mechanics, bits: np.uint64) -> int:
    """A new tile's place in the spawn table, from the low half of some random bits."""
    choice = np.uint64(0)
    for limit in game.spawn_limits:
        choice += np.uint64((bits & _LOW_HALF) >= limit)
    return signed(choice)


@inline
def spawn(game: Mechanics, board: U8, bits: np.uint64) -> None:
    """Put a random tile on a random empty cell, of which there must be one."""
    rank = game.spawn_ranks[np.uint64(draw_tile(game, bits))]
    if game.table_ranks:
        top, bottom = load_word(board, 0), load_word(board, 8)
        cell = _empty_cell_of_bitboard(top, bottom, bits)
        # Whole words are stored, because a word load stalls behind a byte store.
        tile = np.uint64(rank) << np.uint64(8 * (cell & 7))
        in_bottom = tile * np.uint64(cell >> 3)
        store_words(board, 0, top | (tile ^ in_bottom), bottom | in_bottom)
    else:
        board[_empty_cell_of_any_board(game, board, bits)] = rank


@routine
def deal(game: Mechanics, board: U8, stream: U64) -> None:
    """Start a game: two spawns on an empty board."""
    for cell in range(BOARD_BYTES):
        board[cell] = 0
    for _ in range(2):
        spawn(game, board, next_bits(stream))


# What Python calls.


@kernel
def fill_row_table(game: Mechanics, row: U8, after: U8) -> None:
    """Work out `game.row_table` by the general path. `row` and `after` are scratch boards."""
    for packed in range(len(game.row_table)):
        for cell in range(4):
            row[cell] = (packed >> (ROW_BITS * cell)) & ((1 << ROW_BITS) - 1)
        if max(row[0], row[1], row[2], row[3]) < game.table_ranks:
            for side in range(2):
                reward = slide_line(game, row, after, 3 * side, 1 - 2 * side, 4)
                game.row_table[packed, side] = load_word(after, 0) | np.uint64(reward << 32)


@kernel
def slide_each(game: Mechanics, boards: U8, afters: U8, rewards: I64) -> None:
    for at in range(len(boards)):
        slide_all(game, boards[at], afters[at], rewards[at])


@kernel
def open_stream(stream: U64, seed: int, index: int) -> None:
    stream[0] = stream_start(seed, index)


@kernel
def draw_bits(stream: U64) -> np.uint64:
    return next_bits(stream)


@kernel
def spawn_on_board(game: Mechanics, board: U8, stream: U64) -> None:
    spawn(game, board, next_bits(stream))
