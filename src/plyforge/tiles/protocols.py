"""What a user's own agent, spawner or network looks like. None needs a base class."""

from typing import Any, Protocol, runtime_checkable

from plyforge.core.arrays import I64
from plyforge.tiles.board import Board
from plyforge.tiles.rules import Move


@runtime_checkable
class Agent(Protocol):
    """Any object with a `choose` method. It may also have these:

    - `start_game(seed)`: a game begins. The 32-bit seed depends only on the run's seed and the
      game's number, so randomness drawn from it can be repeated.
    - `end_game(board, score)`: the game is over.
    - `has_won(board) -> bool`: asked before each move; True ends the game there.
    - `move_values(board) -> {move: value}`: for `advise`, each legal move's worth with its reward.
    """

    def choose(self, board: Board) -> Move | int | str:
        """Pick a legal move. There is at least one."""


@runtime_checkable
class Spawner(Protocol):
    """Any object with a `place` method. It may have an agent's `start_game` and `end_game`."""

    def place(self, board: Board) -> tuple[int, int]:
        """Pick an empty cell and the face of its new tile, which the game must be able to spawn.

        It is called after every slide, and twice at the start.
        """


class ValueNetwork(Protocol):
    def value_batch(self, afterstates: I64) -> Any:
        """From ranks by [board, row, column], the points still to come on each board."""


class PolicyNetwork(Protocol):
    def policy_batch(self, boards: I64) -> Any:
        """From ranks by [board, row, column], a number by [board, move]; higher is better."""
