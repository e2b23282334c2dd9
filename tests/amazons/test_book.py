import pytest

from plyforge import ModelError, amazons
from plyforge.amazons import Position
from plyforge.amazons.book import canonical, load_book

from reference.amazons import random_position

QUICK = {"size": 6, "nodes": 2000, "seed": 1}
START = Position.start(6)


@pytest.fixture
def book():
    return amazons.train_book(out="book", games=24, **QUICK).model


@pytest.mark.parametrize("seed", range(4))
def test_all_images_of_a_position_have_one_key(seed):
    position = random_position(seed, 6, 0.3)
    key, symmetry = canonical(position)
    assert {canonical(position.transform(each))[0] for each in range(8)} == {key}
    assert canonical(position.transform(symmetry)) == (key, 0)


def test_it_answers_for_every_image_and_only_within_it(book):
    loaded = load_book(str(book), 6)
    second = START.play(loaded.advice(START).best)
    expected = canonical(second.play(loaded.advice(second).best))[0]
    for image in map(second.transform, range(8)):
        assert canonical(image.play(loaded.advice(image).best))[0] == expected
    assert loaded.advice(START).moves[0].value == pytest.approx(
        1 - loaded.advice(second).moves[0].value
    )
    assert loaded.advice(random_position(1, 6, 0.3)) is None


def test_mirrored_moves_are_one(book):
    key, symmetry = canonical(START)
    moves = load_book(str(book), 6).entries[key].moves
    assert len({canonical(START.transform(symmetry).play(m))[0] for m in moves}) == len(moves) > 3


@pytest.mark.parametrize("agent", ["best:nodes=1,", "mcts:nodes=1,", "zero:sims=1,"])
def test_an_agent_plays_from_it_without_a_search(book, agent):
    advice = amazons.make_agent(f"{agent}book={book}", 6).think(START)
    assert (advice.best, advice.nodes) == (load_book(str(book), 6).advice(START).best, 0)
    assert amazons.make_agent(f"{agent}book=off", 6).think(START).nodes


@pytest.mark.parametrize("size", [8, 10])
def test_best_has_a_book(size):
    assert amazons.make_agent("best", size).think(Position.start(size)).nodes == 0


def test_a_book_for_another_board_is_refused_naming_both(book):
    with pytest.raises(ModelError, match="book for 6x6, and the board is 8x8"):
        amazons.make_agent(f"best:book={book}", 8)


def test_it_grows_the_same_however_it_is_run(book, cli):
    amazons.train_book(out="parts", games=8, threads=1, **QUICK)
    assert cli("train", "book", "amazons", "--out=parts", "--resume", "--games=8").status == 0
    amazons.train_book(out="grown", init="parts", games=8, **QUICK)
    assert load_book("grown", 6) == load_book(str(book), 6)
    parts, grown = (cli("info", name, "--json").json for name in ("parts", "grown"))
    assert grown["book"] == {"positions": 24}
    assert grown["command"].startswith(f"{parts['command']}; then plyforge train book")
