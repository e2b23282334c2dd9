import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from plyforge.tiles import Game, Move, evaluate
from plyforge.tiles.board import from_bytes, to_bytes
from plyforge.tiles.mechanics import open_stream, slide_each, spawn_on_board
from plyforge.tiles.tables import blank_boards, general_mechanics, mechanics

from reference import tiles as reference
from support import board_of, boards

pytestmark = pytest.mark.kernels

# Drawing a board costs far more than sliding it, so each one goes down both paths.
PATHS = (mechanics, general_mechanics)


def slides(board, tables=mechanics):
    afters, rewards = blank_boards(4), np.zeros(4, np.int64)
    slide_each(tables(board.game), to_bytes(board)[None], afters[None], rewards[None])
    return {
        move: (from_bytes(board.game, afters[move]).faces, rewards[move])
        for move in range(4)
        if rewards[move] >= 0
    }


@pytest.mark.usefixtures("_either_path")
@pytest.mark.parametrize(
    ("name", "row", "move", "expected", "reward"),
    [
        ("2048", [2, 2, 4, 0], "left", (4, 4, 0, 0), 4),
        ("2048", [2, 2, 2, 2], "left", (4, 4, 0, 0), 8),
        ("2048", [2, 2, 2, 0], "right", (0, 0, 2, 4), 4),
        ("2048", [32768, 32768, 0, 0], "left", (65536, 0, 0, 0), 65536),
        ("2048", [65536, 65536, 0, 0], "left", (131072, 0, 0, 0), 131072),
        ("2048", [2**30] * 4, "left", (2**31, 2**31, 0, 0), 2**32),
        ("2584", [1, 1, 2, 0], "left", (2, 2, 0, 0), 2),
        ("2584", [1, 2, 3, 0], "left", (3, 3, 0, 0), 3),
        ("2584", [1, 2, 3, 0], "right", (0, 0, 1, 5), 5),
        ("2584", [987, 1597, 0, 0], "left", (2584, 0, 0, 0), 2584),
        ("2584", [1346269, 2178309, 0, 0], "left", (3524578, 0, 0, 0), 3524578),
        ("2584", [0, 3524578, 1, 1], "left", (3524578, 2, 0, 0), 2),
    ],
)
def test_known_slides(name, row, move, expected, reward):
    board = board_of(Game(name), row + [0] * 12)
    assert slides(board)[Move.parse(move)] == (expected + (0,) * 12, reward)


@settings(max_examples=500)
@given(boards())
def test_slides_agree_with_the_twin(board):
    expected = reference.afterstates(board.game, board.faces)
    for tables in PATHS:
        assert slides(board, tables) == expected


@settings(max_examples=300)
@given(boards().filter(lambda board: 0 in board.ranks), st.integers(0, 2**63 - 1))
def test_spawns_agree_with_the_twin(board, seed):
    expected = reference.spawn(board.game, board.faces, reference.Stream(seed, 7))
    for tables in PATHS:
        cells, stream = to_bytes(board), np.zeros(1, np.uint64)
        open_stream(stream, seed, 7)
        spawn_on_board(tables(board.game), cells, stream)
        assert from_bytes(board.game, cells).faces == expected


@numba.njit
def count_spawns(game, board, stream, counts):
    for _ in range(1_000_000):
        cells = board.copy()
        spawn_on_board(game, cells, stream)
        cell = np.argmax(cells != board)
        counts[cell, cells[cell]] += 1


@pytest.mark.usefixtures("_either_path")
@pytest.mark.parametrize("odds", [{1: 0.9, 2: 0.1}, {1: 0.5, 3: 0.3, 5: 0.2}])
def test_a_million_spawns_are_uniform_and_keep_their_odds(odds):
    game = Game("2584", spawn=odds)
    board = board_of(game, [0, 8, 0, 0, 0, 0, 8, 0, 8, 0, 0, 0, 0, 0, 8, 0])
    counts = np.zeros((16, 6), np.int64)
    count_spawns(mechanics(game), to_bytes(board), np.ones(1, np.uint64), counts)
    observed = counts[board.empty_cells()][:, [game.rules.rank(face) for face in odds]]
    expected = np.tile(list(odds.values()), (12, 1)) * 1_000_000 / 12
    assert chisquare(observed.ravel(), expected.ravel()).pvalue > 0.001


@pytest.mark.usefixtures("_either_path")
@pytest.mark.parametrize(
    "game", [Game("2048"), Game("2584", spawn="1:0.75,3:0.25"), Game("2048", "2x5")], ids=str
)
def test_whole_games_agree_with_the_twin(game):
    expected = [reference.play(game, 5, number) for number in range(12)]
    assert evaluate(game, "greedy", 12, seed=5, threads=2).scores.tolist() == expected
