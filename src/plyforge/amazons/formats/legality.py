"""Shared by the readers: play a game's moves, and report a bad game by its number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from plyforge.amazons.formats.record import Record
from plyforge.amazons.moves import Move
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError
from plyforge.core.verdicts import Problem

Written = TypeVar("Written")

# Little Golem's other start.
CROSS = Position(10, ["d1", "g1", "d10", "g10"], ["a4", "j4", "a7", "j7"])


class BadMove(InputError):
    def __init__(self, number: int, reason: str) -> None:
        super().__init__(f"Move {number}: {reason}")
        self.number, self.reason = number, reason


def played_from(
    starts: Sequence[Position], moves: Sequence[Written], read: Callable[[Position, Written], Move]
) -> Position:
    """Where the moves lead from the first start that makes them legal. If none does, raise the
    error of the start from which they get furthest."""
    errors = []
    for position in starts:
        try:
            for move in moves:
                if position.is_over:
                    raise InputError(f"the game is over, as {position.turn.title()} has no move.")
                position = position.play(read(position, move))
        except InputError as error:
            errors.append(BadMove(len(position.moves) + 1, str(error)))
        else:
            return position
    raise max(errors, key=lambda illegal: illegal.number)


def read_each(
    games: Iterable[Written | InputError], read: Callable[[Written], Record]
) -> Iterator[Record | Problem]:
    for number, game in enumerate(games, 1):
        try:
            if isinstance(game, InputError):
                raise game
            yield read(game)
        except BadMove as illegal:
            yield Problem(number, illegal.number, illegal.reason)
        except InputError as error:
            yield Problem(number, None, str(error))
