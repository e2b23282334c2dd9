"""A kit for learners of your own. Call it from `@kit.compiled` functions, or slowly from Python.

A board here is a small immutable value, so nothing is allocated.
"""

import dataclasses
from typing import NamedTuple

import numba
import numpy as np

from plyforge.core.arrays import F32, U8, U32, U64, signed
from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError, ModelError
from plyforge.core.functions import with_short_errors as compiled
from plyforge.core.intrinsics import load_word, stack_array, store_word, store_words
from plyforge.core.jit import inline, public
from plyforge.core.memory import zeros
from plyforge.core.rng import next_bits
from plyforge.core.simd import bytes_equal_to
from plyforge.tiles import mechanics, tables
from plyforge.tiles.board import Board, from_bytes, to_bytes
from plyforge.tiles.mechanics import BOARD_BYTES, ILLEGAL, RANKS, Mechanics
from plyforge.tiles.ntuple.features import feature
from plyforge.tiles.ntuple.lookup import INDEX_ROW, Lookup, find_indices, find_stage, value_at
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import PatternsLike, refuse_cell_numbers
from plyforge.tiles.ntuple.presets import plain_layout
from plyforge.tiles.ntuple.update import PlainTD, apply_error
from plyforge.tiles.rules import GameLike, as_game

__all__ = [
    "ILLEGAL",
    "compiled",
    "feature",
    "new_network",
    "pack",
    "place",
    "random",
    "rank",
    "rules",
    "slide",
    "spawn",
    "start",
    "stream",
    "unpack",
    "update",
    "value",
    "weights",
]

_new_cells = stack_array(numba.uint8, BOARD_BYTES)
_new_afters = stack_array(numba.uint8, 4, BOARD_BYTES)
_new_rewards = stack_array(numba.int64, 4)
_new_indices = stack_array(numba.uint32, INDEX_ROW)


class Packed(NamedTuple):
    """A board's bytes, eight cells to a word."""

    first: int
    second: int
    third: int
    fourth: int


class Stream(NamedTuple):
    state: U64


class Weights(NamedTuple):
    lookup: Lookup
    shares: F32


# Before the loop, in Python.


def rules(game: GameLike) -> Mechanics:
    """A game, as `start`, `slide` and `spawn` take it."""
    return tables.mechanics(as_game(game))


def stream(seed: int | None = None) -> Stream:
    """A source of random numbers. Give each thread its own."""
    state = zeros(1, np.uint64)
    mechanics.open_stream(state, choose_seed(seed), 0)
    return Stream(state)


def new_network(
    game: GameLike, patterns: PatternsLike, *, ranks: int | None = None, symmetric: bool = True
) -> Network:
    """An n-tuple network whose weights are all 0. `patterns` and `ranks` are as in `train_td`.

    Unless it is `symmetric`, a pattern reads only its own cells.
    """
    game = as_game(game)
    refuse_cell_numbers(patterns, game)
    layout = plain_layout(game, {"patterns": patterns, "ranks": ranks})
    return Network.blank(game, dataclasses.replace(layout, is_symmetric=symmetric))


def weights(network: Network) -> Weights:
    """A network, as `value` and `update` take it. Updates change the network itself."""
    if not isinstance(network, Network):
        raise InputError("Give a network, from kit.new_network or tiles.load_model.")
    if network.features:
        raise ModelError(f"{network.name} has features of your own, which only train_td trains.")
    network.begin_changes()
    return Weights(network.evaluator(network.game).lookup, network.layout.shares())


def pack(board: Board) -> Packed:
    return Packed(*to_bytes(board).view(np.int64).tolist())


def unpack(game: GameLike, board: Packed) -> Board:
    return from_bytes(as_game(game), np.array(board, np.int64).view(np.uint8))


# In the loop.


@public
def start(game: Mechanics, randomness: Stream) -> Packed:
    """A game's opening board."""
    cells = _new_cells()
    mechanics.deal(game, cells, randomness.state)
    return _packed(cells)


@public
def slide(game: Mechanics, board: Packed, move: int) -> tuple[Packed, int]:
    """The afterstate and the reward, which is ILLEGAL if nothing moves. The moves are 0 to 3: up,
    right, down and left."""
    if not 0 <= move < 4:
        raise ValueError("kit.slide takes a move from 0 to 3")
    cells, afters, rewards = _new_cells(), _new_afters(), _new_rewards()
    _unpack(board, cells)
    for offset in range(0, BOARD_BYTES, 16):
        store_words(afters, signed(move) * BOARD_BYTES + offset, 0, 0)
    mechanics.slide_one(game, cells, signed(move), afters, rewards)
    return _packed(afters[signed(move)]), rewards[signed(move)]


@public
def spawn(game: Mechanics, board: Packed, randomness: Stream) -> Packed:
    """The board with a random new tile."""
    cells = _new_cells()
    _unpack(board, cells)
    if not bytes_equal_to(cells, 0) & ((1 << game.cells) - 1):
        raise ValueError("kit.spawn needs a board with an empty cell")
    mechanics.spawn(game, cells, next_bits(randomness.state))
    return _packed(cells)


@public
def rank(game: Mechanics, board: Packed, cell: int) -> int:
    """0 for an empty cell, 1 for the smallest tile, and so on. Cells count row by row."""
    if not 0 <= cell < game.cells:
        raise IndexError("kit.rank was given a cell outside the board")
    cells = _new_cells()
    _unpack(board, cells)
    return signed(cells[cell])


@public
def place(game: Mechanics, board: Packed, cell: int, tile: int) -> Packed:
    """The board with a tile of this rank on a cell; 0 empties it."""
    if not (0 <= cell < game.cells and 0 <= tile < RANKS and (tile == 0 or game.faces[tile])):
        raise IndexError("kit.place was given a cell or a rank that the game lacks")
    cells, word, shift = _new_cells(), signed(cell) & ~7, 8 * (signed(cell) & 7)
    _unpack(board, cells)
    store_word(
        cells, word, signed(load_word(cells, word)) & ~(255 << shift) | signed(tile) << shift
    )
    return _packed(cells)


@public
def random(randomness: Stream) -> float:
    """A number from 0 up to 1."""
    return signed(next_bits(randomness.state) >> np.uint64(11)) * 2.0**-53


@public
def value(network: Weights, board: Packed) -> float:
    """The sum of the weights that an afterstate reads, times the outlook if there is one."""
    lookup, indices = network.lookup.fixed(), _new_indices()
    return value_at(lookup, _find(lookup, board, indices), indices)


@public
def update(network: Weights, board: Packed, change: float) -> None:
    """Share `change` among an afterstate's weights. One that it reads twice gets two shares."""
    lookup, indices = network.lookup.fixed(), _new_indices()
    stage = _find(lookup, board, indices)
    apply_error(lookup, PlainTD(network.shares), stage, indices, float(change), 1.0)


@inline
def _find(lookup: Lookup, board: Packed, indices: U32) -> int:
    """Fill in the board's indices, and return its stage."""
    cells = _new_cells()
    _unpack(board, cells)
    find_indices(lookup, cells, indices)
    return find_stage(lookup, cells)


@inline
def _unpack(board: Packed, cells: U8) -> None:
    store_words(cells, 0, board.first, board.second)
    store_words(cells, 16, board.third, board.fourth)


@inline
def _packed(cells: U8) -> Packed:
    return Packed(
        signed(load_word(cells, 0)),
        signed(load_word(cells, 8)),
        signed(load_word(cells, 16)),
        signed(load_word(cells, 24)),
    )
