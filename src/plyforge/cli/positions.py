"""A POSITION on the command line: text, a file's path, or `-` for standard input."""

import os
import re
import sys

from plyforge.core.errors import InputError
from plyforge.core.textio import read_text
from plyforge.tiles import Board, Game
from plyforge.tiles.formats.positions import LONGEST_POSITION


def read_position(game: str, position: str, size: str | None, spawn: str | None) -> Board:
    """Without `size`, the position's own rows and columns decide."""
    played = Game(game, size, spawn)
    board = Board.parse(played if size else game, _text(position))
    return Board(Game(game, board.game.size, spawn), board.rows)


def _text(position: str) -> str:
    if position == "-":
        return read_text(sys.stdin.buffer, "Standard input", LONGEST_POSITION)
    if not os.path.exists(position) and not re.search(r"\w\.[a-zA-Z]{2,4}$", position):
        return position
    try:
        with open(position, "rb") as file:
            return read_text(file, position, LONGEST_POSITION)
    except OSError as error:
        raise InputError(f"Cannot read {position}: {error.strerror}. Check the path.") from None
