"""Any feed-forward network, laid out for the kernels.

Nodes are numbered: the bias, the inputs, the outputs, and then the hidden units, each after all
those that it reads. The kernels work on *blocks* of `WIDTH` units that do not read each other.
What a reading adds to a block is worked out once for each of its values, so a forward pass adds
one row of `Circuit.rows` per reading, whatever the encoding.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, I64, U8, U32, unsigned
from plyforge.core.jit import kernel
from plyforge.core.memory import zeros
from plyforge.settings.evolution import ACTIVATIONS, AFTERSTATES
from plyforge.tiles.evolve.inputs import RELATIVE, Design, inputs_of
from plyforge.tiles.mechanics import RANKS

BIAS = 0
WIDTH = 16
MOST_HIDDEN = 8192  # more than any settings give
# A block's columns: where its terms of each kind start, and where they end.
CELL_TERMS, OTHER_TERMS, UNIT_TERMS, END = range(4)
# Each block has two rows of its own: its biases, and its weights on an afterstate's value.
OWN_ROWS = 2

_MOST_IMAGES = 8


class Circuit(NamedTuple):
    """Offsets count floats from the start of `rows`."""

    rows: F32  # flat, `WIDTH` to a row; `set_weights` fills it
    blocks: U32  # [block, 4]; the last holds the outputs
    terms: U32  # [term, 9]: its rows' offset; then its reading in each image, or its unit's place
    taps: U32  # [link, 4]: its offset, its row of `values`, and where that row's non-zeros lie
    values: F32  # [bias or input, the reading's value]
    neighbours: U8
    comparisons: U8
    cells: int
    images: int  # 1 for a network that scores moves
    normalised: bool
    activation: int
    patience: int  # 0 if illegal moves are masked


class Scratch(NamedTuple):
    readings: U32  # each times `WIDTH`
    units: F32  # [4 images, place]: activations, and then the outputs


@dataclass(frozen=True, eq=False)
class Topology:
    """A network without its weights."""

    design: Design
    links: I64  # [link, 2]: from node, to node

    @property
    def first_output(self) -> int:
        return first_output(self.design)

    @property
    def first_hidden(self) -> int:
        return self.first_output + self.design.outputs

    @property
    def nodes(self) -> int:
        return max(self.first_hidden, int(self.links.max(initial=0)) + 1)

    def new_circuit(self) -> tuple[Circuit, Scratch]:
        """Memory for one thread."""
        shared, size = self._layout
        scratch = Scratch(
            zeros(len(inputs_of(self.design).cells), np.uint32),
            zeros((4, WIDTH * len(shared.blocks)), np.float32),
        )
        return shared._replace(rows=zeros(size, np.float32)), scratch

    @functools.cached_property
    def _layout(self) -> tuple[Circuit, int]:
        return _lay_out(self)


def first_output(design: Design) -> int:
    return 1 + len(inputs_of(design).names)


def _places(topology: Topology) -> I64:
    """[node]: `WIDTH` times a unit's block, plus its lane there."""
    first_hidden, (sources, targets) = topology.first_hidden, topology.links.T
    latest, places = np.zeros((2, topology.nodes), np.int64)
    np.maximum.at(latest, targets, sources)
    place, leader = 0, first_hidden
    for node in range(first_hidden, topology.nodes):
        if latest[node] >= leader:
            place += -place % WIDTH
        if place % WIDTH == 0:
            leader = node
        places[node], place = place, place + 1
    outputs = place + -place % WIDTH + np.arange(topology.design.outputs)
    places[topology.first_output : first_hidden] = outputs
    return places


def _lay_out(topology: Topology) -> tuple[Circuit, int]:
    design, places, (sources, targets) = topology.design, _places(topology), topology.links.T
    inputs, cells = inputs_of(design), design.game.cells
    values, spans = _value_table(design)
    readings = len(inputs.cells)
    block_count = places[topology.first_output] // WIDTH + 1

    # A term is one block's use of a reading or of a unit. Sorted keys group them by kind.
    from_unit = sources >= topology.first_hidden
    read_out = from_unit & (targets < topology.first_hidden) & (design.scores == AFTERSTATES)
    in_term = (sources != BIAS) & ~read_out
    value_rows = np.where(from_unit, BIAS, sources)
    used = np.where(from_unit, readings + places[sources], inputs.readings[value_rows - 1])
    stride = readings + WIDTH * block_count
    keys, term_of = np.unique(
        (places[targets] // WIDTH * stride + used)[in_term], return_inverse=True
    )
    used = keys % stride
    is_unit = used >= readings
    starts = OWN_ROWS * block_count + np.cumsum([0, *np.where(is_unit, 1, RANKS)])
    terms = np.zeros((len(keys), 1 + _MOST_IMAGES), np.uint32)
    terms[:, 0] = WIDTH * starts[:-1]
    terms[~is_unit, 1 : 1 + len(inputs.images)] = inputs.images.T[used[~is_unit]]
    terms[is_unit, 1] = used[is_unit] - readings
    bounds = stride * np.arange(block_count)[:, None] + [0, cells, readings, stride]

    blocks, lanes = np.divmod(places[np.where(read_out, sources, targets)], WIDTH)
    rows = OWN_ROWS * blocks + read_out
    rows[in_term] = starts[term_of]
    circuit = Circuit(
        rows=np.zeros(0, np.float32),
        blocks=np.searchsorted(keys, bounds).astype(np.uint32),
        terms=terms,
        taps=np.column_stack([WIDTH * rows + lanes, value_rows, spans[value_rows]]).astype(
            np.uint32
        ),
        values=values,
        neighbours=inputs.neighbours,
        comparisons=inputs.comparisons,
        cells=cells,
        images=len(inputs.images),
        normalised=design.encoding in RELATIVE,
        activation=ACTIVATIONS.index(design.activation),
        patience=0 if design.mask else design.patience,
    )
    return circuit, WIDTH * int(starts[-1])


@functools.lru_cache(maxsize=16)
def _value_table(design: Design) -> tuple[F32, I64]:
    """The inputs' values under a row for the bias, and the span of each row's non-zeros."""
    values = np.vstack([np.eye(1, RANKS, dtype=np.float32), inputs_of(design).values])
    present = values != 0
    return values, np.column_stack([present.argmax(1), RANKS - present[:, ::-1].argmax(1)])


@kernel
def set_weights(circuit: Circuit, weights: F32) -> None:
    rows, taps = circuit.rows, circuit.taps
    for offset in range(len(rows)):
        rows[offset] = 0
    for link in range(len(weights)):
        weight, values = weights[link], circuit.values[taps[link, 1]]
        for reading in range(taps[link, 2], taps[link, 3]):
            offset = unsigned(taps[link, 0] + WIDTH * reading)
            rows[offset] += weight * values[unsigned(reading)]
