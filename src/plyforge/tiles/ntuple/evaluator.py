"""An n-tuple network as an evaluator. A search spends nearly all of its time here."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, U8, Struct, Structs, signed, unsigned
from plyforge.core.jit import inline
from plyforge.core.memory import zeros
from plyforge.tiles.evaluator import MAX_CELLS, Evaluator
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, hash_board
from plyforge.tiles.ntuple.lookup import (
    INDEX_ROW,
    Lookup,
    find_indices,
    find_stage,
    prefetch_features,
    value_at,
)

_RECENT = 1 << 13  # how many leaves' values are kept
_LEAVES = 4 * MAX_CELLS
_LEAF_CACHE = np.dtype(
    [
        ("indices", np.uint32, (_LEAVES, INDEX_ROW)),
        ("serials", np.int64, (MAX_CELLS, 4)),  # [spawn, move]
        ("pending", np.uint64, (_LEAVES + 1, 3)),  # a new leaf's spawn, move and stage
        ("keys", np.uint64, (_RECENT // 2, 2)),  # a board's hash, and its serial number
        ("values", np.float64, (_RECENT,)),  # by serial number, in a ring
        ("serial", np.int64),
    ],
    align=True,
)


def new_leaf_cache() -> Structs:
    cache = zeros(1, _LEAF_CACHE)
    cache["serial"] = _RECENT  # so that no blank entry looks recent
    return cache


class _Network(NamedTuple):
    lookup: Lookup
    cache: Structs  # [1]
    discount: float  # of each later move, in a survival network
    calibration: F32  # of a survival network


class NetworkEvaluator(Evaluator, _Network):
    """Its values are the score still to come."""

    @inline
    def value(self, game: Mechanics, after: U8) -> float:
        network, indices = self.lookup.fixed(), self.cache[0].indices[0]
        find_indices(network, after, indices)
        return value_at(network, find_stage(network, after), indices)

    @inline
    def forget(self) -> None:
        self.cache[0].serial += _RECENT

    @inline
    def value_leaves(self, game: Mechanics, batch: Struct, spawns: int) -> None:
        """New leaves' weights are all asked for before any is read."""
        network, cache = self.lookup.fixed(), self.cache[0]
        first = cache.serial
        _number_leaves(cache, batch, spawns)
        for place in range(cache.serial - first):
            leaf = batch.leaves[cache.pending[place, 0], cache.pending[place, 1]]
            find_indices(network, leaf, cache.indices[place])
            cache.pending[place, 2] = stage = unsigned(find_stage(network, leaf))
            prefetch_features(network.weights[stage], cache.indices[place], network.features, 1)
        for place in range(cache.serial - first):
            value = value_at(network, cache.pending[place, 2], cache.indices[place])
            cache.values[unsigned((first + place) & (_RECENT - 1))] = value
        for spawn in range(spawns):
            for move in range(4):
                slot = unsigned(cache.serials[spawn, move] & (_RECENT - 1))
                batch.leaf_values[spawn, move] = cache.values[slot]

    @inline
    def death_value(self, game: Mechanics, root: U8, lowest: float, highest: float) -> float:
        if highest >= self.terminal_value():
            return self.terminal_value()
        # These values are too low to be believed, so go below them by more than any one reward.
        for cell in range(game.cells):
            lowest -= game.faces[root[cell]] / 2
        return 2 * lowest


@inline
def _number_leaves(cache: Struct, batch: Struct, spawns: int) -> None:
    """Give every leaf a serial number, and list those that are new in `cache.pending`.

    Different spawns often slide to one board, so many leaves have been valued a moment ago. There
    is no branch on hit or miss, which no CPU could predict.
    """
    first = serial = cache.serial
    for spawn in range(spawns):
        for move in range(4):
            key = hash_board(batch.leaves[spawn, move])
            entry = cache.keys[key & np.uint64(_RECENT // 2 - 1)]
            known = signed(entry[1])
            hit = (entry[0] == key) & (first - known < _RECENT // 2)
            legal = batch.leaf_rewards[spawn, move] != ILLEGAL
            known = serial + (known - serial) * hit
            cache.serials[spawn, move] = known
            entry[0], entry[1] = key, known * (hit | legal)
            waiting = cache.pending[unsigned(serial - first)]
            waiting[0], waiting[1] = spawn, move
            serial += legal & ~hit
    cache.serial = serial
