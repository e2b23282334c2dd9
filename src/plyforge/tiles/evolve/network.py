"""An evolved network as a model, and its file."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from plyforge.core.arrays import F32
from plyforge.core.checks import one_of, whole_number
from plyforge.core.errors import ModelError
from plyforge.core.jsontext import parse_json
from plyforge.core.memory import zeros
from plyforge.core.modelfile import Contents
from plyforge.settings.evolution import ACTIVATIONS, AFTERSTATES, ENCODINGS, MOST_PATIENCE, SCORES
from plyforge.tiles.agent import BuiltInAgent
from plyforge.tiles.agents.searching import Expectimax
from plyforge.tiles.evolve.agent import EvolvedAgent
from plyforge.tiles.evolve.circuits import MOST_HIDDEN, Topology, set_weights
from plyforge.tiles.evolve.games import EvolvedEvaluator, EvolvedPolicy
from plyforge.tiles.evolve.inputs import Design
from plyforge.tiles.formats.metadata import require_models_game
from plyforge.tiles.models import Model, NewerFormat
from plyforge.tiles.rules import Game

_LAYOUT = "1"  # of the inputs and the nodes' numbers
_LARGEST_WEIGHT = 1e9


class Individual(NamedTuple):
    topology: Topology
    weights: F32  # [link]


class EvolvedNetwork(Model):
    """The champion of an evolution, from `load_model`. Pass it wherever an agent is asked for."""

    kind, noun = "evolved", "an evolved network"

    def __init__(self, individual: Individual) -> None:
        self.individual, self.design = individual, individual.topology.design
        super().__init__(self.design.game)

    def __repr__(self) -> str:
        links = len(self.individual.weights)
        return f"<EvolvedNetwork for {self.game}, scoring {self.design.scores}, {links} links>"

    @classmethod
    def decode(cls, game: Game, contents: Contents) -> Self:
        if contents.metadata["layout"] != _LAYOUT:
            raise NewerFormat("layout", contents.metadata["layout"])
        design = _checked_design(game, **parse_json(contents.metadata["design"]))
        topology = Topology(design, np.array(contents.tensors["links"], np.int64))
        return cls(checked_individual(topology, contents.tensors["weights"]))

    def encode(self) -> Contents:
        design = {key: value for key, value in vars(self.design).items() if key != "game"}
        topology, weights = self.individual
        tensors: dict[str, Any] = {"links": topology.links, "weights": weights}
        return Contents({"layout": _LAYOUT, "design": json.dumps(design)}, tensors)

    def agent(
        self, game: Game, depth: int | None = None, time: float | None = None
    ) -> BuiltInAgent:
        if (depth or time) and self.design.scores == AFTERSTATES:
            return Expectimax(game, model=self, depth=depth, time=time)
        return EvolvedAgent(game, self.policy, can_get_stuck=not self.design.mask)

    @classmethod
    def can_search(cls, metadata: Mapping[str, str]) -> bool:
        return bool(parse_json(metadata["design"])["scores"] == AFTERSTATES)

    def evaluator(self, game: Game) -> EvolvedEvaluator:
        if self.design.scores != AFTERSTATES:
            raise ModelError(
                f"{self.name} scores moves, and a search needs the values of boards. "
                "Use it as an agent, or evolve one with --scores afterstates."
            )
        return EvolvedEvaluator(*self.policy(game))

    def policy(self, game: Game) -> EvolvedPolicy:
        """A new one, for one thread."""
        require_models_game(self.name, self.game, game)
        circuit, scratch = self.individual.topology.new_circuit()
        set_weights(circuit, self.individual.weights)
        return EvolvedPolicy(circuit, scratch, zeros(4, np.float64))


def _checked_design(
    game: Game, scores: Any, encoding: Any, activation: Any, mask: bool, patience: Any
) -> Design:
    return Design(
        game,
        one_of("choice for scores", scores, SCORES),
        one_of("choice for encoding", encoding, ENCODINGS),
        one_of("choice for activation", activation, ACTIVATIONS),
        bool(mask),
        whole_number("patience", patience, 1, MOST_PATIENCE),
    )


def checked_individual(topology: Topology, weights: F32) -> Individual:
    """For what came from a file, since the kernels check nothing."""
    if weights.ndim != 1 or topology.links.shape != (len(weights), 2):
        raise ValueError("its links and weights do not match")
    sources, targets = topology.links.T
    from_input = (sources >= 0) & (sources < topology.first_output)
    onwards = (sources >= topology.first_hidden) & (
        (sources < targets) | (targets < topology.first_hidden)
    )
    ends_in_unit = targets >= topology.first_output
    too_many = topology.nodes > topology.first_hidden + MOST_HIDDEN
    if too_many or not np.all((from_input | onwards) & ends_in_unit):
        raise ValueError("its links do not form a feed-forward network")
    return Individual(topology, checked_weights(weights, weights.shape))


def checked_weights(weights: F32, shape: tuple[int, ...]) -> F32:
    if weights.shape != shape or not np.all(abs(weights) <= _LARGEST_WEIGHT):
        raise ValueError("some of its weights are missing, or are not numbers")
    return np.array(weights, np.float32)
