"""The compiled networks, beside their plain twins."""

import neat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plyforge.settings.evolution import ACTIVATIONS, ENCODINGS, SCORES, Settings
from plyforge.tiles import EvolvedNetwork, Game
from plyforge.tiles.board import from_bytes
from plyforge.tiles.evolve.circuits import Topology, first_output
from plyforge.tiles.evolve.inputs import Design, inputs_of
from plyforge.tiles.evolve.neat import Neat, configuration
from plyforge.tiles.evolve.network import Individual, checked_individual
from plyforge.tiles.evolve.perceptron import layered, noise
from plyforge.tiles.evolve.trials import Job, TrialWorker

from reference import evolve
from support import boards

pytestmark = pytest.mark.kernels


def tangled(design, hidden, random):
    """Any feed-forward graph, with skips, chains and repeated links."""
    first = first_output(design)
    units = first + design.outputs + np.arange(hidden)
    links = [
        (random.choice([*range(first), *3 * list(units[:place])]), target)
        for place, target in [
            *enumerate(units),
            *((hidden, first + o) for o in range(design.outputs)),
        ]
        for _ in range(6)
    ]
    return Topology(design, np.array(links))


@settings(max_examples=120)
@given(
    boards(top_rank=12) | boards(),
    st.sampled_from(SCORES),
    st.sampled_from(ENCODINGS),
    st.sampled_from(ACTIVATIONS),
    st.sampled_from([0, 1, 5, 40]),
    st.booleans(),
    st.integers(0, 99),
)
def test_any_network_matches_its_twin(board, scores, encoding, activation, hidden, mask, seed):
    random = np.random.default_rng(seed)
    topology = tangled(Design(board.game, scores, encoding, activation, mask, 3), hidden, random)
    weights = noise(topology, 1, 0.4, random)[0]
    if encoding == "faces":  # or rounding would drown everything but the largest tile
        weights[np.isin(topology.links[:, 0], 1 + np.arange(board.game.cells))] /= (
            board.max_tile + 1
        )
    individual = checked_individual(topology, weights)
    agent = EvolvedNetwork(individual).agent(board.game)
    values, stuck = agent.move_values(board), agent.is_stuck(board)
    expected, expected_stuck = evolve.judge(individual, board.faces)
    assert stuck == expected_stuck
    assert values == pytest.approx(expected, rel=1e-3, abs=1e-3 if scores == "moves" else 0.1)


@pytest.mark.usefixtures("_either_path")
@pytest.mark.parametrize(
    ("game", "scores", "mask", "windows", "layers"),
    [
        (Game("2048"), "moves", False, ["board"], [10]),
        (Game("2584"), "moves", True, ["board"], [3, 2]),
        (Game("2048", "2x3"), "afterstates", True, ["lines", "squares"], [2]),
    ],
)
def test_whole_games_match_the_twin(game, scores, mask, windows, layers):
    topology = layered(Design(game, scores, "normalised", "relu", mask, 4), windows, layers)
    weights = noise(topology, 3, 1.0, np.random.default_rng(1))
    if scores == "afterstates":  # whole weights on whole inputs, so that mirror images tie exactly
        topology = Topology(Design(game, scores, "ranks", "relu", mask, 4), topology.links)
        names = ["bias", *inputs_of(topology.design).names]
        gaps = [node for node, name in enumerate(names) if name.endswith("gap")]
        weights = (3 * weights).round() * ~np.isin(topology.links[:, 0], gaps)
    numbers = np.arange(6).reshape(3, 2)
    worker = TrialWorker(Individual(topology, weights[0]))
    outcomes = worker.play(Job(topology, weights, 7, numbers), lambda: None)
    for place, number in np.ndenumerate(numbers):
        board, *rest = outcomes[place].item()
        expected = evolve.play(Individual(topology, weights[place[0]]), 7, int(number))
        assert (from_bytes(game, board).faces, *rest) == expected
    assert outcomes["stuck"].any() != mask


def test_the_classic_network_is_21_by_10_by_4():
    design = Design(Game("2048"), "moves", "normalised", "relu", False, 10)
    assert len(inputs_of(design).names) == 21
    assert len(layered(design, ["board"], [10]).links) == (21 + 1) * 10 + (10 + 1) * 4


def test_a_genome_computes_what_neat_python_makes_of_it():
    design = Design(Game("2048", "2x2"), "moves", "ranks", "relu", True, 1)
    chosen = Settings(population=12, survivors=6, add_unit=0.9, add_link=1.0, mutation_size=0.5)
    random = np.random.default_rng(3)
    method = Neat(design, chosen, random)
    for generation in range(1, 15):
        method.breed(random.random(12), generation, random)
    assert max(one.topology.nodes - one.topology.first_hidden for one in method.population) > 2
    board = from_bytes(design.game, np.array([1, 0, 3, 2], np.uint8))
    inputs = [*board.ranks, 0, *(0 if move in board.legal_moves() else -1 for move in range(4))]
    for genome, individual in zip(method._genomes.values(), method.population, strict=True):
        for output in range(4):
            genome.nodes[output].activation = "identity"
        theirs = neat.nn.FeedForwardNetwork.create(genome, configuration(design, chosen))
        expected = {move: theirs.activate(inputs)[move] for move in board.legal_moves()}
        network = EvolvedNetwork(checked_individual(*individual))
        assert network.agent(board.game).move_values(board) == pytest.approx(expected, abs=1e-3)
