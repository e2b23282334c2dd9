import hashlib
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyforge import InputError, ModelError
from plyforge.tiles import Board, Game, kit, load_model, save_model, train_td
from plyforge.tiles.ntuple import lead
from plyforge.tiles.ntuple.layout import Layout
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.patterns import parse_patterns
from plyforge.tiles.training import td_trainer

from reference import ntuple as twin
from reference import tiles as reference
from support import POSITION, board_of, boards

GAME = Game("2048")
NOISE = np.random.default_rng(1).normal(size=(1, 1 << 20)).astype(np.float32)


def counts(board):
    game, faces = board.game, [*map(board.game.rules.face, board.ranks)]
    grid = np.reshape(faces, (game.rows, game.columns)).tolist()
    pairs = [
        pair for line in (*grid, *zip(*grid, strict=True)) for pair in itertools.pairwise(line)
    ]
    room = faces.count(0) + sum(all(pair) and reference.merges(game.name, *pair) for pair in pairs)
    large = sum(face >= {"2048": 128, "2584": 21}[game.name] for face in faces)
    return {"room": min(room, 15), "large": min(large, 15)}


@pytest.mark.kernels
@given(boards(top_rank=11), st.booleans())
def test_a_context_moves_a_pattern_by_its_count_times_its_stride(board, hashed):
    game = board.game
    cells, contexts = parse_patterns("01,02+room,13+large,23+room+large,03+room", game)
    layout = Layout(game.rows, game.columns, cells, 12, 20 * hashed, contexts=contexts)
    expected = []
    for number, pattern in enumerate(cells):
        strides, terms = layout.placements[number].context_strides, layout.pattern_terms(number)
        offset = sum(stride * counts(board)[name] for name, stride in strides.items())
        for image in twin.images(game):
            index = sum(int(terms[at, board.ranks[image[cell]]]) for at, cell in enumerate(pattern))
            expected.append(NOISE[0, (index + offset) % layout.size])
    network = Network(game, layout, NOISE[:, : layout.size])
    assert sorted(network.board_weights(board)) == sorted(expected)


def test_an_exact_table_has_an_axis_for_each_context():
    network = kit.new_network(GAME, "01+large+room,45+room", ranks=8, symmetric=False)
    tables = [np.arange(8 * 8 * 16 * 16).reshape(8, 8, 16, 16), -np.arange(1024).reshape(8, 8, 16)]
    for number, table in enumerate(tables):
        network.set_pattern_weights(number, table)
    for number, table in enumerate(tables):
        np.testing.assert_array_equal(network.pattern_weights(number), table)
    board = board_of(GAME, [4, 2, 8, 8, 16, 32, 0, 8, 128, 256, 128, 64, 2, 4, 2, 4])
    assert network.terms(board) == {
        "pattern 01+room+large": tables[0][2, 1, 3, 3],
        "pattern 45+room": tables[1][4, 5, 3],
    }


def test_context_strides_never_change():
    cells, contexts = parse_patterns("012+room,45,0124+room+large,1+large", GAME)
    layouts = [Layout(4, 4, cells, 24, bits, contexts=contexts) for bits in (0, 24)]
    tables = b"".join(each.context_strides().tobytes() + each.terms().tobytes() for each in layouts)
    assert hashlib.sha256(tables).hexdigest()[:16] == "f5d9448a883cd3e6"


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("0123, 0145 + Large + room", "0123,0145+room+large"),
        ("2x4patt+room;01", "0123+room,4567+room,01"),
    ],
)
def test_contexts_follow_a_pattern_or_a_set(typed, read):
    assert str(parse_patterns(typed, GAME)) == read


@pytest.mark.parametrize("typed", ["0123+", "+room", "0123+rooms", "0123+4567", "0123,+room"])
def test_an_unknown_context_is_refused(typed):
    with pytest.raises(InputError, match=r"may be followed by \+room, \+large or both"):
        parse_patterns(typed, GAME)


def test_the_leading_patterns_learn_alone_at_first(monkeypatch):
    def trained(out, **options):
        result = train_td(GAME, out=out, games=300, seed=1, threads=1, **options)
        return [load_model(result.model).pattern_weights(number).any() for number in range(3)]

    assert trained("whole", patterns="012,01+room,456") == [True, True, True]
    monkeypatch.setattr(lead, "_BUDGET_SHARE", 2.0)
    assert trained("early", patterns="012,01+room,456") == [True, False, False]
    assert trained("later", init="early") == [True, True, True]
    assert trained("unled", patterns="01+room,012,456") == [True, True, True]
    resumed = train_td(GAME, out="early", resume=True, games=10, threads=1)
    assert load_model(resumed.model).pattern_weights(1).any()
    monkeypatch.setattr(lead, "_MOVES", 10_000)
    assert trained("brief", patterns="012,01+room,456") == [True, True, True]


def test_a_seed_repeats_wherever_the_clock_cuts_the_work(monkeypatch):
    def weights(out, seconds):
        monkeypatch.setattr(td_trainer, "CHUNK_SECONDS", seconds)
        result = train_td(GAME, out=out, games=1500, patterns="012,01+room", seed=1, threads=1)
        return load_model(result.model).weights

    assert np.array_equal(weights("short", 0.001), weights("long", 0.1))


def test_contexts_are_saved_but_not_for_tdl2048():
    result = train_td(GAME, games=100, patterns="012,01+room", value="score", threads=1)
    network = load_model(result.model)
    assert network.metadata["layout"] == "split4+contexts"
    save_model(network, "copy")
    board = Board.parse(GAME, POSITION)
    assert load_model("copy").terms(board).keys() == {"pattern 012", "pattern 01+room"}
    with pytest.raises(ModelError, match="has patterns with contexts"):
        save_model(network, "net.w")
