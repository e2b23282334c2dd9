"""The compiled Amazons evaluation of whole positions, which only tests ask for."""

import numpy as np

from plyforge.amazons.evaluation.evaluator import INPUTS
from plyforge.amazons.evaluation.scoring import BATCH, describe
from plyforge.core.jit import kernel
from plyforge.core.memory import zeros


def describe_positions(weights, positions):
    """Each position's features and terms, and its value for the side to move."""
    states = np.concatenate([position.to_state() for position in positions])
    inputs = np.zeros((len(states), INPUTS), np.float32)
    values = np.zeros(len(states), np.float32)
    _describe_all(weights, zeros(1, BATCH), states, inputs, values)
    return inputs, values


@kernel
def _describe_all(weights, batches, states, inputs, values):
    for number in range(len(states)):
        values[number] = describe(weights, batches[0], states[number], inputs[number])
