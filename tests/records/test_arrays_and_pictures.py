"""Records as arrays, and as pictures."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from plyforge import InputError, amazons, records, tiles
from plyforge.amazons import Position, kit

from support import POSITION


@pytest.fixture(scope="module")
def amazons_games():
    return amazons.match("greedy", "random", 2, size=5, adjudicate=False, seed=1).records


@pytest.mark.parametrize(("size", "images"), [("4x4", 8), ("2x3", 4), ("5x5", 8)])
def test_tile_rows_are_the_games_and_their_images(size, images):
    game = tiles.Game("2584", size)
    tiles.evaluate(game, "random", 2, until=21, seed=1, save="games.jsonl")
    games = [*records.read("games.jsonl")]
    data = records.to_arrays("games.jsonl", agent="greedy", symmetries=True)
    boards = [board.ranks for each in games for board in each.boards[:-1]]
    assert len(data) == images * len(boards)
    assert [tuple(board.ravel()) for board in data.boards[: len(boards)]] == boards
    assert data.results[[0, len(games[0].moves)]].tolist() == [each.score for each in games]
    assert data.games[: len(boards)].tolist() == [n for n in (0, 1) for _ in games[n].moves]
    assert (
        len({data.boards[n * len(boards) : (n + 1) * len(boards)].tobytes() for n in range(images)})
        == images
    )
    faces = np.array([0, *game.rules.faces])
    for at in range(len(data)):
        outcomes = tiles.Board(game, faces[data.boards[at]].tolist()).afterstates()
        assert np.flatnonzero(data.legal[at]).tolist() == [*outcomes]
        for move, (after, reward) in outcomes.items():
            assert tuple(data.afterstates[at, move].ravel()) == after.ranks
            assert data.rewards[at, move] == data.values[at, move] == reward
        if at + 1 < len(data) and data.games[at] == data.games[at + 1]:
            assert (data.afterstates[at, data.moves[at]] != data.boards[at + 1]).sum() == 1
    assert (np.isnan(data.values) == ~data.legal).all()


def test_a_game_from_a_set_up_board():
    tiles.evaluate("2048", "random", 1, start=POSITION, seed=1, save="game.jsonl")
    data = records.to_arrays(record := records.read_game("game.jsonl"))
    assert [tuple(board.ravel()) for board in data.boards] == [b.ranks for b in record.boards[:-1]]
    assert data.values is None


def test_amazons_rows_are_the_games_and_their_images(amazons_games):
    data, at = records.to_arrays(amazons_games, agent="greedy", symmetries=True), 0

    def numbers(squares):
        return sorted({5 * rank + file for file, rank in squares})

    for symmetry in range(8):
        for record in amazons_games:
            for played, before in zip(record.moves, record.positions, strict=False):
                position, move = before.transform(symmetry), played.transform(symmetry, 5)
                assert (data.boards[at] == kit.view(position).board()).all()
                assert [[number] for number in data.moves[at]] == [numbers([s]) for s in move]
                assert [np.flatnonzero(mask).tolist() for mask in data.legal[at]] == [
                    numbers(each.amazon for each in position.legal_moves()),
                    numbers(position.landings(move.amazon)),
                    numbers(position.arrow_targets(*move[:2])),
                ]
                assert data.results[at] == (record.winner == position.turn)
                at += 1
    assert at == len(data)
    moves, chances = amazons.advise_batch(data.boards[:9], "greedy")
    np.testing.assert_allclose(chances, data.values[:9], atol=1e-6)
    assert chances[1] == pytest.approx(
        amazons.advise(amazons_games[0].positions[1], "greedy").moves[0].value
    )
    assert data.legal[range(9), 0, moves[:, 0]].all()
    unfinished = amazons.Record(Position.start(5), amazons_games[0].moves[:3])
    assert np.isnan(records.to_arrays(unfinished).results).all()


def test_what_cannot_be_arrays_is_refused(amazons_games):
    first = amazons_games[0]
    for source, options, message in [
        ([], {}, "at least one"),
        ([first, amazons.Record(Position.start(6))], {}, "mix the sizes 5 and 6"),
        ([dataclasses.replace(first, moves=first.moves[1:])], {}, "illegal move"),
        ([first], {"agent": "random"}, "no values"),
        ([POSITION], {}, "not a game's record"),
    ]:
        with pytest.raises(InputError, match=message):
            records.to_arrays(source, **options)
    with pytest.raises(InputError, match="more than 4 amazons"):
        amazons.advise_batch(np.ones((1, 5, 5)), "greedy")


def test_a_game_becomes_an_animation_and_a_position_a_picture(cli, amazons_games):
    tiles.evaluate("2048", "random", 2, seed=1, until=16, save="games.jsonl")
    amazons.write_sgf(amazons_games, "games.sgf")
    for name in ("games.jsonl", "games.sgf"):
        record = records.read_game(name, 2)
        assert cli("convert", name, "game.gif", "--index=2", "--force").status == 0
        with Image.open("game.gif") as animation:
            assert animation.n_frames == len(record.moves) + 1
    for text, position in [
        (POSITION, tiles.Board.parse("2048", POSITION)),
        (Position.start(6).fen, Position.start(6)),
    ]:
        assert cli("convert", text, "board.png", "--force").status == 0
        assert Path("board.png").read_bytes() == position._repr_png_()
    assert "exists" in cli("convert", POSITION, "board.png").err
    assert "fewer than 3" in cli("convert", "games.sgf", "other.gif", "--index=3").err
    assert not Path("other.gif").exists()
