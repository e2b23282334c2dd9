"""The genetic algorithm: selection, crossover and mutation of a layered network's weights."""

import numpy as np
from numpy.random import Generator

from plyforge.core.arrays import F32, F64, I64
from plyforge.settings.evolution import Settings
from plyforge.tiles.evolve.inputs import Design
from plyforge.tiles.evolve.methods import Tensors
from plyforge.tiles.evolve.network import Individual, checked_weights
from plyforge.tiles.evolve.perceptron import layered, noise

_FIRST_SIZE = 1.5  # of the first generation's weights, in mutation sizes
_TOURNAMENT_SIZE = 3
# Without this, weights wander ever further from 0, until mutations are too small to matter.
_WEIGHT_DECAY = 0.997


class GeneticAlgorithm:
    def __init__(self, design: Design, settings: Settings, random: Generator) -> None:
        self._settings = settings
        self._topology = layered(design, settings.windows, settings.layers)
        size = _FIRST_SIZE * settings.mutation_size
        self._set_population(noise(self._topology, settings.population, size, random))

    def challenger(self, fitness: F64, generation: int) -> Individual:
        """Alternately the fittest member and the survivors' mean, in which mutations cancel."""
        count = 1 if generation % 2 else self._settings.survivors
        fittest = self._genomes[np.argsort(-fitness, kind="stable")[:count]]
        return Individual(self._topology, fittest.mean(axis=0))

    def figures(self) -> dict[str, float]:
        return {"diversity": float(self._genomes.std(axis=0).mean())}

    def breed(self, fitness: F64, generation: int, random: Generator) -> None:
        settings, order = self._settings, np.argsort(-fitness, kind="stable")
        survivors, births = order[: settings.survivors], settings.population - settings.elites
        parents = select(settings.selection, fitness[survivors], (2, births), random)
        mothers, fathers = self._genomes[survivors[parents]]
        children = cross(settings.crossover, settings.cuts, mothers, fathers, random)
        mutate(children, settings.mutation_rate, settings.mutation_size, random)
        self._set_population(np.vstack([self._genomes[order[: settings.elites]], children]))

    def state(self) -> Tensors:
        return {"genomes": self._genomes}

    def restore(self, state: Tensors) -> None:
        self._set_population(checked_weights(state["genomes"], self._genomes.shape))

    def _set_population(self, genomes: F32) -> None:
        self._genomes = genomes
        self.population = [Individual(self._topology, genome) for genome in genomes]


def select(kind: str, fitness: F64, shape: tuple[int, ...], random: Generator) -> I64:
    """Parents, as indices into the survivors' `fitness`, which is in descending order."""
    if kind == "roulette" and fitness[0] > fitness[-1]:
        slices = fitness - fitness[-1]
        return random.choice(len(fitness), shape, p=slices / slices.sum())
    entrants = _TOURNAMENT_SIZE if kind == "tournament" else 1
    winners: I64 = random.integers(len(fitness), size=(entrants, *shape)).min(axis=0)
    return winners


def cross(kind: str, cuts: int, mothers: F32, fathers: F32, random: Generator) -> F32:
    """One child of each pair, [pair, link].

    "mixed" is n-point and arithmetic crossover at once: a child blends its parents, and at each
    cut they swap their shares in the blend.
    """
    pairs, links = mothers.shape
    shares = np.zeros((pairs, 1), np.float32)  # the father's
    if kind in ("arithmetic", "mixed"):
        shares = random.random((pairs, 1), np.float32)
    swapped = np.zeros((pairs, links), bool)
    if kind in ("points", "mixed"):
        for cut in random.integers(1, links, (cuts, pairs, 1)):
            swapped ^= np.arange(links) >= cut
    elif kind == "uniform":
        swapped = random.random((pairs, links), np.float32) < 0.5
    shares = np.where(swapped, 1 - shares, shares)
    return (1 - shares) * mothers + shares * fathers


def mutate(genomes: F32, rate: float, size: float, random: Generator) -> None:
    """With the chance `rate`, each weight shrinks a little and gets Gaussian noise."""
    chosen = np.flatnonzero(random.random(genomes.size, np.float32) < rate)
    weights, changes = genomes.reshape(-1), random.standard_normal(len(chosen), np.float32)
    weights[chosen] = _WEIGHT_DECAY * weights[chosen] + size * changes
