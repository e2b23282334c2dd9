import functools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyforge.core.runs import Budget, Run
from plyforge.settings.td import Settings
from plyforge.tiles import Game, evaluate
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.ntuple.layout import Layout
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.training.td import _new_network
from plyforge.tiles.training.td_trainer import TDTrainer

from reference import ntuple as twin
from reference import tiles as reference
from support import board_of, boards, images

pytestmark = pytest.mark.kernels

OUTLOOK = {"codes": "relative", "value": "survival", "discount": 0.999}
NOISE = np.random.default_rng(1).normal(size=(1, 1 << 22)).astype(np.float32)


@st.composite
def networks_and_boards(draw):
    board = draw(boards())
    game, hashed = board.game, draw(st.booleans())
    cells = st.lists(
        st.integers(0, game.cells - 1), min_size=1, max_size=8 if hashed else 3, unique=True
    )
    patterns = tuple(map(tuple, draw(st.lists(cells, min_size=1, max_size=10))))
    layout = Layout(game.rows, game.columns, patterns, 4 * draw(st.integers(1, 9)), 22 * hashed)
    return Network(game, layout, NOISE[:, : layout.size].copy()), board


@given(networks_and_boards())
def test_a_value_is_the_sum_that_the_layout_describes(case):
    network, board = case
    layout, total = network.layout, 0.0
    for pattern, placement in zip(layout.patterns, layout.placements, strict=True):
        base, strides, shift, _ = placement
        for image in twin.images(board.game):
            index = base
            for place, cell in enumerate(pattern if layout.hash_bits else pattern[::-1]):
                high, low = divmod(min(board.ranks[image[cell]], layout.ranks - 1), 4)
                stride = strides[place // 2] * (layout.ranks // 4 if place % 2 else 1)
                index += low * 4**place + high * stride * 2**shift
            total += float(network.weights[0, index % layout.size])
    assert network.value(board) == pytest.approx(total, abs=1e-4)


@given(networks_and_boards(), st.integers(5, 12), st.data())
def test_relative_codes_are_the_twins(case, first, data):
    absolute, board = case
    game, face = board.game, board.game.rules.face
    ranks = data.draw(st.lists(st.integers(0, 35), min_size=game.cells, max_size=game.cells))
    relative = Network(game, absolute.layout, absolute.weights, relative_from=face(first))
    codes = twin.relative_codes(ranks, first, {"2048": 0, "2584": 1}[game.name])
    real, coded = (board_of(game, [*map(face, cells)]) for cells in (ranks, codes))
    assert relative.value(real) == absolute.value(coded)


@pytest.mark.parametrize(
    ("span", "ranks", "codes"),
    [
        (0, [13, 12, 11, 10, 3], [12, 11, 10, 9, 3]),
        (0, [15, 14, 12, 11, 3], [12, 11, 10, 9, 3]),
        (0, [8, 8, 9, 14, 17], [8, 8, 9, 10, 11]),
        (1, [9, 10, 12, 20, 30], [9, 10, 12, 14, 16]),  # only 9 and 10 merge
        (1, [20, 30], [10, 12]),
    ],
)
def test_the_twins_codes(span, ranks, codes):
    assert twin.relative_codes(ranks, 8, span) == codes


@given(networks_and_boards())
def test_symmetric_boards_have_one_value(case):
    network, board = case
    values = network.values([image for image in images(board) if image.game == board.game])
    assert len(values) >= 4
    assert values == pytest.approx([values[0]] * len(values), abs=1e-4)


@pytest.mark.parametrize(("cells", "ranks"), [(1, 36), (3, 24), (4, 16), (5, 12), (6, 12), (8, 4)])
def test_an_exact_layout_gives_every_weight_its_own_place(cells, ranks):
    layout = Layout(4, 4, (tuple(range(cells)), (1, 2)), ranks)
    indices = []
    for number in range(2):
        sums = np.zeros(1, np.int64)
        for row in layout.pattern_terms(number)[:, :ranks]:
            sums = np.add.outer(sums, row).ravel()
        indices.append(sums)
    uses = np.bincount(np.concatenate(indices))
    assert (uses.max(), len(uses)) == (1, layout.size)


def train_one_game_at_a_time(game, settings, games):
    network = _new_network(game, settings, None, None)
    trainer = TDTrainer(
        network, replace(settings, seed=3), Run(None, Budget(games=games)), threads=1
    )
    trainer.learn(trainer.learners[0], trainer.episodes[0, :1], 0.0, math.inf)
    return network


@functools.cache  # for the second path
def train_the_twin(game, patterns, settings, games):
    """The afterstates that it met, their values in the end, and the scores of three more games."""
    learner = twin.Learner(game, patterns, settings)
    learner.train(seed=3, games=games)
    weight = 1e30 if settings.discount else 1  # so that rewards do not even break ties
    scores = [reference.play(game, 9, n, lambda b: weight * learner.value(b)) for n in range(3)]
    return (
        [board_of(game, after) for after in learner.seen],
        [*map(learner.value, learner.seen)],
        scores,
    )


@pytest.mark.usefixtures("_either_path")
@pytest.mark.parametrize(
    ("game", "settings"),
    [
        (Game("2048"), Settings("0123,4567,0145,1256,569a", 16)),
        (Game("2584"), Settings("0123,0145", 8, method="tc", alpha=1.0, lambda_=0.5)),
        (Game("2048"), Settings("0123,05af", 16, stages=(32, 128), optimism=300.0, lambda_=0.7)),
        (Game("2584", "2x3"), Settings("012,0134", 12, method="tc", alpha=0.5, restarts=0.7)),
        (Game("2048", "3x3", "2:0.5,8:0.5"), Settings("0134,4", RANKS, lambda_=1.0)),
        (Game("2048"), Settings("0123,0145", 8, relative_from=32, lambda_=0.8, updates="backward")),
        (Game("2584"), Settings("0123,0145", 16, relative_from=13, discount=0.99, lambda_=0.5)),
        (Game("2048"), Settings("0123,4567,0145,1256", 8, relative_from=16, **OUTLOOK)),
        (Game("2584", "4x5"), Settings("0156,67", 12, relative_from=13, method="tc", **OUTLOOK)),
    ],
    ids=[
        *("td", "tc-lambda", "stages", "restarts", "monte-carlo", "relative-backward"),
        *("survival", "outlook", "wide-outlook"),
    ],
)
def test_learning_and_playing_agree_with_the_twin(game, settings):
    network = train_one_game_at_a_time(game, settings, games=6)
    seen, expected, scores = train_the_twin(game, network.patterns, settings, games=6)
    assert len(set(expected)) > 50
    assert network.outputs(seen) == expected
    assert evaluate(game, network, 3, seed=9).scores.tolist() == scores


@pytest.mark.parametrize("pattern", [(0, 5, 10, 15), (0,), (0, 1, 2, 3)])
def test_a_pattern_that_maps_onto_itself_learns_at_the_stated_rate(pattern):
    game = Game("2584")
    layout = Layout(4, 4, (pattern,), ranks=20)
    network = Network(game, layout, np.zeros((1, layout.size), np.float32))
    board = board_of(game, list(game.rules.faces[:16]))
    for (_, cells), share in zip(layout.features, layout.shares(), strict=True):
        terms = layout.pattern_terms(0)
        index = sum(terms[place, board.ranks[cell]] for place, cell in enumerate(cells))
        network.weights[0, index] += 0.1 * 1000 * share
    assert network.value(board) == pytest.approx(0.1 * 1000)


@pytest.mark.usefixtures("_either_path")
@pytest.mark.parametrize(
    "game",
    [Game("2048", spawn="32768:0.9,65536:0.1"), Game("2584", spawn="832040:0.5,1346269:0.5")],
    ids=str,
)
def test_training_and_play_go_on_past_the_tables_top_rank(game):
    network = train_one_game_at_a_time(game, Settings("0123,4567", 16), games=20)
    result = evaluate(game, network, 10, seed=1)
    assert result.reach[131072 if game.name == "2048" else 3524578] == 1
    assert result.scores[0] == reference.play(
        game, 1, 0, lambda after: network.value(board_of(game, after))
    )


def test_a_network_whose_values_are_all_negative_plays_to_the_end():
    game, layout = Game("2048"), Layout(4, 4, ((0,),), 16)
    network = Network(game, layout, np.zeros((1, layout.size), np.float32), -1e9)
    scores = [evaluate(game, agent, 20, seed=1).scores.tolist() for agent in (network, "greedy")]
    assert scores[0] == scores[1]
