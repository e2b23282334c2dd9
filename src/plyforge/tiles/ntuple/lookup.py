"""An n-tuple network's value of a board, compiled (Szubert and Jaskowski, 2014).

A feature is one pattern under one symmetry, and reads one weight. `layout` says which; here are
two ways to find that index for 32 features at a time, with the same results.
"""

from typing import Any, NamedTuple

import numpy as np

from plyforge.core.arrays import F32, F64, I64, U8, U32, signed, unsigned
from plyforge.core.intrinsics import call_pointer, prefetch
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.simd import (
    HAS_AVX2,
    VECTOR_WIDTH,
    load_vector,
    repeat_as_bytes,
    splat,
    store_vector,
    weigh_picked_bytes,
    widen_16,
    widen_32,
)
from plyforge.core.vectors import Vector
from plyforge.tiles.mechanics import RANKS, top_rank
from plyforge.tiles.ntuple.codes import relative_codes
from plyforge.tiles.ntuple.contexts import Neighbours, count_contexts
from plyforge.tiles.ntuple.outlook import outlook_factor, outlook_index

MAX_FEATURES = 512
# The last vector is scratch space, and keeps rows from all falling into the same few cache sets.
INDEX_ROW = MAX_FEATURES + VECTOR_WIDTH

# The rows of `Lookup.recipes`. The first three come twice, for a pattern's cells 0-3 and 4-7.
PICKS, LOW_STRIDES, HIGH_STRIDES, BASES, SHIFTS, RECIPE_ROWS = 0, 2, 4, 6, 7, 8

_ZERO = np.float32(0)

Sums = tuple[np.float32, np.float32, np.float32, np.float32]


class Lookup(NamedTuple):
    """A network, as the kernels see it."""

    weights: F32  # [stage, index]. In a later stage, 0 means "as in the stage before".
    features: int
    bias: float  # the value of a board whose weights are all 0
    stage_of_rank: I64  # [the board's top rank]
    ranks: int  # how many the tables tell apart
    relative_from: int  # the rank from which codes are relative; 0 for none
    merge_span: int
    mask: np.uint32  # wraps an index into a hashed table
    terms: U32  # [block of features, cell, rank, feature]: what that cell adds to the index
    recipes: U32  # [block of features, row, feature]; empty where shuffles cannot serve
    own: I64  # [the user's feature]: its function's address, and its table's first index
    context_strides: U32  # [block of features, context, feature]; empty if there are none
    neighbours: Neighbours
    has_outlook: bool  # as its last feature
    outlook_base: int
    outlook_bits: int

    @inline
    def fixed(self) -> "Lookup":
        """The network, with whichever of its sizes the class knows as constants."""
        return self


class UsualLookup(Lookup):
    """Four patterns in one stage, on the tuned path, as in nearly every run.

    Code compiled for it loses its loops' counters and its tests for stages.
    """

    @inline
    def fixed(self) -> Lookup:
        return _with_one_block(self, self.own[:0], False)


class UsualOutlookLookup(Lookup):
    """The same with an outlook."""

    @inline
    def fixed(self) -> Lookup:
        return _with_one_block(self, self.own[:0], True)


class ExtendedLookup(Lookup):
    """The usual network, with features of the user's own."""

    @inline
    def fixed(self) -> Lookup:
        return _with_one_block(self, self.own, self.has_outlook)


@inline
def _with_one_block(network: Lookup, own: I64, has_outlook: bool) -> Lookup:
    return Lookup(
        network.weights[:1],
        32 + len(own) + has_outlook,
        network.bias,
        network.stage_of_rank,
        network.ranks,
        network.relative_from,
        network.merge_span,
        network.mask,
        network.terms[:1],
        network.recipes[:1],
        own,
        network.context_strides[:0],
        network.neighbours,
        has_outlook,
        network.outlook_base,
        network.outlook_bits,
    )


def specialised(network: Lookup) -> Lookup:
    is_one_block = _pattern_features(network) == 32 and len(network.recipes) == 1
    if not is_one_block or len(network.weights) > 1 or len(network.context_strides):
        return network
    if len(network.own):
        return ExtendedLookup(*network)
    return UsualOutlookLookup(*network) if network.has_outlook else UsualLookup(*network)


@inline
def _pattern_features(network: Lookup) -> int:
    return network.features - len(network.own) - network.has_outlook


@inline
def find_indices(network: Lookup, board: U8, indices: U32) -> None:
    """Fill `indices[feature]`, whose length is `INDEX_ROW`."""
    _indices_of_patterns(network, board, indices)
    if len(network.context_strides):
        _add_contexts(network, board, indices)
    first = _pattern_features(network)
    for feature in range(len(network.own)):
        index = signed(call_pointer(network.own[feature, 0], board))
        indices[unsigned(first + feature)] = network.own[feature, 1] + index
    if network.has_outlook:
        indices[unsigned(network.features - 1)] = _outlook_index(network, board)


@inline
def _outlook_index(network: Lookup, board: U8) -> int:
    first, bits = network.relative_from, network.outlook_bits
    if network.neighbours.cells <= 16:
        return network.outlook_base + signed(outlook_index(widen_16(board), first, bits))
    return network.outlook_base + signed(outlook_index(widen_32(board), first, bits))


@inline
def _indices_of_patterns(network: Lookup, board: U8, indices: U32) -> None:
    if HAS_AVX2:  # noqa: SIM102 (on its own, so that other CPUs never compile the branch)
        if len(network.recipes):
            _indices_by_shuffles(network, board, indices)
            return
    codes = widen_32(board)
    if network.relative_from:
        codes = _relative(network, codes)
    store_vector(indices, MAX_FEATURES, codes)
    _indices_by_terms(network.terms, network.mask, indices[MAX_FEATURES:], indices)


@inline
def _relative(network: Lookup, ranks: Vector) -> Vector:
    return relative_codes(ranks, network.relative_from, network.merge_span)


@inline
def _indices_by_terms(terms: U32, mask: np.uint32, codes: U32, indices: U32) -> None:
    """The portable way, for any board and pattern: add up one stored vector per cell."""
    blocks, cells = terms.shape[0], terms.shape[1]
    for block in range(blocks):
        total = splat(0)
        for cell in range(cells):
            row = (block * cells + cell) * RANKS + codes[cell]
            total = total + load_vector(terms, row * VECTOR_WIDTH)
        store_vector(indices, block * VECTOR_WIDTH, total & splat(mask))


@inline
def _indices_by_shuffles(network: Lookup, board: U8, indices: U32) -> None:
    """The tuned way, for up to 16 cells and patterns of up to 8: it reads far less memory."""
    if network.relative_from:
        ranks = repeat_as_bytes(_relative(network, widen_16(board)), network.ranks - 1)
    else:
        ranks = repeat_as_bytes(widen_16(board), network.ranks - 1)
    low = ranks & splat(0x03030303)
    high = (ranks >> splat(2)) & splat(0x3F3F3F3F)
    for block in range(len(network.recipes)):
        recipe = network.recipes[block]
        within, above = _row(recipe, BASES), splat(0)
        for half in range(2):
            picks = _row(recipe, PICKS + half)
            within = within + weigh_picked_bytes(low, picks, 4, _row(recipe, LOW_STRIDES + half))
            above = above + weigh_picked_bytes(
                high, picks, network.ranks >> 2, _row(recipe, HIGH_STRIDES + half)
            )
        total = within + (above << _row(recipe, SHIFTS))
        store_vector(indices, block * VECTOR_WIDTH, total & splat(network.mask))


@inline
def _add_contexts(network: Lookup, board: U8, indices: U32) -> None:
    room, large = count_contexts(network.neighbours, board)
    for block in range(len(network.context_strides)):
        strides, at = network.context_strides[block], block * VECTOR_WIDTH
        total = load_vector(indices, at) + _row(strides, 0) * room + _row(strides, 1) * large
        store_vector(indices, at, total & splat(network.mask))


@inline
def _row(recipe: U32, row: int) -> Any:
    return load_vector(recipe, row * VECTOR_WIDTH)


@inline
def find_stage(network: Lookup, board: U8) -> int:
    return network.stage_of_rank[top_rank(board)] if len(network.weights) > 1 else 0


@inline
def for_features(action: Any, features: int, state: Any, arguments: Any) -> Any:
    """Run `state = action(feature, state, *arguments)` for every feature.

    The inner loops have fixed lengths so that they unroll completely; a plain loop over
    `features` spends a third of its time on counting.
    """
    for block in range(features >> 5):
        for feature in range(32):
            state = action(unsigned(32 * block + feature), state, *arguments)
    for feature in range(features & ~31, features):
        state = action(unsigned(feature), state, *arguments)
    return state


@inline
def _prefetch_entry(feature: int, state: None, table: F32, indices: U32, width: int) -> None:
    prefetch(table, width * signed(indices[feature]))


@inline
def prefetch_features(table: F32, indices: U32, features: int, width: int) -> None:
    """Ask for the entries, `width` floats each, that a board is about to read."""
    for_features(_prefetch_entry, features, None, (table, indices, width))


@inline
def _add_weight(feature: int, sums: Sums, weights: F32, indices: U32) -> Sums:
    # Four sums take turns, because a single one would wait for each addition.
    return sums[1], sums[2], sums[3], sums[0] + weights[indices[feature]]


@inline
def promoted_weight(weights: F32, stage: int, index: int) -> Any:
    """Weight promotion (Jaskowski, 2018): a weight never trained is that of the stage before."""
    while stage > 0 and weights[stage, index] == 0:
        stage -= 1
    return weights[stage, index]


@routine
def _sum_promoted(weights: F32, stage: int, indices: U32, features: int) -> Any:
    total = np.float32(0)
    for feature in range(features):
        total += promoted_weight(weights, stage, indices[feature])
    return total


@inline
def value_at(network: Lookup, stage: int, indices: U32) -> float:
    """The value of the board that has these indices."""
    terms = network.features - network.has_outlook
    if stage > 0:
        total = _sum_promoted(network.weights, signed(stage), indices, terms)
    else:
        zeros = (_ZERO, _ZERO, _ZERO, _ZERO)
        a, b, c, d = for_features(_add_weight, terms, zeros, (network.weights[0], indices))
        total = (a + b) + (c + d)
    value = network.bias + float(total)
    if network.has_outlook:  # only survival has one, and so one stage
        value *= outlook_factor(network.weights[0, indices[unsigned(terms)]])
    return value


@kernel
def value_boards(network: Lookup, boards: U8, indices: U32, values: F64) -> None:
    for number in range(len(boards)):
        find_indices(network, boards[number], indices)
        values[number] = value_at(network, find_stage(network, boards[number]), indices)
