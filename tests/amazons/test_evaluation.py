import numpy as np
import pytest

from plyforge import ModelError
from plyforge.amazons import Position, make_agent
from plyforge.amazons.evaluation.features import FEATURES
from plyforge.amazons.evaluation.models import (
    evaluator_contents,
    load_evaluator,
)
from plyforge.amazons.evaluation.scoring import TERMS
from plyforge.amazons.evaluation.surroundings import BOARD_FEATURES
from plyforge.amazons.mcts.greedy import value_moves
from plyforge.amazons.mechanics import coded_move
from plyforge.amazons.training.examples import inputs_of
from plyforge.core.modelfile import save_file

from amazons_values import describe_positions, examples_of
from reference import evaluation as twin
from reference.amazons import random_position

# The longest slides there are, in both directions.
POSITIONS = [
    Position.parse("Q9/xxxxxxxxxx/10/10/10/10/10/10/xxxxxxxxxx/9q w"),
    *map(random_position, range(150)),
]


@pytest.mark.kernels
@pytest.mark.parametrize("model", ["classic", "learned"])
def test_features_and_values_agree_with_the_twin(model):
    weights = load_evaluator(model)
    for position, inputs, value in zip(
        POSITIONS, *describe_positions(weights, POSITIONS), strict=True
    ):
        assert inputs[:FEATURES].tolist() == pytest.approx(twin.features(position))
        expected = twin.value(weights, inputs[:FEATURES], inputs[FEATURES:])
        assert value == pytest.approx(expected, abs=1e-3)


@pytest.mark.kernels
def test_surroundings_agree_with_the_twin():
    positions = POSITIONS[:60]
    features, _, patterns = inputs_of(examples_of(positions))
    for position, found, own_patterns in zip(positions, features, patterns, strict=True):
        board, amazons = twin.surroundings(position)
        assert found[FEATURES:BOARD_FEATURES].tolist() == board
        by_amazon = found[BOARD_FEATURES:].reshape(8, -1)
        for first, side in ((0, position.turn), (4, position.turn.other)):
            for slot, square in enumerate(position.amazons(side), first):
                assert by_amazon[slot].tolist() == pytest.approx(amazons[square][0])
                assert own_patterns[slot].tolist() == amazons[square][1]


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(6))
def test_a_lane_is_valued_the_same_whatever_the_others_hold(seed):
    position, weights = (
        random_position(seed, filled=0.3),
        load_evaluator(["learned", "best"][seed % 2]),
    )
    squares, values = value_moves(weights, position)
    moves = [coded_move(*parts) for parts in squares]
    assert sorted(moves) == sorted(position.legal_moves())
    _, alone = describe_positions(weights, [position.play(move) for move in moves])
    assert values == pytest.approx(-alone, abs=1e-5)  # the amazons are summed in another order


def test_images_of_a_position_have_one_value():
    images = [POSITIONS[5].transform(symmetry) for symmetry in range(8)]
    assert len(set(describe_positions(load_evaluator("learned"), images)[1])) == 1
    assert np.ptp(describe_positions(load_evaluator("best"), images)[1]) < 1e-5


def test_the_terms_are_the_movers_lead():
    fens = [f"Q3/4/xxxx/q1xx {turn}" for turn in "wb"]
    inputs, values = describe_positions(load_evaluator("classic"), [*map(Position.parse, fens)])
    assert inputs[:, FEATURES + TERMS.index("sole_territory")].tolist() == [6, -6]
    assert values[0] > 0.8 > -0.8 > values[1]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda weights: weights._replace(first=weights.first[:, 1:].copy()), "do not fit"),
        (lambda weights: weights._replace(second=weights.second[:3]), "do not fit"),
        (lambda weights: weights._replace(phases=weights.phases * np.nan), "not finite"),
    ],
)
def test_a_damaged_evaluator_is_refused(tmp_path, damage, reason):
    path = tmp_path / "bad.safetensors"
    save_file(path, evaluator_contents(damage(load_evaluator("learned"))))
    with pytest.raises(ModelError, match=reason):
        make_agent(path)


def test_a_tile_model_is_refused(model):
    with pytest.raises(ModelError, match="not an evaluator"):
        make_agent(f"mcts:model={model}")
