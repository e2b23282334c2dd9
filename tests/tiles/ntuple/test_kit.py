"""The kit for users' own learners, a network's weights as arrays, and users' own features."""

import itertools

import numpy as np
import pytest
from hypothesis import given

import plyforge
from plyforge import AgentError, InputError, ModelError, records, tiles
from plyforge.core import known
from plyforge.tiles import Board, Game, Move, kit

import own_code
from support import POSITION, boards, images

BOARD = Board.parse("2048", POSITION)
SMALL = {"games": 300, "patterns": "0123,4567,0145,1256", "method": "td", "seed": 1, "threads": 1}


@given(boards())
def test_slides_are_those_of_a_board(board):
    game, packed, outcomes = kit.rules(board.game), kit.pack(board), board.afterstates()
    for move in Move:
        after, reward = kit.slide(game, packed, int(move))
        assert (kit.unpack(board.game, after), reward) == outcomes.get(move, (board, kit.ILLEGAL))
    assert tuple(kit.rank(game, packed, cell) for cell in range(board.game.cells)) == board.ranks
    for cell in board.empty_cells():
        placed = kit.unpack(board.game, kit.place(game, packed, cell, 2))
        assert placed == board.place(cell, board.game.rules.face(2))


def test_spawns_are_those_of_a_test_with_the_same_seed():
    tiles.evaluate("2584", "greedy", 1, seed=7, save="game.jsonl")
    record, game, stream = records.read_game("game.jsonl"), kit.rules("2584"), kit.stream(7)
    board = kit.start(game, stream)
    for move, expected in zip(record.moves, record.boards, strict=False):
        assert kit.unpack("2584", board) == expected
        board = kit.spawn(game, kit.slide(game, board, int(move))[0], stream)
    draws = [kit.random(stream) for _ in range(1000)]
    assert 0 <= min(draws) < 0.01 < 0.99 < max(draws) < 1


def test_a_wrong_argument_raises_and_touches_no_memory():
    game, board = kit.rules("2048"), kit.pack(BOARD)
    full = kit.pack(Board("2048", [[2, 4, 2, 4], [4, 2, 4, 2]] * 2))
    for call, message in [
        (lambda: kit.slide(game, board, 4), "from 0 to 3"),
        (lambda: kit.rank(game, board, 16), "outside the board"),
        (lambda: kit.place(game, board, -1, 1), "a cell or a rank"),
        (lambda: kit.place(game, board, 0, 36), "a cell or a rank"),
        (lambda: kit.spawn(game, full, kit.stream()), "an empty cell"),
        (lambda: kit.weights("best"), "Give a network"),
        (lambda: kit.new_network("2048", "01234567", ranks=36), "past the limit"),
        (lambda: kit.feature(own_code.corner), "number of weights"),
    ]:
        with pytest.raises((ValueError, IndexError), match=message):
            call()


@pytest.mark.parametrize("symmetric", [True, False])
def test_an_update_moves_the_value_of_the_network_itself(symmetric):
    network = kit.new_network("2048", "0123 0145", symmetric=symmetric)
    weights, search = kit.weights(network), tiles.Expectimax("2048", depth=2, model=network)
    before = search.move_values(BOARD)
    for after, _ in BOARD.slide("left")[0].place(3 + 4, 2).afterstates().values():
        kit.update(weights, kit.pack(after), 1e4)
    assert search.move_values(BOARD)[Move.LEFT] > before[Move.LEFT] + 1000  # nothing stale
    board = Board("2048", np.reshape([0, *2 ** np.arange(1, 16)], (4, 4)).tolist())
    value = kit.value(weights, kit.pack(board))
    kit.update(weights, kit.pack(board), 64.0)
    assert kit.value(weights, kit.pack(board)) == pytest.approx(value + 64)
    tiles.save_model(network, "mine")
    values = tiles.load_model("mine").values(images(board))
    assert values[0] == pytest.approx(value + 64)
    assert (np.ptp(values) < 0.01) == symmetric


def test_weights_by_pattern_and_by_board_are_the_same_weights(model):
    network, random = tiles.load_model(model), np.random.default_rng(1)
    stored = network.value(BOARD)
    tables = [random.normal(size=(16,) * 4).astype("f4") for _ in network.patterns]
    for number, table in enumerate(tables):
        network.set_pattern_weights(number, table)
        np.testing.assert_array_equal(network.pattern_weights(number), table)
    read = [
        table[tuple(image.ranks[cell] for cell in cells)]
        for (table, cells), image in itertools.product(
            zip(tables, network.patterns, strict=True), images(BOARD)
        )
    ]
    assert sorted(network.board_weights(BOARD)) == sorted(read)
    assert network.value(BOARD) == pytest.approx(sum(read), abs=1e-4)
    network.set_board_weights(BOARD, 2)
    assert network.values(np.reshape(BOARD.ranks, (1, 4, 4))) == [80]
    assert tiles.load_model(model).value(BOARD) == stored
    for weights, message in (([1, 2], r"shape \(40,\)"), (np.nan, "not finite")):
        with pytest.raises(InputError, match=message):
            network.set_board_weights(BOARD, weights)


def test_the_bundled_network_changes_only_as_a_copy():
    shared = tiles.champion("2584")
    board = Board.parse("2584", "1 2 0 0/3 8 0 0/21 0 0 0/55 1 0 0")
    value = shared.value(board)
    with pytest.raises(ModelError, match="copy"):
        kit.weights(shared)
    with pytest.raises(ModelError, match="hashed"):
        shared.pattern_weights(0)
    (own := shared.copy()).set_board_weights(board, 0)
    assert own.value(board) < value == shared.value(board)


def test_a_feature_learns_and_is_given_again_by_the_user(cli, monkeypatch):
    result = tiles.train_td("2048", out="m", features=own_code.empties, **SMALL)
    network = tiles.load_model(result.model)
    table = network.pattern_weights(4)
    assert table[1:14].all()
    assert not table[16:].any()
    assert network.board_weights(BOARD)[-1] == table[5]
    assert network.terms(BOARD)["own_code:empties"] == pytest.approx(table[5])
    scores = tiles.evaluate("2048", network, 20, seed=1).scores
    assert scores.mean() > 4000
    with pytest.raises(ModelError, match="features of your own"):
        tiles.save_model(network, "m.w")

    monkeypatch.setattr(known, "_GIVEN", [])
    assert "--functions 'own_code:empties'" in cli("eval", "2048", "m").err
    assert "--functions" in cli("train", "td", "2048", "--out=m", "--resume", "--games=1").err
    assert cli("info", "m", "--json").json["functions"] == "own_code:empties"

    def empties(ranks):
        return (ranks == 1).sum()

    plyforge.use_functions(empties)
    with pytest.raises(ModelError, match="gives other results"):
        tiles.load_model("m")
    given = cli(
        "eval", 2048, "m", "--games=20", "--seed=1", "--json", "--functions=own_code:empties"
    )
    assert given.json["mean_score"] == scores.mean()
    assert tiles.train_td("2048", out="m", resume=True, games=10, threads=1).games == 310


def test_a_run_does_not_go_on_with_an_earlier_version_of_its_feature():
    def version(row, size=2):
        def ordered(ranks):
            return ranks[row, 0] > ranks[row, 1] > ranks[row, 2] > ranks[row, 3] > 6

        return kit.feature(size)(ordered)

    options = SMALL | {"games": 1, "out": "m"}
    tiles.train_td("2048", features=version(0), **options)
    for changed in (version(3), version(0, size=3)):
        with pytest.raises(ModelError, match="not as it was"):
            tiles.train_td("2048", features=changed, resume=True, **options)


def test_a_loop_that_does_not_compile_or_diverges_gets_a_short_message():
    @kit.compiled
    def mistaken(game, board):
        return kit.value(game, board)

    with pytest.raises(AgentError, match=r"mistaken: a function of the kit .*\(test_kit.py, line"):
        mistaken(kit.rules("2048"), kit.pack(BOARD))
    network = kit.new_network("2048", "0123 0145")
    kit.update(kit.weights(network), kit.pack(BOARD), np.nan)
    with pytest.raises(ModelError, match="not numbers"):
        tiles.save_model(network, "diverged")


def test_a_trained_network_can_gain_a_feature():
    plain = tiles.load_model(tiles.train_td("2048", table_size="64KiB", **SMALL).model)
    options = SMALL | {"games": 1, "alpha": 1e-9, "features": "own_code:empties"}
    extended = tiles.load_model(tiles.train_td("2048", init=plain, **options).model)
    assert extended.value(BOARD) == pytest.approx(plain.value(BOARD))
    assert len(extended.board_weights(BOARD)) == 33


def test_a_trained_network_can_gain_patterns():
    first = tiles.load_model(tiles.train_td("2048", features="own_code:empties", **SMALL).model)
    patterns = f"{SMALL['patterns']},01+room,569"
    options = SMALL | {"games": 1, "alpha": 1e-9, "patterns": patterns}
    grown = tiles.load_model(tiles.train_td("2048", init=first, **options).model)
    kept = first.terms(BOARD) | {"pattern 01+room": 0, "pattern 569": 0}
    assert grown.terms(BOARD) == pytest.approx(kept, abs=1e-3)
    hashed = tiles.train_td("2048", table_size="64KiB", **SMALL).model
    for init, wanted in ((hashed, patterns), (first, f"569,{SMALL['patterns']}")):
        with pytest.raises(InputError, match="exact tables may gain patterns, after its own"):
            tiles.train_td("2048", init=init, patterns=wanted, games=1)


def test_a_bad_feature_is_named():
    with pytest.raises(AgentError, match=r"On the board .* top_rank returned 4\. .* from 0 to 3"):
        tiles.train_td("2048", features=[own_code.top_rank], **SMALL)
    with pytest.raises(InputError, match="own_code:corner does not say how many"):
        tiles.train_td(Game("2048"), features=[own_code.corner], **SMALL)
    with pytest.raises(InputError, match="own_code:empties twice"):
        tiles.train_td("2048", features=[own_code.empties] * 2, **SMALL)
