"""An agent's view of every move of a game."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ReviewedMove:
    number: int  # from 1
    position: Any  # the `Board` or `Position` before the move
    played: Any  # a `Move` of that game
    best: Any
    loss: float  # how much less the played move is worth than the best; never below 0
    value: float  # of the played move, as `advise` means it
    accuracy: float | None  # from 0 to 1; None if there was no choice to make
    side: str | None = None  # in Amazons, the mover
    luck: float | None = None  # in a tile game, the share of new tiles that were worse; 0.5 is fair


@dataclass(frozen=True)
class Review:
    game: str
    agent: str
    moves: tuple[ReviewedMove, ...]

    def worst(self, count: int = 3) -> list[ReviewedMove]:
        """The moves that lost most, worst first."""
        lossy = (move for move in self.moves if move.loss > 0)
        return sorted(lossy, key=lambda move: -move.loss)[:count]

    @property
    def accuracy(self) -> float | None:
        """The mean over all moves. None if there was never a choice."""
        return _mean([move.accuracy for move in self.moves])

    @property
    def accuracy_by_side(self) -> dict[str, float | None]:
        sides = dict.fromkeys(move.side for move in self.moves if move.side)
        return {side: _mean([m.accuracy for m in self.moves if m.side == side]) for side in sides}

    @property
    def luck(self) -> float | None:
        return _mean([move.luck for move in self.moves])


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
