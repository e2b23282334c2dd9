"""A perfect index: every afterstate has its own place in its layer, so a table needs no keys.

A direction's lines are in two halves. A layer lists the first half's results in order, each with a
*run*: the second half's results that complete its sum, and leave a cell empty. So a place is the
start of a run, plus a rank that depends on the second half alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, U32, Structs, signed, unsigned
from plyforge.core.jit import inline, kernel
from plyforge.core.memory import zeros
from plyforge.tiles.formations.census import Census
from plyforge.tiles.formations.lines import FLAG_BITS, Slides, slides_of

# A board's *key* for a move has the codes of its two halves, as places in `Index.slides`.
KEYS = 8  # one for each move, and one for each move's mirror image
EMPTIES = KEYS  # after the keys, a bit for each empty cell
MOST_CODES = 1 << 32 - FLAG_BITS

_HALF = 32
_BYTES_PER_CODE = 100  # at most, while the index is made
RUN = np.dtype(
    [
        ("sum", np.int64),  # of the first half's result
        ("tails", np.int64),  # where its direction's begin, in `Index.tails`
        ("is_full", np.int64),
        ("move", np.int64),  # whose afterstates these are
        ("keys", np.int64, (KEYS + 1,)),
    ]
)


class Index(NamedTuple):
    slides: U32  # [code]: the flags; and above them a first half's run, or a second half's rank
    unmoved: U32  # [code]: the same for a result as it stands
    runs: Structs  # [run]
    alike: I64  # where the runs' length may change; and then their number
    tails: I64  # [direction and sum]: the second half's first result; how many; how many not full
    results: I64  # [the second half's result, key]
    weights: I64  # [cell, key]: what each rank there adds
    origins: I64  # [key]: that of the empty board
    is_mirrored: I64  # [move]
    layers: int


def index_size(census: Census) -> tuple[int, int]:
    """How many codes it has, and the memory that it needs."""
    halves = (half for at in range(len(census.directions)) for half in census.halves(at))
    codes = sum((census.top + 1) ** census.free_cells(half) for half in halves)
    return codes, _BYTES_PER_CODE * codes


def new_index(census: Census) -> Index:
    formation, base = census.formation, census.top + 1
    halves = [
        [slides_of(formation, census.top, half) for half in census.halves(direction)]
        for direction in range(len(census.directions))
    ]
    weights, origins = _key_parts(census, halves)
    slides: list[U32] = []
    unmoved: list[U32] = []
    runs: list[Structs] = []
    tails: list[I64] = []
    results: list[I64] = []
    for direction, (first, second) in enumerate(halves):
        heads, ends = _sorted_results(first), _sorted_results(second)
        sums = second.sums[ends]
        counts = np.bincount(sums, minlength=census.layers)
        unfilled = np.bincount(sums[second.is_full[ends] == 0], minlength=len(counts))
        firsts = counts.cumsum() - counts
        for half, codes, numbers in (
            (first, heads, _total(runs) + np.arange(len(heads))),
            (second, ends, np.arange(len(ends)) - firsts[sums]),
        ):
            unmoved.append(np.zeros(len(half.flags), np.uint32))
            unmoved[-1][codes] = numbers << FLAG_BITS
            slides.append(unmoved[-1][half.after] | half.flags)
        tails.append(np.column_stack([firsts + _total(results), counts, unfilled])[: census.layers])
        results.append(_keys(second, ends, base, weights))
        runs.append(own := np.zeros(len(heads), RUN))
        own["sum"], own["is_full"] = first.sums[heads], first.is_full[heads]
        own["keys"] = _keys(first, heads, base, weights) + np.append(origins, 0)
        own["tails"] = direction * census.layers
        own["move"] = [view.direction for view in census.views].index(direction)
    kinds = np.concatenate([own[["tails", "sum", "is_full"]] for own in runs])
    return Index(
        _joined(slides),
        _joined(unmoved),
        _joined(runs),
        np.append(np.unique(kinds, return_index=True)[1], len(kinds)),
        _joined(tails),
        _joined(results),
        weights,
        origins,
        np.array([len(view.images) - 1 for view in census.views]),
        census.layers,
    )


def _key_parts(census: Census, halves: list[list[Slides]]) -> tuple[I64, I64]:
    """The index's `weights` and `origins`."""
    starts = np.cumsum([0, *(len(half.flags) for pair in halves for half in pair)])
    weights = np.zeros((census.formation.game.cells, KEYS), np.int64)
    origins = np.zeros(KEYS, np.int64)
    for key in range(KEYS):
        view = census.views[key % 4]
        image = np.array(view.images[-(key // 4)])
        for side, half in enumerate(halves[view.direction]):
            digits = (census.top + 1) ** np.arange(len(half.cells))
            weights[image[[*half.cells]], key] = digits << side * _HALF
            origins[key] += starts[2 * view.direction + side] << side * _HALF
    return weights, origins


def _total(parts: Sequence[np.ndarray]) -> int:
    return sum(len(part) for part in parts)


def _sorted_results(half: Slides) -> I64:
    """By their sums, and the full ones last."""
    results = half.results()
    return results[np.lexsort((half.is_full[results], half.sums[results]))]


def _keys(half: Slides, codes: I64, base: int, weights: I64) -> I64:
    cells = np.array(half.cells, np.int64)
    ranks = codes[:, None] // base ** np.arange(len(cells)) % base
    return np.column_stack([ranks @ weights[cells], (ranks == 0) @ (1 << cells)])


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    shape = (_total(parts), *parts[0].shape[1:])
    return np.concatenate(parts, out=zeros(shape, parts[0].dtype))


@inline
def run_of(index: Index, layer: int, run: int) -> tuple[int, int]:
    """Its first result, and its length."""
    head = index.runs[run]
    if head.sum > layer:
        return 0, 0
    tail = unsigned(head.tails + layer - head.sum)
    return index.tails[tail, 0], index.tails[tail, unsigned(1 + head.is_full)]


@kernel
def find_starts(index: Index, layer: int, starts: U32) -> None:
    """Each run's first place in a layer."""
    place = 0
    for run in range(len(index.runs)):
        starts[run] = place
        place += run_of(index, layer, run)[1]


@inline
def _start_of(index: Index, layer: int, run: int) -> int:
    place = 0
    for group in range(len(index.alike) - 1):
        first = index.alike[group]
        if first < run:
            place += run_of(index, layer, first)[1] * (min(index.alike[group + 1], run) - first)
    return place


@inline
def locate(table: U32, starts: U32, key: int) -> tuple[int, int]:
    """A slide's flags; and its afterstate's place, which means nothing unless they are CHANGES."""
    first = table[unsigned(key & (1 << _HALF) - 1)]
    second = table[unsigned(key >> _HALF)]
    place = signed(starts[unsigned(first >> FLAG_BITS)]) + signed(second >> FLAG_BITS)
    return signed(first | second) & (1 << FLAG_BITS) - 1, place


@inline
def locate_move(index: Index, starts: U32, move: int, key: int, mirrored: int) -> tuple[int, int]:
    """Of an afterstate and its mirror image, only the earlier is valued."""
    flags, place = locate(index.slides, starts, key)
    if index.is_mirrored[move]:
        place = min(place, locate(index.slides, starts, mirrored)[1])
    return flags, place


@kernel
def locate_moves(index: Index, layer: int, starts: U32, keys: I64, found: I64) -> None:
    """`starts` is scratch space, of which only these keys' runs are filled in."""
    for key in keys:
        run = signed(index.slides[key & (1 << _HALF) - 1] >> FLAG_BITS)
        starts[run] = _start_of(index, layer, run)
    for move in range(4):
        found[move, 0], found[move, 1] = locate_move(
            index, starts, move, keys[move], keys[move + 4]
        )
