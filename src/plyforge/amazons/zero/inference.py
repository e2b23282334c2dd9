"""The built-in network's forward pass, compiled, so that playing needs no PyTorch.

It is as fast for one position as for a batch, and skips the squares that hold arrows. A layer
rounds its inputs and weights to 16-bit integers, which CPUs multiply twice as fast as floats.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from plyforge.amazons.zero.arithmetic import (
    WIDTH,
    highest,
    load_floats,
    load_pairs,
    pair_products,
    rounded,
    signed_floats,
    splat_float,
    splat_sum,
    store_floats,
    store_shorts,
)
from plyforge.amazons.zero.planes import OPEN, PLANES
from plyforge.amazons.zero.policy import ROW
from plyforge.core.arrays import F32, I16, I64
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.memory import zeros
from plyforge.core.vectors import Vector, larger

VALUE_UNITS = 32

_TILE = 6  # squares at a time: 12 of AVX2's 16 registers hold their sums
_RAW, _RECTIFY, _ADD_AND_RECTIFY = 0, 1, 2
_LARGEST_INPUT = 2**13 - 1
_WEIGHTS_SUM = 2**18 - 2**12  # of an output's magnitudes, so that its sum fits in 32 bits
_HEADER = 4 * WIDTH  # a group's biases and scales, which are floats


def packed_weights(tensors: Mapping[str, Any], blocks: int, channels: int) -> I16:
    """The layers of `torch_network.Network` in order. A wrong shape raises a ValueError."""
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
        parts.append(_packed_layer(np.moveaxis(weight, 1, -1).reshape(len(weight), -1), bias))
    weights: I16 = zeros(sum(map(len, parts)), np.int16)
    np.concatenate(parts, out=weights)
    return weights


def _packed_layer(weight: F32, bias: F32) -> I16:
    """For each group of outputs: its header, then [pair of inputs, output, input]."""
    layer = np.pad(np.column_stack([bias, weight]), ((0, -len(bias) % WIDTH), (0, 0)))
    sizes = np.abs(layer[:, 1:], dtype=np.float64)
    scales = np.maximum(sizes.sum(1) / _WEIGHTS_SUM, sizes.max(1) / (2**15 - 1)).clip(1e-30)
    pairs = np.rint(layer[:, 1:] / scales[:, None]).astype(np.int16)
    pairs = pairs.reshape(-1, WIDTH, weight.shape[1] // 2, 2).transpose(0, 2, 1, 3)
    header = np.hstack([layer[:, 0].reshape(-1, WIDTH), scales.reshape(-1, WIDTH)], dtype="f4")
    return np.hstack([header.view(np.int16), pairs.reshape(len(header), -1)]).ravel()


class CompiledNetwork(NamedTuple):
    """Packed weights and scratch memory, so each thread needs its own."""

    weights: I16
    features: F32
    integers: I16
    places: I64
    size: int
    blocks: int
    channels: int

    def __call__(self, planes: F32, rows: F32, values: F32) -> None:
        _evaluate(self, planes, rows, values)


def compiled_network(weights: I16, size: int, blocks: int, channels: int) -> CompiledNetwork:
    board = (size + 2) ** 2 * max(channels, VALUE_UNITS)  # with a border
    features, integers = zeros((3, board), np.float32), zeros((2, board), np.int16)
    places = zeros((2, size * size + _TILE), np.int64)
    return CompiledNetwork(weights, features, integers, places, size, blocks, channels)


@inline
def _finish(total: Vector, target: F32, offset: int, ending: int) -> None:
    if ending == _ADD_AND_RECTIFY:
        total += load_floats(target, offset)
    store_floats(target, offset, total if ending == _RAW else larger(splat_float(0.0), total))


@inline
def _round_inputs(source: tuple[F32, I64, int, I16], count: int) -> float:
    """Fill the source's integers, and return what 1 stands for among them."""
    inputs, places, width, integers = source
    peaks = splat_float(1e-20)
    for index in range(count):
        for offset in range(places[index] * width, (places[index] + 1) * width, WIDTH):
            floats = load_floats(inputs, offset)
            peaks = larger(larger(floats, floats * -1.0), peaks)
    factor = _LARGEST_INPUT / highest(peaks)
    for index in range(count):
        for offset in range(places[index] * width, (places[index] + 1) * width, WIDTH):
            store_shorts(integers, offset, rounded(load_floats(inputs, offset) * factor))
    return float(1 / factor)


@routine
def _layer(
    weights: I16,
    at: int,
    source: tuple[F32, I64, int, I16],
    target: tuple[F32, I64, int, I16],
    count: int,
    pitch: int,
    ending: int,
) -> int:
    """Apply the layer that starts `at` in the weights to `count` squares, and return its end.

    `source` and `target` are an array, the squares' places in it, its numbers per place, and room
    for them as integers. With the `pitch` of a bordered board the layer is a 3x3 convolution, and
    with 0 a dense one.
    """
    (_, sources, width, inputs), (outputs, targets, height, _) = source, target
    span, corner = (3, pitch + 1) if pitch else (1, 0)
    unit = _round_inputs(source, count)
    for group in range(0, height, WIDTH):
        for tile in range(0, count, _TILE):
            a = b = c = d = e = f = splat_sum(0)
            read = at + _HEADER
            for line in range(span):
                shift = line * pitch - corner
                from_a = (sources[tile] + shift) * width
                from_b = (sources[tile + 1] + shift) * width
                from_c = (sources[tile + 2] + shift) * width
                from_d = (sources[tile + 3] + shift) * width
                from_e = (sources[tile + 4] + shift) * width
                from_f = (sources[tile + 5] + shift) * width
                for pair in range(span * width >> 1):
                    column = load_pairs(weights, read + 2 * pair * WIDTH)
                    a += pair_products(column, inputs, from_a + 2 * pair)
                    b += pair_products(column, inputs, from_b + 2 * pair)
                    c += pair_products(column, inputs, from_c + 2 * pair)
                    d += pair_products(column, inputs, from_d + 2 * pair)
                    e += pair_products(column, inputs, from_e + 2 * pair)
                    f += pair_products(column, inputs, from_f + 2 * pair)
                read += span * width * WIDTH
            sums, biases = (a, b, c, d, e, f), load_floats(weights, at)
            scales = load_floats(weights, at + _HEADER // 2) * unit
            for place in range(min(_TILE, count - tile)):
                total = signed_floats(sums[place]) * scales + biases
                _finish(total, outputs, targets[tile + place] * height + group, ending)
        at += _HEADER + span * span * width * WIDTH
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
def _evaluate(network: CompiledNetwork, planes: F32, rows: F32, values: F32) -> None:
    forward(network, planes, rows, values)


@routine
def forward(network: CompiledNetwork, planes: F32, rows: F32, values: F32) -> None:
    weights, features, integers, places, size, blocks, channels = network
    cells, bordered = places[0], places[1]
    stream, inner, units = features[0], features[1], features[2]
    board, plain = integers[0], integers[1]
    main, branch = (stream, bordered, channels, board), (inner, bordered, channels, board)
    for position in range(len(planes)):
        count = _list_open_squares(planes[position], cells, bordered, size)
        for index in range((size + 2) ** 2 * channels):
            board[index] = 0  # the border and the arrows stay so
        at = _layer(weights, 0, (planes[position], cells, PLANES, plain), main, count, 0, _RECTIFY)
        for _ in range(blocks):
            at = _layer(weights, at, main, branch, count, size + 2, _RECTIFY)
            at = _layer(weights, at, branch, main, count, size + 2, _ADD_AND_RECTIFY)
        at = _layer(weights, at, main, (rows[position], cells, ROW, plain), count, 0, _RAW)

        for group in range(0, channels, WIDTH):
            total = splat_float(0.0)
            for index in range(count):
                total += load_floats(stream, bordered[index] * channels + group)
            store_floats(inner, group, total)
        for index in range(channels):
            inner[index] /= 2 * size
        for index in range(_TILE):
            cells[index] = 0
        hidden = (units, cells, VALUE_UNITS, plain)
        at = _layer(weights, at, (inner, cells, channels, plain), hidden, 1, 0, _RECTIFY)
        _layer(weights, at, hidden, (inner, cells, WIDTH, plain), 1, 0, _RAW)
        values[position, 0], values[position, 1] = inner[0], inner[1] * size
