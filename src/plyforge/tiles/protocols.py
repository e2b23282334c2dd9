"""What a user's own agent or spawner looks like. Neither needs a base class."""

from typing import Protocol, runtime_checkable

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
