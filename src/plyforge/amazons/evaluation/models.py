"""An evaluator's weights, and their file."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from plyforge.amazons.evaluation.batch import MAX_UNITS
from plyforge.amazons.evaluation.features import FEATURES
from plyforge.amazons.evaluation.functions import PositionFunction
from plyforge.amazons.evaluation.network import FIRST_INPUTS, FIRST_UNITS, UNITS, SquareNetwork
from plyforge.amazons.evaluation.scoring import (
    PHASES,
    TERMS,
    UNIT_BLOCK,
    Weights,
)
from plyforge.amazons.evaluation.surroundings import AMAZON_FEATURES, PLACES, RINGS
from plyforge.core.arrays import F32
from plyforge.core.errors import ModelError, quote
from plyforge.core.known import recalled, stored
from plyforge.core.modelfile import BUNDLED, Contents, parsing, read_file

KIND = "evaluator"
BUNDLED_NAMES = {"classic": "classic", "learned": "learned", "best": "squares"}
SQUARE_SHAPES = [
    (AMAZON_FEATURES, UNITS),
    (PLACES + RINGS, UNITS),
    (FIRST_INPUTS, FIRST_UNITS),
    (FIRST_UNITS + 1, UNITS),
    *[(len(PHASES), len(TERMS) + UNITS)] * 2,
]

AnyWeights = Weights | SquareNetwork

_COUNTS, _SQUARES, _OWN_TERMS = "1", "2", "3"
_LAYOUTS: dict[str, type[AnyWeights]] = {
    _COUNTS: Weights,
    _SQUARES: SquareNetwork,
    _OWN_TERMS: Weights,
}
LARGEST_WEIGHT = 1e4  # keeps every sum finite


def initial_weights() -> Weights:
    """Where tuning starts: queen territory alone, counting for more as the game goes on."""
    phases = np.zeros((len(PHASES), len(TERMS)), np.float32)
    phases[:, TERMS.index("queen_territory")] = 0.5 / np.sqrt(1 + np.array(PHASES))
    return classic_weights(phases)


def classic_weights(phases: F32) -> Weights:
    return Weights(np.zeros((0, FEATURES), np.float32), np.zeros((0, 1), np.float32), phases)


def evaluator_contents(weights: AnyWeights, own: Sequence[PositionFunction] = ()) -> Contents:
    layout, units = _OWN_TERMS if own else _COUNTS, [len(weights.first), len(weights.second)]
    if isinstance(weights, SquareNetwork):
        layout, units = _SQUARES, [UNITS, FIRST_UNITS, UNITS]
    metadata = {"kind": KIND, "game": "amazons", "size": "any", "layout": layout, **stored(own)}
    return Contents({**metadata, "network": json.dumps({"units": units})}, weights._asdict())


def stored_evaluator(path: Path, contents: Contents) -> AnyWeights:
    """One that needs no code of the user's."""
    if contents.metadata.get("layout") == _OWN_TERMS:
        raise ModelError(f"{path} has terms of your own, so only `train heuristic` trains it.")
    return stored_terms(path, contents)[0]


def stored_terms(path: Path, contents: Contents) -> tuple[AnyWeights, tuple[PositionFunction, ...]]:
    """The weights, and the user's terms, whose own weights follow the classic terms'."""
    if (kind := contents.metadata.get("kind")) != KIND:
        raise ModelError(
            f"{path} is of the kind {quote(kind)}, not an evaluator for Amazons. "
            "`plyforge train evaluator amazons` makes one."
        )
    with parsing(path):
        if (layout := _LAYOUTS.get(contents.metadata["layout"])) is None:
            raise ModelError(f"{path} has newer features than this Plyforge. Upgrade Plyforge.")
        weights = layout._make(np.array(contents.tensors[n], np.float32) for n in layout._fields)
        own = recalled(contents.metadata, lambda given, _: PositionFunction(given, "term"))
        if not _fits_together(weights, len(own)):
            raise ValueError("its layers do not fit together")
        if not is_bounded(weights):
            raise ValueError("some weights are too large or not finite")
        return weights, own


def _fits_together(weights: AnyWeights, own: int) -> bool:
    shapes = [part.shape for part in weights]
    if isinstance(weights, SquareNetwork):
        return shapes == SQUARE_SHAPES and not own
    first, second = len(weights.first), len(weights.second)
    return (
        shapes == [(first, FEATURES), (second, first + 1), (len(PHASES), len(TERMS) + second + own)]
        and not any(units % UNIT_BLOCK or units > MAX_UNITS for units in (first, second))
        and bool(first or not second)
        and not (first and own)
    )


def is_bounded(weights: AnyWeights) -> bool:
    return all((np.abs(part) <= LARGEST_WEIGHT).all() for part in weights)


def load_evaluator(model: str) -> AnyWeights:
    """A bundled one by its name, or a file."""
    if model in BUNDLED_NAMES:
        return _bundled(model)
    return stored_evaluator(Path(model), read_file(Path(model)))


def evaluator_path(model: str) -> Path:
    name = BUNDLED_NAMES.get(model)
    return BUNDLED / f"amazons-{name}.safetensors" if name else Path(model)


@functools.cache
def _bundled(model: str) -> AnyWeights:
    return load_evaluator(str(evaluator_path(model)))
