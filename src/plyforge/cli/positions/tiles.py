"""A tile game's position."""

from plyforge.cli.positions.text import position_text
from plyforge.tiles import Board, Game
from plyforge.tiles.formats.positions import LONGEST_POSITION


def read_board(game: str, position: str, size: str | None, spawn: str | None) -> Board:
    """Without `size`, the position's own rows and columns decide."""
    played = Game(game, size, spawn)
    board = Board.parse(played if size else game, position_text(position, LONGEST_POSITION))
    return Board(Game(game, board.game.size, spawn), board.rows)
