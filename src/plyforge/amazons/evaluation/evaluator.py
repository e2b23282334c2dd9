"""An evaluator's weights, and their file."""

import functools
import json
from pathlib import Path

import numpy as np

from plyforge.amazons.evaluation.features import FEATURES
from plyforge.amazons.evaluation.scoring import (
    MAX_UNITS,
    PHASES,
    TERMS,
    UNIT_BLOCK,
    Weights,
)
from plyforge.core.errors import ModelError, quote
from plyforge.core.modelfile import BUNDLED, Contents, parsing, read_file

KIND = "evaluator"
BUNDLED_NAMES = ("classic", "learned")
INPUTS = FEATURES + len(TERMS)

_FEATURE_SET = "1"
_LARGEST_WEIGHT = 1e4  # keeps every sum finite


def initial_weights() -> Weights:
    """Where tuning starts: queen territory alone, counting for more as the game goes on."""
    phases = np.zeros((len(PHASES), len(TERMS)), np.float32)
    phases[:, TERMS.index("queen_territory")] = 0.5 / np.sqrt(1 + np.array(PHASES))
    return Weights(np.zeros((0, FEATURES), np.float32), np.zeros((0, 1), np.float32), phases)


def evaluator_contents(weights: Weights) -> Contents:
    metadata = {"kind": KIND, "game": "amazons", "size": "any", "layout": _FEATURE_SET}
    shape = {"units": [len(weights.first), len(weights.second)]}
    return Contents({**metadata, "network": json.dumps(shape)}, weights._asdict())


def stored_evaluator(path: Path, contents: Contents) -> Weights:
    if (kind := contents.metadata.get("kind")) != KIND:
        raise ModelError(
            f"{path} is of the kind {quote(kind)}, not an evaluator for Amazons. "
            "`plyforge train evaluator amazons` makes one."
        )
    with parsing(path):
        if contents.metadata["layout"] != _FEATURE_SET:
            raise ModelError(f"{path} has newer features than this Plyforge. Upgrade Plyforge.")
        weights = Weights(*(np.array(contents.tensors[n], np.float32) for n in Weights._fields))
        first, second = len(weights.first), len(weights.second)
        shapes = [(first, FEATURES), (second, first + 1), (len(PHASES), len(TERMS) + second)]
        if (
            [part.shape for part in weights] != shapes
            or any(units % UNIT_BLOCK or units > MAX_UNITS for units in (first, second))
            or (second and not first)
        ):
            raise ValueError("its layers do not fit together")
        if not is_bounded(weights):
            raise ValueError("some weights are too large or not finite")
        return weights


def is_bounded(weights: Weights) -> bool:
    return all((np.abs(part) <= _LARGEST_WEIGHT).all() for part in weights)


def load_evaluator(model: str) -> Weights:
    """A bundled one by its name, or a file."""
    if model in BUNDLED_NAMES:
        return _bundled(model)
    return stored_evaluator(Path(model), read_file(Path(model)))


@functools.cache
def _bundled(name: str) -> Weights:
    return load_evaluator(str(BUNDLED / f"amazons-{name}.safetensors"))
