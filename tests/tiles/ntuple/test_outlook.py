"""The factor for each collection of large tiles: what it learns, and where it goes."""

import itertools

import numpy as np
import pytest
from promises.keeping import FIXTURES

from plyforge import tiles
from plyforge.settings.td import Settings
from plyforge.tiles import Board, Game, load_model, train_td
from plyforge.tiles.ntuple.settings import table_layout

import own_code
from reference.ntuple import outlook_key

GAME = Game("2048")
ONE_GAME = {"games": 1, "seed": 1, "threads": 1}


def board(text):
    return Board.parse(GAME, f"{text}/2 0 0 0/0 0 0 0/0 0 0 0")


# They share their codes. The first is about to shrink to one tile, and the second to grow longer.
NEAR, FAR = board("512 256 128 0"), board("2048 1024 128 0")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("outlook") / "m.safetensors"
    return train_td(GAME, out=out, games=10_000, patterns="5x4patt", seed=1, threads=1).model


def outlooks(model):
    return [load_model(model).board_weights(each)[-1] for each in (NEAR, FAR)]


def test_it_tells_apart_chains_that_share_their_codes(trained):
    network = load_model(trained)
    assert np.array_equal(network.board_weights(NEAR)[:-1], network.board_weights(FAR)[:-1])
    near, far = network.outputs([NEAR, FAR])
    assert near > 1.05 * far


def test_it_sees_only_which_large_tiles_there_are(trained):
    network = load_model(trained)
    rows = ["512 256 128 0", "128 64 512 256", "512 128 128 128"]
    same, moved, unmerged = (network.board_weights(board(row))[-1] for row in rows)
    assert same == moved != unmerged


@pytest.mark.parametrize(("weight", "factor"), [(0, 1), (2500, 1.5), (-1e6, 0.1)])
def test_it_multiplies_the_other_weights(trained, weight, factor):
    network = load_model(trained)
    others = network.board_weights(NEAR)[:-1]
    network.set_board_weights(NEAR, [*others, weight])
    assert network.outputs([NEAR]) == pytest.approx([factor * others.sum()], rel=1e-5)
    share = next(iter(network.terms(NEAR).values())) / network.value(NEAR)
    assert share == pytest.approx(others[:8].sum() / others.sum(), rel=1e-4)


def test_compressing_keeps_it_more_exactly_than_the_patterns(trained):
    tiles.compress(trained, "small", max_size="64KiB", games=20, seed=1)
    before, after = (load_model(each).board_weights(FAR) for each in (trained, "small"))
    errors = np.abs(after - before)
    assert errors[-1] < errors[:-1].mean() / 2


def test_init_keeps_it_when_more_patterns_make_its_table_larger(trained):
    start = load_model(trained).layout
    more = train_td(GAME, init=trained, patterns=f"{start.pattern_set},01245", **ONE_GAME).model
    assert load_model(more).layout.outlook_bits > start.outlook_bits
    assert min(map(abs, outlooks(trained))) > 10
    assert outlooks(more) == pytest.approx(outlooks(trained), abs=1)


@pytest.mark.parametrize("part", [{"codes": "absolute"}, {"value": "score", "codes": "relative"}])
def test_only_survival_with_relative_codes_has_one(part):
    model = train_td(GAME, patterns="5x4patt", **part, **ONE_GAME).model
    assert len(load_model(model).board_weights(NEAR)) == 40


def test_init_keeps_it_behind_new_features(trained):
    more = train_td(GAME, init=trained, features=own_code.empties, **ONE_GAME).model
    assert len(load_model(more).board_weights(NEAR)) == 42
    assert outlooks(more) == pytest.approx(outlooks(trained), abs=1)


def test_init_gives_one_to_a_network_without_and_changes_no_value():
    start = load_model(FIXTURES / "format-2/ntuple-survival/run.safetensors")
    more = load_model(train_td(start.game, init=start, alpha=1e-9, **ONE_GAME).model)
    assert more.layout.reads == start.layout.reads + 1
    assert more.outputs([NEAR]) == pytest.approx(start.outputs([NEAR]), rel=1e-4)


@pytest.mark.parametrize(("patterns", "table_size"), [(64, 0), (1, 16 << 30)])
def test_it_gives_way_at_the_limits(patterns, table_size):
    def has_one(patterns, table_size):
        pairs = map("".join, itertools.combinations("0123456789abcdef", 2))
        cells = ",".join(itertools.islice(pairs, patterns))
        settings = Settings(cells, 16, table_size, codes="relative", value="survival")
        return table_layout(GAME, settings).has_outlook

    assert has_one(min(patterns, 63), table_size // 2)
    assert not has_one(patterns, table_size)


def test_no_two_usual_collections_share_a_hash():
    collections = [*itertools.product(range(3), repeat=9)]
    ranks = ([n + 1 for n, count in enumerate(each) for _ in range(count)] for each in collections)
    assert len({outlook_key(each, 1, 32) for each in ranks}) == len(collections)
