"""The interfaces of Amazons agents."""

import abc
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, runtime_checkable

from plyforge.amazons.analysis import Advice
from plyforge.amazons.moves import Move
from plyforge.amazons.position import Position
from plyforge.core.arrays import I64
from plyforge.core.errors import InputError

_FIRST_LOOK, _NEXT_LOOK = 0.6, 0.2  # of the usual time
_CLEAR_LEAD = 2  # times the visits


@runtime_checkable
class Agent(Protocol):
    """Any object with this method. It may also have `start_game(seed)`,
    `end_game(position, winner)`, `close()` and `move_values(position)`."""

    def choose(self, position: Position) -> Move | str:
        """A legal move, in a position that has one."""


class ValueNetwork(Protocol):
    def value_batch(self, boards: I64) -> Any:
        """From boards as `records.to_arrays` gives them, each mover's chance to win."""


class Allowance(NamedTuple):
    """The seconds for one move."""

    usual: float
    most: float  # if the best move is still unsettled by then

    def limits(self) -> Iterator[float]:
        """The times at which to ask whether the move is settled."""
        limit = self.most if self.most <= self.usual else _FIRST_LOOK * self.usual
        while limit < self.most:
            yield limit
            limit += _NEXT_LOOK * self.usual
        yield self.most


def is_settled(best: tuple[int, float], second: tuple[int, float]) -> bool:
    """From two moves' visits and values: the first is well ahead, and is worth no less."""
    return bool(best[0] > _CLEAR_LEAD * second[0] and best[1] >= second[1])


class BuiltInAgent(abc.ABC):
    """An agent that can also rank moves and play within a time limit."""

    has_own_budget = False  # its name gave one, which it keeps under a match's game clock
    ponders = False

    @abc.abstractmethod
    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        """Up to `count` of the best moves. `seconds` replaces the agent's own budget."""

    def think(self, position: Position, allowance: Allowance | None = None) -> Advice:
        """The move to play, if there is one. It may come from a book, or be an exploring one."""
        return self.analyse(position, seconds=allowance and allowance.usual)

    def choose(self, position: Position) -> Move:
        move = self.think(position).best
        if move is None:
            raise InputError(f"The game is over: {position.turn.title()} has no move.")
        return move

    def start_game(self, seed: int) -> None:
        if evaluation := getattr(self, "evaluation", None):
            evaluation.recover()

    def limit_time(self, seconds: float) -> None:  # noqa: B027 (not every agent searches)
        """Keep its own budget, but never take longer than this for a move."""

    def limit_memory(self, size: int) -> None:  # noqa: B027 (not every agent has a tree)
        """Keep its search's tree within so many bytes, as far as it can."""

    def set_move_time(self, seconds: float) -> None:  # noqa: B027 (not every agent searches)
        """Replace the agent's own budget with `seconds` for each move."""

    def warm_up(self) -> None:  # noqa: B027 (not every agent has anything to load)
        """Compile and load now, so that it does not count against a time limit."""
