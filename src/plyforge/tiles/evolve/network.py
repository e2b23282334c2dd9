"""An evolved network as a model, and its file."""

import functools
import json
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plyforge.core.arrays import F32, U8
from plyforge.core.checks import one_of, whole_number
from plyforge.core.errors import ModelError
from plyforge.core.modelfile import Contents, parsing
from plyforge.core.pickling import Picklable
from plyforge.settings.evolution import ACTIVATIONS, AFTERSTATES, ENCODINGS, MOST_PATIENCE, SCORES
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.evolve.circuits import MOST_HIDDEN, Scratch, Topology, set_weights
from plyforge.tiles.evolve.games import Player, choose_on_board, new_player
from plyforge.tiles.evolve.inference import STUCK, afterstate_value
from plyforge.tiles.evolve.inputs import Design
from plyforge.tiles.formats.metadata import describe_game, described_game, require_models_game
from plyforge.tiles.mechanics import BOARD_BYTES, ILLEGAL
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.search.sides import CompiledFunction
from plyforge.tiles.tables import general_mechanics

KIND = "evolved"

_LAYOUT = "1"  # of the inputs and the nodes' numbers
_LARGEST_WEIGHT = 1e9


class Individual(NamedTuple):
    topology: Topology
    weights: F32  # [link]


class EvolvedNetwork(Picklable):
    """The champion of an evolution, from `load_model`. Pass it wherever an agent is asked for."""

    def __init__(self, individual: Individual) -> None:
        self._individual, self._design = individual, individual.topology.design
        self.game = self._design.game
        self.metadata: dict[str, str] = {}
        self._name = "The evolved network"

    def __repr__(self) -> str:
        links = len(self._individual.weights)
        return f"<EvolvedNetwork for {self.game}, scoring {self._design.scores}, {links} links>"

    @functools.cached_property
    def _threads_own(self) -> threading.local:
        return threading.local()

    def _new_player(self, game: Game) -> Player:
        require_models_game(self._name, self.game, game)
        circuit, scratch = self._individual.topology.new_circuit()
        set_weights(circuit, self._individual.weights)
        return new_player(circuit, scratch)

    def _judge(self, board: Board) -> tuple[dict[Move, float], bool]:
        """The legal moves' values, and whether the network got stuck on an illegal one."""
        require_models_game(self._name, self.game, board.game)
        if not hasattr(self._threads_own, "player"):
            self._threads_own.player = self._new_player(self.game)
        player = self._threads_own.player
        choice = choose_on_board(general_mechanics(board.game), player, to_bytes(board))
        rewards, values = (player.seat[0][field].tolist() for field in ("rewards", "values"))
        return {move: values[move] for move in Move if rewards[move] != ILLEGAL}, choice == STUCK

    @functools.cached_property
    def _leaf_function(self) -> CompiledFunction:
        """For a search. The weights are compiled in, so the searches need know nothing of them."""
        if self._design.scores != AFTERSTATES:
            raise ModelError(
                f"{self._name} scores moves, and a search needs the values of boards. "
                "Use it as an agent, or evolve one with --scores afterstates."
            )
        circuit, scratch, _ = self._new_player(self.game)
        readings, units = len(scratch.readings), scratch.units.shape

        def value(ranks: U8) -> float:
            board = np.zeros(BOARD_BYTES, np.uint8)
            for cell, rank in enumerate(ranks.flat):
                board[cell] = rank
            own = Scratch(np.empty(readings, np.uint32), np.empty(units, np.float32))
            return afterstate_value(circuit, own, board)

        return CompiledFunction(value, self.game)


def evolved_contents(individual: Individual) -> Contents:
    design = vars(individual.topology.design).copy()
    metadata = {"kind": KIND, **describe_game(design.pop("game")), "layout": _LAYOUT}
    tensors: dict[str, Any] = {"links": individual.topology.links, "weights": individual.weights}
    return Contents({**metadata, "design": json.dumps(design)}, tensors)


def stored_evolved(path: Path, contents: Contents) -> EvolvedNetwork:
    metadata = contents.metadata
    with parsing(path):
        if metadata["layout"] != _LAYOUT:
            raise ModelError(f"{path} has a layout that this Plyforge lacks. Upgrade Plyforge.")
        design = _checked_design(described_game(metadata), **json.loads(metadata["design"]))
        topology = Topology(design, np.array(contents.tensors["links"], np.int64))
        network = EvolvedNetwork(checked_individual(topology, contents.tensors["weights"]))
    network.metadata, network._name = dict(metadata), str(path)
    return network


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
        raise ValueError("its links are no feed-forward network")
    return Individual(topology, checked_weights(weights, weights.shape))


def checked_weights(weights: F32, shape: tuple[int, ...]) -> F32:
    if weights.shape != shape or not np.all(abs(weights) <= _LARGEST_WEIGHT):
        raise ValueError("some of its weights are missing, or are not numbers")
    return np.array(weights, np.float32)
