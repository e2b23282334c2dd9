"""The network's outputs, kept by position: for transpositions, and for the next move's search.

Searches fill the slots from either end in turn, so each finds most of what the last one left. An
entry is known by its number, and a long search wraps round and overwrites its oldest.
"""

from typing import NamedTuple

import numpy as np

from plyforge.amazons.mechanics import AMAZONS
from plyforge.amazons.zero.policy import ROW
from plyforge.core.arrays import F32, I64, U64, Struct, signed, unsigned
from plyforge.core.jit import inline
from plyforge.core.memory import zeros
from plyforge.core.rng import scramble

_TAKEN, _IS_DOWNWARD = range(2)


class Cache(NamedTuple):
    rows: F32  # [slot, cell, number]
    values: F32  # [slot, 2]
    keys: U64  # [slot]: 0 until it is filled
    slots: I64  # by a key's low bits
    cursor: I64

    def turn(self) -> None:
        """Before each search that starts from an empty tree."""
        self.cursor[:] = 0, not self.cursor[_IS_DOWNWARD]

    @property
    def taken(self) -> int:
        return int(self.cursor[_TAKEN])

    @inline
    def slot_of(self, entry: int) -> int:
        place = entry % len(self.keys)
        return signed(len(self.keys) - 1 - place if self.cursor[_IS_DOWNWARD] else place)

    @inline
    def holds(self, entry: int) -> bool:
        return bool(self.cursor[_TAKEN] - entry <= len(self.keys))

    @inline
    def find(self, key: int) -> int:
        """The slot with that position's outputs, or -1."""
        slot = signed(self.slots[key & unsigned(len(self.slots) - 1)])
        return slot if self.keys[slot] == key else -1

    @inline
    def add(self, key: int, rows: F32, values: F32) -> int:
        """Return the new entry's number."""
        entry = signed(self.cursor[_TAKEN])
        self.cursor[_TAKEN] += 1
        slot = self.slot_of(entry)
        own = self.rows[slot]
        for cell in range(len(rows)):
            for number in range(ROW):
                own[cell, number] = rows[cell, number]
        self.values[slot, 0], self.values[slot, 1] = values[0], values[1]
        self.keys[slot], self.slots[key & unsigned(len(self.slots) - 1)] = key, slot
        return entry


def new_cache(size: int, slots: int) -> Cache:
    return Cache(
        zeros((slots, size * size, ROW), np.float32),
        np.zeros((slots, 2), np.float32),
        np.zeros(slots, np.uint64),
        np.zeros(4 << slots.bit_length(), np.int64),
        zeros(2, np.int64),
    )


@inline
def position_key(state: Struct) -> int:
    """Never 0. The amazons' order counts, as it does in the planes."""
    key = np.uint64(state.turn + 1)
    for rank in range(state.size):
        key = scramble(key + np.uint64(state.empty[rank]))
    for side in range(2):
        for slot in range(AMAZONS):
            key = scramble(key + np.uint64(state.amazons[side, slot]))
    return unsigned(key | np.uint64(1 << 63))
