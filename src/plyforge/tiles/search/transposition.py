"""The transposition table: the values of boards that a search has met before."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import U64
from plyforge.core.intrinsics import as_bits, as_float
from plyforge.core.jit import inline
from plyforge.core.memory import zeros


class TranspositionTable(NamedTuple):
    """A key is a board's hash, and a tag tells apart the things stored for one board."""

    entries: U64  # [slot, 2]; empty for no table
    generation: U64  # [1]: only entries stored under this one are valid

    @inline
    def probe(self, key: np.uint64, tag: int) -> float:
        """The stored value, or NaN."""
        if len(self.entries):
            slot, check = self._locate(key, tag)
            bits = self.entries[slot, 1]
            # Hyatt and Mann's lockless entry: one torn by another thread fails this test.
            if self.entries[slot, 0] ^ bits == check:
                return float(as_float(bits))
        return np.nan

    @inline
    def store(self, key: np.uint64, tag: int, value: float) -> None:
        if len(self.entries):
            slot, check = self._locate(key, tag)
            bits = as_bits(value)
            self.entries[slot, 0], self.entries[slot, 1] = check ^ bits, bits

    @inline
    def clear(self) -> None:
        self.generation[0] += np.uint64(1)

    @inline
    def _locate(self, key: np.uint64, tag: int) -> tuple[np.uint64, np.uint64]:
        key = key + np.uint64(tag) * np.uint64(0xD6E8FEB86659FD93)
        # The slot does not depend on the generation, so a search never depends on earlier ones.
        return key & np.uint64(len(self.entries) - 1), key ^ self.generation[0]


def new_table(bits: int) -> TranspositionTable:
    return TranspositionTable(zeros((1 << bits if bits else 0, 2), np.uint64), zeros(1, np.uint64))
