"""One table of a network as a plain array, indexed by its cells' ranks."""

import math

import numpy as np

from plyforge.core.arrays import U32
from plyforge.core.checks import whole_number
from plyforge.core.errors import ModelError
from plyforge.core.memory import require_memory
from plyforge.tiles.ntuple.layout import Layout
from plyforge.tiles.ntuple.patterns import CONTEXT_VALUES

_BYTES_PER_WEIGHT = 20  # its index, which NumPy widens, and two copies of it


def table_indices(layout: Layout, table: int) -> U32:
    """Where each weight of a pattern lies. The user's features are numbered after the patterns."""
    patterns = len(layout.patterns)
    table = whole_number("The pattern's number", table, 0, patterns + len(layout.own_sizes) - 1)
    if table >= patterns:
        return np.arange(*layout.own_bases[table - patterns :][:2], dtype=np.uint32)
    if layout.hash_bits:
        raise ModelError(
            "This network's tables are hashed, so its patterns share their weights.",
            "Read them by board, or train with --table-size exact.",
        )
    terms = [*layout.pattern_terms(table)[:, : layout.ranks]]
    for stride in layout.placements[table].context_strides.values():
        terms.append(np.arange(CONTEXT_VALUES, dtype=np.uint32) * np.uint32(stride))
    size = _BYTES_PER_WEIGHT * math.prod(map(len, terms))
    require_memory(size, "This pattern's array", "Read its weights by board.")
    indices: U32 = terms[0]
    for row in terms[1:]:
        indices = np.add.outer(indices, row)
    return indices
