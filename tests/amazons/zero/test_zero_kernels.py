import numpy as np
import pytest

from plyforge.amazons import Position
from plyforge.amazons.mechanics import coded_move, square_code
from plyforge.amazons.zero.examples import EXAMPLE, as_arrays
from plyforge.amazons.zero.planes import planes_of
from plyforge.amazons.zero.root import search_params
from plyforge.amazons.zero.search import TreeBatch
from plyforge.amazons.zero.selfplay import _final_margins, search_policy

from reference import zero as twin
from reference.amazons import random_position

pytestmark = pytest.mark.kernels


def outputs(model, position):
    size = position.size
    rows, values = np.zeros((1, size * size, 48), "f4"), np.zeros((1, 2), "f4")
    model.inference()(planes_of(position.to_state(), size), rows, values)
    return rows.reshape(size, size, -1), *values[0].tolist()


def search(model, position, params, count, trees=1):
    states, streams = position.to_state().repeat(trees), np.arange(trees, dtype=np.uint64) * 977
    tree_batch = TreeBatch(position.size, trees, params.simulations)
    return tree_batch.search(model.inference(), states, streams, params, count), tree_batch


@pytest.mark.parametrize("seed", range(25))
def test_planes_match_their_twin(seed):
    position = random_position(seed)
    expected = twin.planes(position)
    found = planes_of(position.to_state(), position.size).reshape(expected.shape)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(("size", "blocks", "channels"), [(4, 1, 16), (7, 2, 48), (10, 3, 32)])
def test_the_compiled_network_matches_its_twin(size, blocks, channels):
    model = twin.random_model(size, blocks, channels)
    for seed in range(3):
        position = random_position(seed, size)
        drawn = twin.planes(position)
        (rows, *values), (expected, *wanted) = outputs(model, position), twin.forward(model, drawn)
        np.testing.assert_allclose(rows, expected * drawn[..., :1], atol=1e-3)
        np.testing.assert_allclose(values, wanted, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_largest_sum_of_a_layer_does_not_overflow(scale):
    model = twin.random_model(5, 1, 64)
    for name, tensor in model.tensors.items():
        tensor[:] = 0 if "bias" in name else scale if "stem" in name else 0.01
    drawn, rows = np.ones((5, 5, 32), "f4"), np.zeros((1, 25, 48), "f4")
    model.inference()(drawn.reshape(1, 25, 32), rows, np.zeros((1, 2), "f4"))
    np.testing.assert_allclose(rows.reshape(5, 5, 48), twin.forward(model, drawn)[0], rtol=2e-3)


def test_the_cache_spares_evaluations_and_changes_no_result():
    position, params = Position.start(5), search_params("puct", 200, False)
    evaluate, other = twin.random_model(5).inference(), twin.random_model(5, seed=1).inference()
    stream, kept = np.zeros(1, np.uint64), TreeBatch(5, 1, 400)
    for network, is_known in ((evaluate, False), (evaluate, True), (other, False)):
        before, fresh = kept.evaluations, TreeBatch(5, 1, 200)
        found, expected = (
            each.search(network, position.to_state(), stream, params, 9).tolist()
            for each in (kept, fresh)
        )
        assert str(found) == str(expected)
        assert (kept.evaluations - before < fresh.evaluations / 4) == is_known


@pytest.mark.parametrize("seed", range(4))
def test_puct_matches_its_twin_which_changes_sign_after_arrows_only(seed):
    position, model = random_position(seed, 5, filled=0.2 * seed), twin.random_model(5, seed=seed)
    # An amazon keeps its slot as it moves, which a Position does not: so slots must not matter.
    model.tensors["trunk.stem.weight"][:, 4:12] = 0
    params = search_params("puct", 60, False)
    visits, results = twin.puct(position, lambda here, _: outputs(model, here), 60, params.c_puct)
    (ranked,), _ = search(model, position, params, 60)
    tried = {coded_move(*entry["move"]): entry for entry in ranked if entry["visits"]}
    assert sum(entry["visits"] for entry in tried.values()) == 59
    for move, entry in tried.items():
        assert entry["visits"] == visits[move]
        assert entry["result"] == pytest.approx(results[move] / visits[move], abs=1e-4)


def joint_priors(model, position):
    rows = outputs(model, position)[0]
    return {
        move: np.prod([twin.priors(position, rows, move[:part])[move[part]] for part in range(3)])
        for move in position.legal_moves()
    }


def test_gumbel_search_halves_the_likeliest_moves():
    position, model = Position.start(5), twin.random_model(5)
    (ranked,), tree_batch = search(model, position, search_params("gumbel", 31, False), 20)
    assert ranked["visits"][:15].sum() == 30 == tree_batch.evaluations - 1
    assert sorted(ranked["visits"])[5:] == [1] * 8 + [2] * 4 + [3, 5, 6]
    assert ranked["visits"][0] >= 5
    priors = joint_priors(model, position)
    likeliest = sorted(priors, key=priors.get)[-15:]
    assert {coded_move(*move) for move in ranked["move"][:15]} == set(likeliest)


def test_gumbel_noise_draws_moves_by_their_priors():
    position, model = Position.parse("xxxx/xq1x/x2x/Q1xx w"), twin.random_model(4)
    ranked, _ = search(model, position, search_params("gumbel", 2, True), 1, trees=3000)
    drawn = [coded_move(*move) for move in ranked["move"][:, 0]]
    for move, prior in joint_priors(model, position).items():
        assert drawn.count(move) / 3000 == pytest.approx(prior, abs=0.025)
    assert (search_policy(ranked) == 1).all()


def test_root_noise_keeps_priors_summing_to_one_and_varies_the_search():
    ranked, tree_batch = search(
        twin.random_model(5), Position.start(5), search_params("puct", 8, True), 1, 16
    )
    amazons = tree_batch._forest.nodes["prior"][:, 1:5]
    np.testing.assert_allclose(amazons.sum(axis=1), 1, rtol=1e-5)
    assert len(set(amazons[:, 0])) == 16
    assert len({bytes(move) for move in ranked["move"][:, 0]}) > 1


@pytest.mark.parametrize("symmetry", range(8))
def test_an_example_turns_as_its_position_does(symmetry):
    position = random_position(3, 6, filled=0.3)
    moves = position.legal_moves()[::5][:8]
    stored = np.zeros(1, EXAMPLE)
    stored["state"] = position.to_state()
    stored["moves"] = [[square_code(square) for square in move] for move in moves]
    stored["owners"][0, :36] = [(f, r) in position.arrows for r in range(6) for f in range(6)]
    example, image = as_arrays(stored, 6, np.array([symmetry])), position.transform(symmetry)

    def cells(squares):
        return [6 * rank + file for file, rank in squares]

    drawn = twin.planes(image).transpose(2, 0, 1)
    np.testing.assert_allclose(example.planes[0, 12:], drawn[12:], atol=1e-6)
    assert np.flatnonzero(example.owners).tolist() == sorted(cells(image.arrows))
    for place, move in enumerate(move.transform(symmetry, 6) for move in moves):
        assert example.moves[0, place].tolist() == cells(move)
        landings, arrows = image.landings(move.amazon), image.arrow_targets(*move[:2])
        assert np.flatnonzero(example.legal_landings[0, place]).tolist() == sorted(cells(landings))
        assert np.flatnonzero(example.legal_arrows[0, place]).tolist() == sorted(cells(arrows))


def test_a_finished_game_counts_only_the_squares_that_can_be_filled():
    position = Position.parse("xxx1q/xxxxx/xxxxx/xQxxx/1x1xx w")  # White fills a1 or c1, not both
    assert _final_margins(position.to_state(), 5).tolist() == [0]
