"""A position of a formation, as a user gives it."""

from typing import NamedTuple

from plyforge.core.errors import InputError, quote
from plyforge.tiles.board import Board
from plyforge.tiles.formations.formation import LOCKED, named_cells
from plyforge.tiles.formats.positions import parse_rows
from plyforge.tiles.rules import Game, GameLike, as_game


class Position(NamedTuple):
    game: Game
    ranks: tuple[int, ...]  # LOCKED for an x

    @property
    def rows(self) -> list[list[int | str]]:
        cells = ["x" if rank == LOCKED else self.game.rules.face(rank) for rank in self.ranks]
        return [
            cells[at : at + self.game.columns] for at in range(0, len(cells), self.game.columns)
        ]

    def locked_above(self, rank: int) -> "Position":
        """Without an x, the larger tiles are the locked ones."""
        if LOCKED in self.ranks:
            return self
        return self._replace(ranks=tuple(LOCKED if own > rank else own for own in self.ranks))


def read_position(game: GameLike, given: Board | str, ranks: bool = False) -> Position:
    """A formation's name stands for it with one small tile in the last cell."""
    known = as_game(game)
    if not isinstance(given, Board | str):
        raise InputError(f"{quote(given)} is not a position. Give a Board, or text.")
    if isinstance(given, Board):
        played = (
            known
            if isinstance(game, Game)
            else Game(known.rules, given.game.size, given.game.spawn)
        )
        return Position(played, Board(played, given.rows).ranks)
    if locked := named_cells(given):
        if known.size != "4x4":
            raise InputError(f"{given.strip()} is a formation on 4x4, not on {known.size}.")
        first = known.rules.rank(known.spawn[0][0])
        return Position(known, (*(LOCKED * (cell in locked) for cell in range(15)), first))
    largest = known.rules.faces[-1]  # it stands for x
    board = Board(game, parse_rows(given, known, isinstance(game, Game), ranks, locked=largest))
    cells = zip(board.faces, board.ranks, strict=True)
    return Position(board.game, tuple(LOCKED if face == largest else own for face, own in cells))
