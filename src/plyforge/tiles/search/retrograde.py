"""The exact solver's kernels. A key is a board packed into one integer, up to symmetry."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.core.arrays import F64, I64, U8, U64, Struct, Structs, signed, unsigned
from plyforge.core.jit import inline, kernel
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, slide_all
from plyforge.tiles.policies import Policy

KEY_BITS = 5  # for each cell
MOST_CELLS = 64 // KEY_BITS
NO_KEY = 0  # the empty board, which is in no layer

_RANK_MASK = np.uint64((1 << KEY_BITS) - 1)


class Values(NamedTuple):
    """Every afterstate's value. A layer is the boards with one sum of tiles, sorted by key."""

    shifts: U64  # [symmetry, cell]: where the cell's rank goes in that image's key
    sums: I64  # [layer], rising
    starts: I64  # [layer], and then the end
    keys: U64
    values: F64


@inline
def canonical_key(shifts: U64, board: U8) -> np.uint64:
    least = ~np.uint64(0)
    for symmetry in range(shifts.shape[0]):
        key = np.uint64(0)
        for cell in range(shifts.shape[1]):
            key |= np.uint64(board[cell]) << shifts[symmetry, cell]
        least = min(least, key)
    return least


@inline
def _unpack(key: np.uint64, cells: int, board: U8) -> None:
    for cell in range(cells):
        board[cell] = (key >> np.uint64(KEY_BITS * cell)) & _RANK_MASK


@inline
def _find(keys: NDArray[Any], key: Any) -> int:
    """Binary search for a key that is present, with no branch to mispredict."""
    first, count = 0, len(keys)
    while count > 1:
        half = count >> 1
        first += half * (keys[unsigned(first + half)] <= key)
        count -= half
    return first


@kernel
def list_afterstates(
    game: Mechanics, shifts: U64, states: U64, scratch: Structs, found: U64
) -> None:
    """Fill `found[state, move]` with the afterstates' keys, or NO_KEY."""
    episode = scratch[0]
    for number in range(len(states)):
        _unpack(states[number], game.cells, episode.board)
        slide_all(game, episode.board, episode.afters, episode.rewards)
        for move in range(4):
            legal = episode.rewards[move] != ILLEGAL
            found[number, move] = canonical_key(shifts, episode.afters[move]) if legal else NO_KEY


@kernel
def list_spawns(shifts: U64, rank: int, afters: U64, scratch: Structs, found: U64) -> None:
    """Fill `found[afterstate, cell]` with the keys after a tile lands there, or NO_KEY."""
    board, cells = scratch[0].board, shifts.shape[1]
    for number in range(len(afters)):
        _unpack(afters[number], cells, board)
        for cell in range(cells):
            found[number, cell] = NO_KEY
            if board[cell] == 0:
                board[cell] = rank
                found[number, cell] = canonical_key(shifts, board)
                board[cell] = 0


@kernel
def mean_over_spawns(
    shifts: U64, rank: int, states: U64, values: F64, afters: U64, scratch: Structs, means: F64
) -> None:
    """Each afterstate's mean value over the cells where one kind of tile can land."""
    board, cells = scratch[0].board, shifts.shape[1]
    for number in range(len(afters)):
        _unpack(afters[number], cells, board)
        total, empties = 0.0, 0
        for cell in range(cells):
            if board[cell] == 0:
                board[cell] = rank
                total += values[_find(states, canonical_key(shifts, board))]
                board[cell], empties = 0, empties + 1
        means[number] = total / empties


@inline
def _best_slide(shifts: U64, afters: U64, values: F64, episode: Struct) -> tuple[int, float]:
    best, most = ILLEGAL, 0.0
    for move in range(4):
        if episode.rewards[move] != ILLEGAL:
            value = (
                episode.rewards[move]
                + values[_find(afters, canonical_key(shifts, episode.afters[move]))]
            )
            if best == ILLEGAL or value > most:
                best, most = move, value
    return best, most


@kernel
def best_over_slides(
    game: Mechanics, shifts: U64, afters: U64, values: F64, states: U64, scratch: Structs, best: F64
) -> None:
    episode = scratch[0]
    for number in range(len(states)):
        _unpack(states[number], game.cells, episode.board)
        slide_all(game, episode.board, episode.afters, episode.rewards)
        best[number] = _best_slide(shifts, afters, values, episode)[1]


class PerfectPolicy(Policy, Values):
    """Only for boards that a game reaches, since no other is in the table."""

    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        total = 0
        for cell in range(game.cells):
            total += game.faces[episode.board[cell]]
        layer = _find(self.sums, total)
        first, end = self.starts[layer], self.starts[layer + 1]
        afters, values = self.keys[first:end], self.values[first:end]
        return signed(_best_slide(self.shifts, afters, values, episode)[0])
