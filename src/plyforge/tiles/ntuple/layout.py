"""Where each weight lies. Model files name their layout, so these formulas must never change.

A rank splits into a low digit (`rank % 4`) and a high one (`rank // 4`). A pattern's low digits
pick a weight within a block, and its high digits pick the block. Small tiles come and go while
large ones stay, so a game keeps returning to a few blocks, and so to a few memory pages.

`split4` gives every block its own place. Its strides are a little larger than needed and odd:
with powers of two, the busy pages all fall into the same few sets of the TLB. It takes a
pattern's cells last first: in the usual patterns those are the inner ones, which change most.

`split4-hashed` takes pseudo-random strides and wraps them into one table of any power-of-two
size. Most combinations of tiles never occur, so little is lost when blocks overlap.

Each context of a pattern adds its count times a stride: the size of all that it repeats in
`split4`, and a pseudo-random number of cache lines in `split4-hashed`.
"""

import functools
import hashlib
import itertools
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, U32
from plyforge.core.memory import zeros
from plyforge.core.simd import VECTOR_WIDTH
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.ntuple import lookup
from plyforge.tiles.ntuple.outlook import outlook_bits
from plyforge.tiles.ntuple.patterns import CONTEXT_VALUES, CONTEXTS, Contexts, Pattern, PatternSet
from plyforge.tiles.rules import symmetries

DENSE, HASHED = "split4", "split4-hashed"
MAX_WEIGHTS = 2**32

_PAGE_BITS = 10  # 1,024 weights fill a 4 KiB page
_LINE_BITS = 4  # and 16 fill a cache line
_NO_CELL = 128


class Placement(NamedTuple):
    """One pattern's index: `base + low digits + ((sum of stride * pair of high digits) << shift)
    + sum of context's stride * its count`."""

    base: int
    strides: tuple[int, ...]  # one for each two cells
    shift: int
    context_strides: dict[str, int]


@dataclass(frozen=True)
class Layout:
    rows: int
    columns: int
    patterns: tuple[Pattern, ...]
    ranks: int  # a multiple of 4; higher ranks count as the highest
    hash_bits: int = 0  # the hashed table has 2**hash_bits weights; 0 for a dense one
    is_symmetric: bool = True  # or else a pattern reads only its own cells
    own_sizes: tuple[int, ...] = ()  # of the tables of a user's features, which follow the rest
    contexts: tuple[Contexts, ...] = ()  # of each pattern; empty if none has any
    has_outlook: bool = False  # whose table comes last

    @property
    def pattern_set(self) -> PatternSet:
        return PatternSet(self.patterns, self.contexts)

    def contexts_of(self, number: int) -> Contexts:
        return self.contexts[number] if self.contexts else ()

    @property
    def name(self) -> str:
        return HASHED if self.hash_bits else DENSE

    @property
    def size(self) -> int:
        """Weights in one stage."""
        return self.own_bases[-1] + (self.has_outlook << self.outlook_bits)

    @property
    def own_bases(self) -> list[int]:
        """Where each table of a user's feature begins, and then where the last one ends."""
        first = 1 << self.hash_bits if self.hash_bits else self._dense[1]
        return [*itertools.accumulate(self.own_sizes, initial=first)]

    @property
    def outlook(self) -> slice:
        """Where its table lies, which is empty if it has none."""
        return slice(self.own_bases[-1], self.size)

    @property
    def outlook_bits(self) -> int:
        return outlook_bits(self.own_bases[0])

    @property
    def reads(self) -> int:
        """How many weights a board reads."""
        return len(self.features) + len(self.own_sizes) + self.has_outlook

    @property
    def mask(self) -> np.uint32:
        return np.uint32((1 << self.hash_bits if self.hash_bits else MAX_WEIGHTS) - 1)

    @functools.cached_property
    def features(self) -> list[tuple[int, Pattern]]:
        """Every pattern's number with its cells under every symmetry."""
        images = symmetries(self.rows, self.columns)[: None if self.is_symmetric else 1]
        return [
            (number, tuple(image[cell] for cell in pattern))
            for number, pattern in enumerate(self.patterns)
            for image in images
        ]

    def shares(self, patterns: int | None = None) -> F32:
        """Each feature's part of an update, such that the sum of a board's weights moves by the
        whole. If a number of patterns is given, the later ones get none.

        A pattern that a symmetry maps onto itself reads one weight k times and updates it k
        times, so each of those updates must be k times smaller.
        """
        copies, own = Counter(self.features), [1] * (self.reads - len(self.features))
        times = [copies[feature] for feature in self.features] + own
        learns = [patterns is None or number < patterns for number, _ in self.features] + own
        return np.array(np.divide(learns, times) / sum(learns), np.float32)

    @functools.cached_property
    def placements(self) -> list[Placement]:
        if not self.hash_bits:
            return self._dense[0]
        placements = []
        for number, pattern in enumerate(self.patterns):
            words = np.frombuffer(hashlib.sha256(bytes([number])).digest(), "<u4").tolist()
            base, *strides = words[: 1 + (len(pattern) + 1) // 2]
            odd = tuple(stride % 2**15 | 1 for stride in strides)
            lines = {
                name: (words[5 + CONTEXTS.index(name)] >> _LINE_BITS | 1) << _LINE_BITS
                for name in self.contexts_of(number)
            }
            placements.append(Placement(base >> _PAGE_BITS << _PAGE_BITS, odd, _PAGE_BITS, lines))
        return placements

    @functools.cached_property
    def _dense(self) -> tuple[list[Placement], int]:
        placements, end = [], 0
        for number, pattern in enumerate(self.patterns):
            strides: list[int] = []
            blocks = 1
            for first in range(0, len(pattern), 2):
                strides.append((blocks + 1) | 1 if first else 1)
                blocks += strides[-1] * ((self.ranks // 4) ** len(pattern[first : first + 2]) - 1)
            size, repeats = blocks * 4 ** len(pattern), {}
            for name in self.contexts_of(number):
                repeats[name], size = size, size * CONTEXT_VALUES
            placements.append(Placement(end, tuple(strides), 2 * len(pattern), repeats))
            end += size
        return placements, end

    def pattern_terms(self, number: int) -> U32:
        """[place in the pattern, rank]: numbers whose sum, under `mask`, is the index."""
        base, strides, shift, _ = self.placements[number]
        high, low = np.divmod(np.minimum(np.arange(RANKS), self.ranks - 1), 4)
        terms = np.empty((len(self.patterns[number]), RANKS), np.int64)
        for place in range(len(terms)):
            stride = strides[place // 2] * (self.ranks // 4) ** (place % 2)
            terms[place] = low * 4**place + (high * stride << shift)
        terms[0] += base
        return terms[:: self._direction].astype(np.uint32)

    def terms(self) -> U32:
        """The table for `Lookup.terms`."""
        terms = zeros((self._blocks, self.rows * self.columns, RANKS, VECTOR_WIDTH), np.uint32)
        by_pattern = [self.pattern_terms(number) for number in range(len(self.patterns))]
        for feature, (number, cells) in enumerate(self.features):
            block, element = divmod(feature, VECTOR_WIDTH)
            terms[block, list(cells), :, element] = by_pattern[number]
        return terms

    def recipes(self) -> U32:
        """The table for `Lookup.recipes`."""
        fits = (
            self.rows * self.columns <= 16 and max(max(p.strides) for p in self.placements) < 2**15
        )
        recipes = zeros((self._blocks if fits else 0, lookup.RECIPE_ROWS, VECTOR_WIDTH), np.uint32)
        for feature, (number, cells) in enumerate(self.features if fits else []):
            base, strides, shift, _ = self.placements[number]
            block, element = divmod(feature, VECTOR_WIDTH)
            column = recipes[block, :, element]
            for row, values, dtype in (
                (lookup.PICKS, (cells[:: self._direction] + (_NO_CELL,) * 8)[:8], "u1"),
                (lookup.LOW_STRIDES, (1, 4**2, 4**4, 4**6), "<u2"),
                (lookup.HIGH_STRIDES, (*strides, 0, 0, 0)[:4], "<u2"),
            ):
                column[row : row + 2] = np.array(values, dtype).view("<u4")
            column[lookup.BASES], column[lookup.SHIFTS] = base, shift
        return recipes

    def context_strides(self) -> U32:
        """The table for `Lookup.context_strides`."""
        table = zeros(
            (self._blocks if self.contexts else 0, len(CONTEXTS), VECTOR_WIDTH), np.uint32
        )
        for feature, (number, _) in enumerate(self.features):
            block, element = divmod(feature, VECTOR_WIDTH)
            for name, stride in self.placements[number].context_strides.items():
                table[block, CONTEXTS.index(name), element] = stride
        return table

    @property
    def _direction(self) -> int:
        return 1 if self.hash_bits else -1

    @property
    def _blocks(self) -> int:
        return -(-len(self.features) // VECTOR_WIDTH)
