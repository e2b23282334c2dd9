"""A tile game's position."""

from plyforge.cli.positions.text import position_data
from plyforge.core.textio import decoded
from plyforge.tiles import Board, Game
from plyforge.tiles.formats.positions import LONGEST_POSITION


def read_board(
    game: str, position: str, size: str | None, spawn: str | None, ranks: bool, encoding: str | None
) -> Board:
    """Without `size`, the position's own rows and columns decide."""
    played, text = Game(game, size, spawn), position_text(position, encoding)
    board = Board.parse(played if size else game, text, ranks=ranks)
    return Board(Game(game, board.game.size, spawn), board.rows)


def position_text(position: str, encoding: str | None) -> str:
    data = position_data(position, LONGEST_POSITION)
    return position if data is None else decoded(data, encoding)
