"""Learning the weights of the evaluator that sees squares, from all of self-play's examples."""

import numpy as np
from numpy.typing import NDArray

from plyforge.amazons.evaluation.batch import NOBODY
from plyforge.amazons.evaluation.features import FEATURES, ONE
from plyforge.amazons.evaluation.models import SQUARE_SHAPES
from plyforge.amazons.evaluation.network import FIRST_UNITS, UNITS, SquareNetwork
from plyforge.amazons.evaluation.scoring import TERM_COUNT, Weights
from plyforge.amazons.evaluation.surroundings import AMAZON_FEATURES, BOARD_FEATURES, PLACES, RINGS
from plyforge.amazons.mechanics import AMAZONS
from plyforge.amazons.training.examples import EXAMPLE, check_examples, inputs_of
from plyforge.amazons.training.fitting import Parts, loss_and_slopes, phase_blends
from plyforge.core.arrays import F32, I64, U16, Structs
from plyforge.core.errors import ModelError
from plyforge.core.jit import kernel
from plyforge.core.modelfile import Tensors


def _symmetry_classes() -> tuple[I64, I64]:
    """A pattern shares its weights with its rotations and mirror images. Returns one pattern of
    each class, and each pattern's class."""
    places = np.arange(PLACES).reshape(5, 5)
    bits = 1 << np.arange(9).reshape(3, 3)
    rings = (np.arange(RINGS)[:, None, None] & bits) > 0
    images = [np.rot90(each, turns) for each in (bits, bits.T) for turns in range(4)]
    least = np.min([(rings * image).sum((1, 2)) for image in images], axis=0)
    keys = np.concatenate([np.minimum(places, places.T).ravel(), PLACES + least])
    return np.unique(keys, return_inverse=True)


_REPRESENTATIVES, _CLASSES = _symmetry_classes()


def with_squares(counts: Weights, rng: np.random.Generator) -> SquareNetwork:
    """A network with the same values, whose further units are random and as yet unused."""
    first, second = len(counts.first), len(counts.second)
    if first > FIRST_UNITS or second > UNITS:
        raise ModelError(f"Layers of {first} and {second} units do not fit the preset squares.")
    network = SquareNetwork(*(np.zeros(shape, np.float32) for shape in SQUARE_SHAPES))
    network.amazons[:] = rng.normal(0, 0.1, network.amazons.shape)
    network.patterns[:PLACES] = -3 * network.amazons.sum(0)  # 3 is a typical feature
    network.first[:FEATURES] = rng.normal(0, 0.02, (FEATURES, FIRST_UNITS))
    network.first[:FEATURES, :first] = counts.first.T
    network.second[:, second:] = rng.normal(0, FIRST_UNITS**-0.5, (FIRST_UNITS + 1, UNITS - second))
    network.second[[*range(first), FIRST_UNITS], :second] = counts.second.T
    for head in (network.phases, network.landings):
        head[:, : TERM_COUNT + second] = counts.phases
    return network


class SquareLearner:
    ROW = EXAMPLE
    WINDOW, BATCH, REUSE, RATE, GAMES_PER_ROUND = 2_000_000, 1024, 8, 0.003, 32

    def __init__(self, network: SquareNetwork) -> None:
        self.parts: Parts = {
            "amazons": network.amazons.T.copy(),
            "patterns": network.patterns[_REPRESENTATIVES].T.copy(),
            "first": network.first.T.copy(),
            "second": network.second.T.copy(),
            "phases": np.vstack([network.phases, network.landings]),
        }

    def weights(self) -> SquareNetwork:
        amazons, patterns, first, second, heads = self.parts.values()
        parts = amazons.T, patterns.T[_CLASSES], first.T, second.T, *np.split(heads, 2)
        return SquareNetwork(*(np.array(part, np.float32, order="C") for part in parts))

    def rows_of(self, examples: Structs) -> Structs:
        return examples

    def tensors_of(self, rows: Structs) -> dict[str, NDArray[np.uint8]]:
        return {"window": rows.view(np.uint8).reshape(-1, EXAMPLE.itemsize)}

    def restore(self, rows: Structs, tensors: Tensors) -> None:
        rows[:] = tensors["window"].view(EXAMPLE).reshape(rows.shape)
        check_examples(rows)

    def samples(self, rows: Structs) -> Parts:
        features, terms, _ = inputs_of(rows[-50_000:])
        of_amazons = features[:, BOARD_FEATURES:].reshape(-1, AMAZON_FEATURES)
        return {"amazons": of_amazons, "first": features[:, :BOARD_FEATURES], "phases": terms}

    def loss_and_gradients(self, rows: Structs) -> tuple[float, Parts]:
        """The forward pass is that of `SquareNetwork.score`."""
        amazons, patterns, first, second, heads = self.parts.values()
        rows = rows[np.argsort(rows["state"]["size"], kind="stable")]
        features, terms, found = inputs_of(rows)
        of_amazons = features[:, BOARD_FEATURES:].reshape(-1, AMAZON_FEATURES)
        units, found = of_amazons @ amazons.T, found.reshape(-1, 2)
        pooled = np.zeros((2 * len(rows), UNITS), units.dtype)
        _pool(units, np.ascontiguousarray(patterns.T), found, pooled)
        inputs = np.hstack([features[:, :BOARD_FEATURES], pooled.reshape(len(rows), -1)])
        hidden = np.hstack([np.maximum(inputs @ first.T, 0), features[:, ONE : ONE + 1]])
        last = np.hstack([terms, np.maximum(hidden @ second.T, 0)])
        blend, is_landing = phase_blends(features), rows["shooter"][:, None] != NOBODY
        blend = np.hstack([blend * ~is_landing, blend * is_landing])
        blended = blend @ heads
        loss, d_total = loss_and_slopes(np.einsum("ij,ij->i", last, blended), rows["target"])

        d_second = d_total * blended[:, TERM_COUNT:] * (last[:, TERM_COUNT:] > 0)
        d_first = (d_second @ second * (hidden > 0))[:, :-1]
        d_pooled = (d_first @ first[:, BOARD_FEATURES:]).reshape(-1, UNITS)
        d_patterns = np.zeros(patterns.T.shape, units.dtype)
        _unpool(d_pooled, found, units, d_patterns)
        gradients = (
            units.T @ of_amazons,
            d_patterns.T,
            d_first.T @ inputs,
            d_second.T @ hidden,
            (blend * d_total).T @ last,
        )
        return loss, dict(zip(self.parts, gradients, strict=True))


@kernel
def _pool(units: F32, patterns: F32, found: U16, pooled: F32) -> None:
    """Add the patterns' weights to each amazon's `units`, and sum the active ones by side."""
    for amazon in range(len(units)):
        place, ring = _CLASSES[found[amazon, 0]], _CLASSES[PLACES + found[amazon, 1]]
        for unit in range(UNITS):
            units[amazon, unit] += patterns[place, unit] + patterns[ring, unit]
            pooled[amazon // AMAZONS, unit] += max(units[amazon, unit], np.float32(0))


@kernel
def _unpool(d_pooled: F32, found: U16, units: F32, d_patterns: F32) -> None:
    """The backward pass of `_pool`, which leaves their derivatives in `units`."""
    for amazon in range(len(units)):
        place, ring = _CLASSES[found[amazon, 0]], _CLASSES[PLACES + found[amazon, 1]]
        for unit in range(UNITS):
            units[amazon, unit] = d_pooled[amazon // AMAZONS, unit] * (units[amazon, unit] > 0)
        for pattern in (place, ring):
            for unit in range(UNITS):
                d_patterns[pattern, unit] += units[amazon, unit]
