"""Evolution strategies (Salimans et al., 2017), with mirrored samples and fitness shaped by rank.

The population is a cloud around one network, the centre, which moves towards the fitter side.
"""

import math

import numpy as np
from numpy.random import Generator

from plyforge.core.arrays import F32, F64
from plyforge.settings.evolution import Settings
from plyforge.tiles.evolve.inputs import Design
from plyforge.tiles.evolve.methods import Tensors
from plyforge.tiles.evolve.network import Individual, checked_weights
from plyforge.tiles.evolve.perceptron import layered, noise

_FIRST_SIZE = 1.5  # of the first centre's weights, in mutation sizes
_MOMENTUM = 0.7
_SETTLING = 30  # generations, after which the steps shrink as one over the root of the time
_AVERAGED_SHARE = 1 / 8  # of the generations so far


class EvolutionStrategy:
    def __init__(self, design: Design, settings: Settings, random: Generator) -> None:
        self._settings = settings
        self._topology = layered(design, settings.windows, settings.layers)
        self._centre = noise(self._topology, 1, _FIRST_SIZE * settings.mutation_size, random)[0]
        self._average, self._velocity = self._centre, np.zeros_like(self._centre)
        self._set_population(self._new_offsets(random))

    def challenger(self, fitness: F64, generation: int) -> Individual:
        """The mean of the recent centres, in which the noise of their steps cancels."""
        return Individual(self._topology, self._average)

    def figures(self) -> dict[str, float]:
        return {"diversity": float(np.sqrt(np.mean(self._offsets**2, axis=0)).mean())}

    def breed(self, fitness: F64, generation: int, random: Generator) -> None:
        direction = ascent(fitness, self._offsets) / self._settings.mutation_size
        self._velocity = _MOMENTUM * self._velocity + (1 - _MOMENTUM) * direction
        step = self._settings.learning_rate / math.sqrt(1 + generation / _SETTLING)
        self._centre = self._centre + step * self._velocity
        share = 1 / max(_AVERAGED_SHARE * generation, 1)
        self._average = (1 - share) * self._average + share * self._centre
        self._set_population(self._new_offsets(random))

    def state(self) -> Tensors:
        vectors = np.array([self._centre, self._average, self._velocity])
        return {"vectors": vectors, "offsets": self._offsets}

    def restore(self, state: Tensors) -> None:
        vectors = checked_weights(state["vectors"], (3, len(self._centre)))
        self._centre, self._average, self._velocity = vectors
        self._set_population(checked_weights(state["offsets"], self._offsets.shape))

    def _new_offsets(self, random: Generator) -> F32:
        settings = self._settings
        return noise(self._topology, settings.population // 2, settings.mutation_size, random)

    def _set_population(self, offsets: F32) -> None:
        """The centre plus each offset, then minus each, then the centre if the size is odd."""
        self._offsets, centre = offsets, self._centre
        members = [*(centre + offsets), *(centre - offsets), centre][: self._settings.population]
        self.population = [Individual(self._topology, member) for member in members]


def ascent(fitness: F64, offsets: F32) -> F32:
    """The offsets, weighted by how far each outranks its mirror. The weights have length 1."""
    ordered = np.sort(fitness)
    ranks = np.searchsorted(ordered, fitness, "left") + np.searchsorted(ordered, fitness, "right")
    gains = ranks[: len(offsets)] - ranks[len(offsets) : 2 * len(offsets)]
    weights = (gains / max(math.hypot(*gains), 1)).astype(np.float32)
    # Not a matrix product, whose rounding may depend on the number of threads.
    total: F32 = (weights[:, None] * offsets).sum(axis=0)
    return total
