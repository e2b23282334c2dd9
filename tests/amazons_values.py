"""The compiled Amazons evaluation of whole positions, which only tests ask for."""

import numpy as np

from plyforge.amazons.evaluation.batch import BATCH, NOBODY, fill_lane, fill_lanes
from plyforge.amazons.evaluation.features import FEATURES
from plyforge.amazons.training.examples import EXAMPLE, inputs_of
from plyforge.core.jit import kernel
from plyforge.core.memory import zeros


def examples_of(positions, shooter=NOBODY):
    examples = np.zeros(len(positions), EXAMPLE)
    examples["state"] = np.concatenate([position.to_state() for position in positions])
    examples["shooter"], examples["is_played"] = shooter, shooter == NOBODY
    return examples


def values_of(evaluator, examples):
    values = np.zeros(len(examples), np.float32)
    _score_each(evaluator, zeros(1, BATCH), examples, values)
    return values


def describe_positions(evaluator, positions):
    """Each position's counts and terms, and its value for the side to move."""
    examples = examples_of(positions)
    features, terms, _ = inputs_of(examples)
    return np.hstack([features[:, :FEATURES], terms]), values_of(evaluator, examples)


@kernel
def _score_each(evaluator, batches, examples, values):
    for number in range(len(examples)):
        state = examples[number].state
        fill_lanes(batches[0], state, state.turn)
        fill_lane(batches[0], 0, state, state.turn, examples[number].shooter)
        evaluator.score(batches[0], state.size, 1)
        values[number] = batches[0].values[0]
