"""TDL2048+'s tables, which are indexed by nibbles, to and from our layout."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from plyforge.core.arrays import F32, U8, U32, unsigned
from plyforge.core.errors import ModelError
from plyforge.core.jit import kernel
from plyforge.core.memory import require_memory, zeros
from plyforge.core.modelfile import parsing, release_pages
from plyforge.core.storage import prepare_output, replacing
from plyforge.tiles.formats.tdl import Table, read_tables, write_tables
from plyforge.tiles.ntuple.layout import MAX_WEIGHTS, Layout
from plyforge.tiles.ntuple.patterns import parse_patterns
from plyforge.tiles.rules import Game, symmetries

Counters = dict[int, F32]  # TC's, by table, in the file's own order

_UNLIKE = 0.1  # of two tables' sizes; lost updates and shared hashes make smaller differences


def read_weights(path: Path, data: U8) -> tuple[Layout, F32, Counters]:
    tables = read_tables(path, data)
    with parsing(path):
        patterns = parse_patterns([table.cells for table in tables], Game("2048")).cells
    layout = Layout(4, 4, patterns, ranks=16, is_symmetric=_is_symmetric(tables))
    if layout.size > MAX_WEIGHTS:
        raise ModelError(f"{path} has more than the {MAX_WEIGHTS:,} weights that a stage can hold.")
    require_memory(4 * layout.size, str(path), "Close other programs.")
    weights = zeros((1, layout.size), np.float32)
    for number, table in enumerate(tables):
        terms = layout.pattern_terms(number)[:, :16]
        if not _scatter(table.weights, _all_sums(terms[:3]), _all_sums(terms[3:]), weights[0]):
            raise ModelError(f"{path} is damaged: some of its weights are not numbers.")
        release_pages(table.weights)
    return (
        layout,
        weights,
        {at: t.counters for at, t in enumerate(tables) if t.counters is not None},
    )


def _is_symmetric(tables: list[Table]) -> bool:
    """The file does not say. But under the symmetries, tables whose cells are images of each
    other learn the same weights; and only a network without them, such as `8x4patt`, needs both."""
    for first, second in itertools.combinations(tables, 2):
        for image in symmetries(4, 4):
            cells = [image[cell] for cell in first.cells]
            if sorted(cells) == sorted(second.cells):
                shape, last = (16,) * len(cells), len(cells) - 1  # the first cell is the last axis
                order = [last - cells.index(cell) for cell in reversed(second.cells)]
                one, other = (
                    first.weights.reshape(shape).transpose(order),
                    second.weights.reshape(shape),
                )
                if np.abs(one - other).sum() > _UNLIKE * (np.abs(one).sum() + np.abs(other).sum()):
                    return False
    return True


def write_weights(
    path: Path, layout: Layout, weights: F32, bias: float, counters: Counters
) -> None:
    share = np.float32(bias / len(layout.features))  # the format has no bias

    def by_nibbles(number: int) -> Iterator[F32]:
        terms = layout.pattern_terms(number)[:, :16]
        inner = _all_sums(terms[:4])
        for outer in _all_sums(terms[4:]):
            yield weights[(inner + outer) & layout.mask] + share

    size = sum(4 * 16 ** len(pattern) for pattern in layout.patterns)
    prepare_output(path, size + sum(each.nbytes for each in counters.values()))
    with replacing(path) as (draft,), draft.open("wb") as file:
        patterns = enumerate(layout.patterns)
        write_tables(file, [(cells, by_nibbles(at), counters.get(at)) for at, cells in patterns])


def _all_sums(terms: U32) -> U32:
    """The sum of one term from each row, for every choice, with the first row's varying fastest."""
    sums = np.zeros(1, np.uint32)
    for row in terms:
        sums = np.add.outer(row, sums).ravel()
    return sums


@kernel
def _scatter(source: F32, inner: U32, outer: U32, target: F32) -> bool:
    """Copy weights to their new indices, and say whether all of them are finite."""
    finite = True
    for high in range(len(outer)):
        for low in range(len(inner)):
            weight = source[unsigned(high * len(inner) + low)]
            if weight != 0:  # most are untrained, and a page that is never written costs nothing
                target[outer[high] + inner[low]] = weight
                finite &= math.isfinite(weight)
    return finite
