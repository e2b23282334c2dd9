"""A game as a file holds it."""

import itertools
from dataclasses import dataclass, field
from typing import Any

from plyforge.amazons.moves import Move, Side
from plyforge.amazons.position import Position

RESIGNATION, TIME, FORFEIT, ADJUDICATION = "resignation", "time", "forfeit", "adjudication"


@dataclass(frozen=True)
class Record:
    """One game, finished or not."""

    start: Position
    moves: tuple[Move, ...] = ()
    white: str = ""  # the players' names
    black: str = ""
    winner: Side | None = None
    reason: str = ""  # "resignation", "time", "forfeit" or "adjudication"; empty if played out
    comment: str = ""
    event: str = ""
    date: str = ""
    place: str = ""
    source: str = ""
    # The rest of an SGF game, as `annotations` keeps it; and what a file had that a record cannot.
    annotations: tuple[Any, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    unread: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)

    @property
    def positions(self) -> tuple[Position, ...]:
        """The start, and the position after each move."""
        return tuple(itertools.accumulate(self.moves, Position.play, initial=self.start))

    @property
    def final(self) -> Position:
        return self.positions[-1]
