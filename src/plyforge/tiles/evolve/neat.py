"""NEAT (Stanley and Miikkulainen, 2002): neat-python breeds genomes, and our kernels run them."""

import contextlib
import graphlib
import itertools
import json
import random as shared_random
import threading
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import neat
import numpy as np
from neat.graphs import required_for_output
from neat.reporting import ReporterSet
from neat.species import Species
from numpy.random import Generator

from plyforge.core.arrays import F64
from plyforge.core.jsontext import parse_json
from plyforge.settings.evolution import Settings
from plyforge.tiles.evolve.circuits import BIAS, Topology, first_output
from plyforge.tiles.evolve.inputs import Design, inputs_of
from plyforge.tiles.evolve.methods import Tensors
from plyforge.tiles.evolve.network import Individual, checked_individual

Genome = Any  # neat.DefaultGenome

_FIRST_LINKS = 24  # of each output, at the most
_FIRST_THRESHOLD, _THRESHOLD_STEP = 2.5, 1.03
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 1e-3, 100.0
_RANDOM_LOCK = threading.Lock()


class Neat:
    def __init__(self, design: Design, settings: Settings, random: Generator) -> None:
        self._design, self._settings = design, settings
        self._config = config = configuration(design, settings)
        reporters = ReporterSet()
        stagnation = neat.DefaultStagnation(config.stagnation_config, reporters)
        self._breeder = neat.DefaultReproduction(config.reproduction_config, reporters, stagnation)
        self._species = neat.DefaultSpeciesSet(config.species_set_config, reporters)
        config.genome_config.node_indexer = itertools.count(design.outputs)
        with _seeded(random):
            genomes = self._breeder.create_new(
                neat.DefaultGenome, config.genome_config, settings.population
            )
        self._species.speciate(config, genomes, 0)
        self._set_population(genomes)

    def challenger(self, fitness: F64, generation: int) -> Individual:
        return self.population[int(fitness.argmax())]

    def figures(self) -> dict[str, float]:
        """A link that a genome lacks counts as a weight of 0, and matters as often as it occurs."""
        weights: dict[tuple[int, int], list[float]] = {}
        for genome in self._genomes.values():
            for key, gene in genome.connections.items():
                weights.setdefault(key, []).append(gene.weight * gene.enabled)
        size = len(self._genomes)
        spreads = [np.std(own + [0.0] * (size - len(own))) for own in weights.values()]
        counts = [len(own) for own in weights.values()]
        diversity = float(np.average(spreads, weights=counts)) if counts else 0.0
        return {"diversity": diversity, "species": len(self._species.species)}

    def breed(self, fitness: F64, generation: int, random: Generator) -> None:
        config, species = self._config, self._species
        for genome, value in zip(self._genomes.values(), fitness.tolist(), strict=True):
            genome.fitness = value
        # The compatibility threshold adapts, to keep the number of species near the target.
        surplus = int(np.sign(len(species.species) - self._settings.species))
        threshold = config.species_set_config.compatibility_threshold * _THRESHOLD_STEP**surplus
        threshold = min(max(threshold, _LOWEST_THRESHOLD), _HIGHEST_THRESHOLD)
        config.species_set_config.compatibility_threshold = threshold
        with _seeded(random):
            genomes = self._breeder.reproduce(config, species, len(fitness), generation)
        species.speciate(config, genomes, generation)
        self._breeder.ancestors.clear()  # these two would grow for ever
        for group in species.species.values():
            group.fitness_history = sorted(group.fitness_history)[-1:]
        self._set_population(genomes)

    def state(self) -> Tensors:
        """JSON, since neat-python's own checkpoints are pickles."""
        counters = []
        for owner, name in self._counters():
            counters.append(next(getattr(owner, name)))
            setattr(owner, name, itertools.count(counters[-1]))
        state = {
            "counters": counters,
            "innovations": self._breeder.innovation_tracker.global_counter,
            "threshold": self._config.species_set_config.compatibility_threshold,
            "genomes": [_genome_record(genome) for genome in self._genomes.values()],
            "species": [
                [s.key, s.last_improved, s.fitness_history, s.representative.key, list(s.members)]
                for s in self._species.species.values()
            ],
        }
        return {"neat": np.frombuffer(json.dumps(state).encode(), np.uint8)}

    def restore(self, state: Tensors) -> None:
        stored = parse_json(state["neat"].tobytes())
        for (owner, name), value in zip(self._counters(), stored["counters"], strict=True):
            setattr(owner, name, itertools.count(int(value)))
        self._breeder.innovation_tracker.global_counter = int(stored["innovations"])
        self._config.species_set_config.compatibility_threshold = float(stored["threshold"])
        with _seeded(np.random.default_rng(0)):  # new genes draw values, which are then replaced
            restored = [_genome_of(self._config.genome_config, *one) for one in stored["genomes"]]
        genomes = {genome.key: genome for genome in restored}
        if len(genomes) != self._settings.population:
            raise ValueError("its population's size differs from its settings")
        self._species.species = {}
        for key, last_improved, history, representative, members in stored["species"]:
            group = self._species.species[key] = Species(key, int(last_improved))
            group.fitness_history = [*map(float, history)]
            group.update(genomes[representative], {member: genomes[member] for member in members})
        nodes = [node for genome in restored for node in genome.nodes]
        in_use = genomes, self._species.species, nodes
        if any(int(new) <= max(keys) for new, keys in zip(stored["counters"], in_use, strict=True)):
            raise ValueError("its counters would reuse the key of a genome, a species or a unit")
        self._set_population(genomes)
        for individual in self.population:
            checked_individual(*individual)

    def _counters(self) -> list[tuple[Any, str]]:
        return [
            (self._breeder, "genome_indexer"),
            (self._species, "indexer"),
            (self._config.genome_config, "node_indexer"),
        ]

    def _set_population(self, genomes: dict[int, Genome]) -> None:
        self._genomes = genomes
        self.population = [express(self._design, genome) for genome in genomes.values()]


def express(design: Design, genome: Genome) -> Individual:
    """A genome's network, without the genes that are disabled or lead to no output."""
    first, outputs = first_output(design), list(range(design.outputs))
    inputs = range(-1, -first, -1)  # neat-python's keys
    enabled = {key: gene.weight for key, gene in genome.connections.items() if gene.enabled}
    needed = required_for_output(set(inputs), outputs, enabled)
    order = graphlib.TopologicalSorter(dict.fromkeys(sorted(needed), ()))
    for source, target in enabled:
        if source in needed and target in needed:
            order.add(target, source)
    units = outputs + [key for key in order.static_order() if key not in outputs]
    nodes = {key: -key for key in inputs} | {key: first + n for n, key in enumerate(units)}
    links = {(BIAS, nodes[key]): genome.nodes[key].bias for key in units}
    links |= {(nodes[a], nodes[b]): weight for (a, b), weight in enabled.items() if b in needed}
    return Individual(Topology(design, np.array([*links])), np.array([*links.values()], np.float32))


def configuration(design: Design, settings: Settings) -> SimpleNamespace:
    """A stand-in for `neat.Config`, which can be built only from a file."""
    inputs = len(inputs_of(design).names)
    gene = {
        "init_mean": 0,
        "init_stdev": 2 * settings.mutation_size,
        "min_value": -1000,
        "max_value": 1000,
        "mutate_rate": settings.mutation_rate,
        "mutate_power": settings.mutation_size,
        "replace_rate": 0,
    }
    fixed = dict.fromkeys(gene, 0) | {"init_mean": 1, "min_value": 1, "max_value": 1}
    genes: dict[str, dict[str, Any]] = {"weight": gene, "bias": gene, "response": fixed}
    genome = {
        **{f"{name}_{key}": value for name, own in genes.items() for key, value in own.items()},
        "num_inputs": inputs,
        "num_outputs": design.outputs,
        "num_hidden": 0,
        "feed_forward": "true",
        "initial_connection": f"partial_direct {min(_FIRST_LINKS / inputs, 1)}",
        "conn_add_prob": settings.add_link,
        "conn_delete_prob": settings.add_link / 4,
        "node_add_prob": settings.add_unit,
        "node_delete_prob": settings.add_unit / 4,
        "enabled_default": "true",
        "enabled_mutate_rate": 0.002,
        "enabled_rate_to_true_add": 0.02,
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.5,
    }
    for name, only in (("activation", design.activation), ("aggregation", "sum")):
        genome |= {f"{name}_default": only, f"{name}_options": only, f"{name}_mutate_rate": 0}
    return SimpleNamespace(
        genome_type=neat.DefaultGenome,
        genome_config=neat.DefaultGenome.parse_config(genome),
        reproduction_config=neat.DefaultReproduction.parse_config(
            {"elitism": 1, "survival_threshold": settings.survivors / settings.population}
        ),
        species_set_config=neat.DefaultSpeciesSet.parse_config(
            {"compatibility_threshold": _FIRST_THRESHOLD}
        ),
        # The two best species never die out, so neither can the population.
        stagnation_config=neat.DefaultStagnation.parse_config(
            {"max_stagnation": 20, "species_elitism": 2}
        ),
    )


def _genome_record(genome: Genome) -> list[Any]:
    links = [[*key, c.weight, c.enabled, c.innovation] for key, c in genome.connections.items()]
    return [genome.key, [[key, node.bias] for key, node in genome.nodes.items()], links]


def _genome_of(config: Any, key: int, nodes: list[Any], links: list[Any]) -> Genome:
    genome = neat.DefaultGenome(key)
    for node, bias in nodes:
        genome.nodes[node] = genome.create_node(config, int(node))
        genome.nodes[node].bias = float(bias)
    for source, target, weight, enabled, innovation in links:
        gene = genome.create_connection(config, int(source), int(target), int(innovation))
        gene.weight, gene.enabled = float(weight), bool(enabled)
        genome.connections[gene.key] = gene
    return genome


@contextlib.contextmanager
def _seeded(random: Generator) -> Iterator[None]:
    """neat-python draws from Python's shared generator, so borrow that and put it back."""
    with _RANDOM_LOCK:
        before = shared_random.getstate()
        shared_random.seed(int(random.integers(2**63)))
        try:
            yield
        finally:
            shared_random.setstate(before)
