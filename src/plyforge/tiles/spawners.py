"""The built-in spawners, and how a name becomes one."""

import numpy as np

from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.specs import import_object, names_object, spec_name, spec_options
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.mechanics import spawn_on_board
from plyforge.tiles.protocols import Spawner
from plyforge.tiles.rules import GameLike
from plyforge.tiles.tables import general_mechanics

SpawnerLike = Spawner | str


class RandomSpawner:
    """The game's own spawns, drawn exactly as the compiled games draw them."""

    def __init__(self) -> None:
        self._stream = np.random.default_rng().integers(2**64, size=1, dtype=np.uint64)

    def start_game(self, seed: int) -> None:
        self._stream[0] = seed % 2**64

    def place(self, board: Board) -> tuple[int, int]:
        empty = board.empty_cells()
        if not empty:
            raise InputError("The board is full, so no tile can be placed.")
        cells = to_bytes(board)
        spawn_on_board(general_mechanics(board.game), cells, self._stream)
        cell = next(cell for cell in empty if cells[cell])
        return cell, board.game.rules.face(int(cells[cell]))


def make_spawner(game: GameLike, spawner: SpawnerLike = "random") -> Spawner:
    """Build a spawner from its name or `package.module:object`, or return one as it is."""
    if isinstance(spawner, str):
        if spec_name(spawner) == "random":
            spec_options(spawner, ())
            return RandomSpawner()
        if not names_object(spawner):
            raise InputError(
                f"{quote(spawner)} is not a spawner. Give random, or package.module:object."
            )
        spawner = import_object(spawner)
    if isinstance(spawner, type) or not isinstance(spawner, Spawner):
        raise AgentError(f"{quote(spawner)} is not a spawner: give an object with a place method.")
    return spawner
