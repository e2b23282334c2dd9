"""The built-in network's forward pass, compiled, so that playing needs no PyTorch.

It is as fast for one position as for a batch, and skips the squares that hold arrows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge.amazons.zero.floats import WIDTH, add_scaled, load_floats, splat_float, store_floats
from plyforge.amazons.zero.planes import OPEN, PLANES
from plyforge.amazons.zero.policy import ROW
from plyforge.core.arrays import F32, I64
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.memory import zeros
from plyforge.core.vectors import Vector, larger

VALUE_UNITS = 32

_TILE = 6  # squares at a time: 12 of AVX2's 16 registers hold their sums
_RAW, _RECTIFY, _ADD_AND_RECTIFY = 0, 1, 2


def packed_weights(tensors: Mapping[str, Any], blocks: int, channels: int) -> F32:
    """The layers of `torch_network.Network` in order, each as [group of outputs, input, output],
    with the bias as a first input. A wrong shape raises a ValueError."""
    shapes: dict[str, tuple[int, ...]] = {"trunk.stem": (channels, PLANES, 1, 1)}
    for number in range(2 * blocks):
        shapes[f"trunk.layers.{number}"] = (channels, channels, 3, 3)
    shapes |= {
        "policy": (ROW, channels),
        "hidden": (VALUE_UNITS, channels),
        "value": (2, VALUE_UNITS),
    }
    parts = []
    for name, shape in shapes.items():
        weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        if weight.shape != shape:
            raise ValueError(f"{name} has the shape {weight.shape}")
        layer = np.column_stack([bias, np.moveaxis(weight, 1, -1).reshape(len(weight), -1)])
        layer = np.pad(layer, ((0, -len(layer) % WIDTH), (0, 0)))
        parts.append(layer.reshape(-1, WIDTH, layer.shape[1]).transpose(0, 2, 1).ravel())
    weights: F32 = zeros(sum(map(len, parts)), np.float32)
    np.concatenate(parts, out=weights)
    return weights


class CompiledNetwork:
    """Runs packed weights. Each thread needs its own, as it holds scratch memory."""

    def __init__(self, weights: F32, size: int, blocks: int, channels: int) -> None:
        # Two boards of features with a border of zeros, and room for the value's layers.
        features = zeros((3, (size + 2) ** 2 * max(channels, VALUE_UNITS)), np.float32)
        places = np.zeros((2, size * size + _TILE), np.int64)
        self._arguments = (weights, features, places, size, blocks, channels)

    def __call__(self, planes: F32, rows: F32, values: F32) -> None:
        _forward(planes, rows, values, *self._arguments)


@inline
def _finish(total: Vector, target: F32, offset: int, ending: int) -> None:
    if ending == _ADD_AND_RECTIFY:
        total += load_floats(target, offset)
    store_floats(target, offset, total if ending == _RAW else larger(splat_float(0.0), total))


@routine
def _layer(
    weights: F32,
    at: int,
    source: tuple[F32, I64, int],
    target: tuple[F32, I64, int],
    count: int,
    pitch: int,
    ending: int,
) -> int:
    """Apply the layer that starts `at` in the weights to `count` squares, and return its end.

    `source` and `target` are an array, the squares' places in it, and its numbers per place.
    With the `pitch` of a bordered board the layer is a 3x3 convolution, and with 0 a dense one.
    """
    (inputs, sources, width), (outputs, targets, height) = source, target
    span, corner = (3, pitch + 1) if pitch else (1, 0)
    for group in range(0, height, WIDTH):
        for tile in range(0, count, _TILE):
            a = b = c = d = e = f = load_floats(weights, at)
            read = at + WIDTH
            for line in range(span):
                shift = line * pitch - corner
                from_a = (sources[tile] + shift) * width
                from_b = (sources[tile + 1] + shift) * width
                from_c = (sources[tile + 2] + shift) * width
                from_d = (sources[tile + 3] + shift) * width
                from_e = (sources[tile + 4] + shift) * width
                from_f = (sources[tile + 5] + shift) * width
                for index in range(span * width):
                    column = load_floats(weights, read + index * WIDTH)
                    a = add_scaled(a, column, inputs, from_a + index)
                    b = add_scaled(b, column, inputs, from_b + index)
                    c = add_scaled(c, column, inputs, from_c + index)
                    d = add_scaled(d, column, inputs, from_d + index)
                    e = add_scaled(e, column, inputs, from_e + index)
                    f = add_scaled(f, column, inputs, from_f + index)
                read += span * width * WIDTH
            totals = (a, b, c, d, e, f)
            for place in range(min(_TILE, count - tile)):
                _finish(totals[place], outputs, targets[tile + place] * height + group, ending)
        at += (1 + span * span * width) * WIDTH
    return at


@inline
def _list_open_squares(planes: F32, cells: I64, bordered: I64, size: int) -> int:
    count = 0
    for rank in range(size):
        for file in range(size):
            cells[count], bordered[count] = rank * size + file, (rank + 1) * (size + 2) + file + 1
            count += planes[rank * size + file, OPEN] != 0
    for spare in range(count, count + _TILE):  # a last tile reads these, and drops the sums
        cells[spare], bordered[spare] = cells[0], bordered[0]
    return count


@kernel
def _forward(
    planes: F32,
    rows: F32,
    values: F32,
    weights: F32,
    features: F32,
    places: I64,
    size: int,
    blocks: int,
    channels: int,
) -> None:
    cells, bordered = places[0], places[1]
    stream, inner, units = features[0], features[1], features[2]
    main, branch = (stream, bordered, channels), (inner, bordered, channels)
    for position in range(len(planes)):
        count = _list_open_squares(planes[position], cells, bordered, size)
        for index in range((size + 2) ** 2 * channels):
            stream[index] = inner[index] = 0
        at = _layer(weights, 0, (planes[position], cells, PLANES), main, count, 0, _RECTIFY)
        for _ in range(blocks):
            at = _layer(weights, at, main, branch, count, size + 2, _RECTIFY)
            at = _layer(weights, at, branch, main, count, size + 2, _ADD_AND_RECTIFY)
        at = _layer(weights, at, main, (rows[position], cells, ROW), count, 0, _RAW)

        for group in range(0, channels, WIDTH):
            total = splat_float(0.0)
            for index in range(count):
                total += load_floats(stream, bordered[index] * channels + group)
            store_floats(inner, group, total)
        for index in range(channels):
            inner[index] /= 2 * size
        for index in range(_TILE):
            cells[index] = 0
        hidden = (units, cells, VALUE_UNITS)
        at = _layer(weights, at, (inner, cells, channels), hidden, 1, 0, _RECTIFY)
        _layer(weights, at, hidden, (inner, cells, WIDTH), 1, 0, _RAW)
        values[position, 0], values[position, 1] = inner[0], inner[1] * size
