"""Positions with the values to learn for them, and their inputs to an evaluator."""

from typing import NamedTuple

import numpy as np

from plyforge.amazons.evaluation.batch import BATCH, NOBODY, fill_lane, fill_lanes
from plyforge.amazons.evaluation.floods import LANES
from plyforge.amazons.evaluation.network import find_inputs
from plyforge.amazons.evaluation.scoring import TERM_COUNT
from plyforge.amazons.evaluation.surroundings import LAST_FEATURE
from plyforge.amazons.mechanics import AMAZONS, NOWHERE, STATE
from plyforge.amazons.moves import LARGEST_SIZE, SMALLEST_SIZE
from plyforge.core.arrays import F32, U16, Struct, Structs
from plyforge.core.jit import inline, kernel
from plyforge.core.memory import zeros

EXAMPLE = np.dtype(
    [
        ("state", STATE),  # in a landing, the turn has already passed
        ("target", np.float32),  # for the side to move
        ("shooter", np.uint16),  # as in a batch
        ("is_played", np.uint16),  # it arose in a game, and not only in a search
    ],
    align=True,
)


class Inputs(NamedTuple):
    features: F32  # [example, feature]
    terms: F32  # [example, term]
    patterns: U16  # [example, amazon, pattern]


def inputs_of(examples: Structs) -> Inputs:
    """It is fastest if examples of one size lie together."""
    count = len(examples)
    inputs = Inputs(
        np.empty((count, LAST_FEATURE), np.float32),
        np.empty((count, TERM_COUNT), np.float32),
        np.empty((count, 2 * AMAZONS, 2), np.uint16),
    )
    _find_all(np.ascontiguousarray(examples), zeros(1, BATCH), inputs)
    return inputs


def check_examples(examples: Structs) -> None:
    """For stored ones, since the kernels trust them."""
    sizes, squares = examples["state"]["size"], examples["state"]["amazons"]
    limits = sizes[:, None, None]
    is_placed = (squares == NOWHERE) | ((squares >> 4 < limits) & (squares & 15 < limits))
    if not (
        ((sizes >= SMALLEST_SIZE) & (sizes <= LARGEST_SIZE)).all()
        and is_placed.all()
        and not (examples["state"]["empty"] >> sizes[:, None]).any()
        and np.isin(examples["state"]["turn"], (0, 1)).all()
        and (examples["shooter"] <= NOBODY).all()
        and (np.abs(examples["target"]) <= 1).all()
    ):
        raise ValueError("an example is not a position")


@kernel
def _find_all(examples: Structs, batches: Structs, inputs: Inputs) -> None:
    batch, first = batches[0], 0
    while first < len(examples):
        state, lanes = examples[first].state, 0
        fill_lanes(batch, state, state.turn)
        for example in examples[first : first + LANES]:
            if not _is_alike(example.state, state):
                break
            fill_lane(batch, lanes, example.state, example.state.turn, example.shooter)
            lanes += 1
        find_inputs(batch, state.size)
        for lane in range(lanes):
            for feature in range(LAST_FEATURE):
                inputs.features[first + lane, feature] = batch.features[feature, lane]
            for term in range(TERM_COUNT):
                inputs.terms[first + lane, term] = batch.terms[term, lane]
            for amazon in range(2 * AMAZONS):
                for kind in range(2):
                    inputs.patterns[first + lane, amazon, kind] = batch.patterns[amazon, kind, lane]
        first += lanes


@inline
def _is_alike(state: Struct, other: Struct) -> bool:
    """The lanes of a batch have one size, and lack the same amazons."""
    is_alike: bool = state.size == other.size
    for side in range(2):
        for slot in range(AMAZONS):
            squares = state.amazons[side ^ state.turn, slot], other.amazons[side ^ other.turn, slot]
            is_alike &= (squares[0] == NOWHERE) == (squares[1] == NOWHERE)
    return is_alike
