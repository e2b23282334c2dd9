"""The factor for each sum of the tiles: what it learns, what it leaves alone, and where it goes."""

from pathlib import Path

import numpy as np
import pytest

from plyforge import ModelError, tiles
from plyforge.core.modelfile import Contents, read_file, save_file
from plyforge.tiles import Board, Game, advise, evaluate, load_model, train_td

from support import POSITION

GAME = Game("2048")
SMALL = {"patterns": "5x4patt", "seed": 1, "threads": 1}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("outlook") / "m.safetensors"
    return train_td(GAME, out=out, games=10_000, **SMALL).model


def with_outlook(model, outlook):
    contents = read_file(model)
    save_file(
        Path("changed"), Contents(contents.metadata, {**contents.tensors, "outlook": outlook})
    )
    return load_model("changed")


def test_it_tells_apart_chains_that_share_their_codes(trained):
    """The first chain is about to shrink to one tile, and the second to grow far longer."""
    network = load_model(trained)
    rows = ["512 256 128 0", "2048 1024 128 0"]
    boards = [Board.parse(GAME, f"{row}/2 0 0 0/0 0 0 0/0 0 0 0") for row in rows]
    assert len(set(network.outputs(boards))) == 1
    near, far = (network.outlook[sum(board.faces) // 32] for board in boards)
    assert near > 1.05 * far


@pytest.mark.parametrize("depth", [1, 2])
def test_it_changes_advice_in_points_but_no_move(trained, depth):
    changed = with_outlook(trained, load_model(trained).outlook / 2)
    agents = [tiles.Expectimax(GAME, depth=depth, model=each) for each in (trained, changed)]
    first, second = (evaluate(GAME, agent, 5, seed=1).scores.tolist() for agent in agents)
    assert first == second
    whole, half = (advise(Board.parse(GAME, POSITION), agent).moves[0].value for agent in agents)
    assert half == pytest.approx(whole / 2, rel=0.01)


def test_compressing_and_init_keep_it_and_a_copy_has_its_own(trained):
    network = load_model(trained)
    tiles.compress(trained, "small", max_size="1MB", games=20, seed=1)
    assert np.array_equal(load_model("small").outlook, network.outlook)
    more = load_model(train_td(GAME, init="small", games=1, seed=1, threads=1).model)
    assert np.abs(network.outlook - 1).max() > 0.1
    assert more.outlook == pytest.approx(network.outlook, abs=0.03)
    assert not np.shares_memory(network.copy().outlook, network.outlook)


@pytest.mark.parametrize("stored", [[1, 0], [np.nan], [np.inf], [[1, 1], [1, 1]], [1] * 40_000])
def test_an_impossible_one_is_refused(trained, stored):
    with pytest.raises(ModelError, match="damaged"):
        with_outlook(trained, np.array(stored, np.float32))
