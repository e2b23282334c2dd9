"""Helpers that several test files share."""

import subprocess
import sys

from hypothesis import strategies as st

from plyforge.tiles import Board, Game

PLYFORGE = [sys.executable, "-m", "plyforge"]
POSITION = "2 4 8 16/0 2 32 64/0 0 4 256/0 0 2 1024"


def run_python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def board_of(game, faces):
    width = game.columns
    return Board(game, [faces[start : start + width] for start in range(0, len(faces), width)])


def images(board):
    turned = [board.rotate(turns) for turns in range(4)]
    return turned + [image.reflect() for image in turned]


sides = st.integers(2, 5)
games = st.builds(
    Game, st.sampled_from(["2048", "2584"]), st.just((4, 4)) | st.tuples(sides, sides)
)


@st.composite
def boards(draw, games=games, top_rank=35):
    """Ranks from a narrow band, so that tiles often merge."""
    game = draw(games)
    low = draw(st.integers(1, top_rank - 3))
    ranks = st.just(0) | st.integers(low, low + 3) | st.integers(low, low + 1)
    chosen = draw(st.lists(ranks, min_size=game.cells, max_size=game.cells))
    return board_of(game, [game.rules.face(rank) for rank in chosen])
