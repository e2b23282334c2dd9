"""The interfaces of Amazons agents."""

import abc
from typing import Protocol, runtime_checkable

from plyforge.amazons.analysis import Advice
from plyforge.amazons.moves import Move
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError


@runtime_checkable
class Agent(Protocol):
    """Any object with this method. It may also have `start_game(seed)`,
    `end_game(position, winner)`, `close()` and `move_values(position)`."""

    def choose(self, position: Position) -> Move | str:
        """A legal move, in a position that has one."""


class BuiltInAgent(abc.ABC):
    """An agent that can also rank moves and play within a time limit."""

    @abc.abstractmethod
    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        """Up to `count` of the best moves. `seconds` replaces the agent's own budget."""

    def decide(self, position: Position, seconds: float | None = None) -> Move | None:
        """The move to play, if there is one. An agent that explores may not pick its best."""
        return self.analyse(position, seconds=seconds).best

    def choose(self, position: Position) -> Move:
        move = self.decide(position)
        if move is None:
            raise InputError(f"The game is over: {position.turn.title()} has no move.")
        return move

    def set_move_time(self, seconds: float) -> None:  # noqa: B027 (not every agent searches)
        """Replace the agent's own budget with `seconds` for each move."""

    def warm_up(self) -> None:  # noqa: B027 (not every agent has anything to load)
        """Compile and load now, so that it does not count against a time limit."""
