"""The built-in spawners, and how a name becomes one."""

import functools
from typing import Any

import numpy as np

from plyforge.core.arrays import I64, U8
from plyforge.core.checks import one_of, whole_number
from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.pickling import Picklable
from plyforge.core.specs import import_object, names_object, spec_name, spec_options
from plyforge.tiles.agent import is_ours
from plyforge.tiles.agents.leaves import ModelLike, leaf_model
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.bundled import has_champion
from plyforge.tiles.mechanics import draw_bits, spawn_on_board
from plyforge.tiles.policies import RandomSpawns, SpawnPolicy
from plyforge.tiles.protocols import Spawner
from plyforge.tiles.rules import Game, GameLike, as_game, require_same_board
from plyforge.tiles.search.adversary import Adversary, place_worst_tile
from plyforge.tiles.search.workspace import new_workspace
from plyforge.tiles.tables import general_mechanics, mechanics

SpawnerLike = Spawner | str

_DEEPEST_EVIL = 5  # a single placement cannot be interrupted in training


class BuiltInSpawner:
    """By default it spawns at random, exactly as the compiled games do."""

    def __init__(self) -> None:
        self._stream = np.random.default_rng().integers(2**64, size=1, dtype=np.uint64)

    def start_game(self, seed: int) -> None:
        self.set_stream(seed % 2**64)

    def set_stream(self, state: int) -> None:
        self._stream[0] = state

    def place(self, board: Board) -> tuple[int, int]:
        if not board.empty_cells():
            raise InputError("The board is full, so no tile can be placed.")
        cells = to_bytes(board)
        spawn_on_board(general_mechanics(board.game), cells, self._stream)
        return _new_tile(board, cells)

    def compile(self, game: Game, stop: I64 | None = None) -> SpawnPolicy:
        """Its form for the kernels, for one thread. Setting `stop[0]` cuts a search short."""
        return RandomSpawns()

    def check(self) -> None:
        """Call it after a kernel has placed tiles for it."""


class RandomSpawner(BuiltInSpawner):
    """The game's own spawns."""


class Evil(BuiltInSpawner, Picklable):
    """Searches by alpha-beta for the placement that hurts the slider most.

    `tile` is "random", drawn by the game's odds before the cell is picked, or "choose". `depth`
    counts the slider's replies. `model` is as for `Expectimax`; by default it is the bundled
    network, or the heuristic on other boards. A game's two opening tiles stay random.
    """

    def __init__(
        self, game: GameLike, *, depth: int = 2, tile: str = "random", model: ModelLike = None
    ) -> None:
        super().__init__()
        self._game = game = as_game(game)
        self._any_tile = one_of("tile", tile, ("random", "choose")) == "choose"
        self._depth = whole_number("depth", depth, 1, _DEEPEST_EVIL)
        if model is None and has_champion(game):
            model = "best"
        self._model = leaf_model(game, model, "minimax")
        self._opened = False

    @functools.cached_property
    def _adversary(self) -> Adversary:
        return self.compile(self._game)

    def place(self, board: Board) -> tuple[int, int]:
        # The second opening tile follows the first; a single tile after a slide is not an opening.
        opening = not any(board.ranks) or (self._opened and sum(map(bool, board.ranks)) == 1)
        self._opened = not any(board.ranks)
        if opening or not board.empty_cells():
            return super().place(board)
        require_same_board("This spawner", self._game, board.game)
        cells, bits = to_bytes(board), np.uint64(draw_bits(self._stream))
        place_worst_tile(mechanics(board.game), self._adversary, cells, bits)
        self.check()
        return _new_tile(board, cells)

    def check(self) -> None:
        self._model.check()

    def compile(self, game: Game, stop: I64 | None = None) -> Adversary:
        require_same_board("This spawner", self._game, game)
        self._model.preload()
        space = new_workspace(0 if self._depth <= 2 else 14, stop)
        return Adversary(self._model.evaluator(game), self._depth, self._any_tile, space)


def built_in_spawner(spawner: object) -> BuiltInSpawner | None:
    return spawner if isinstance(spawner, BuiltInSpawner) and is_ours(spawner) else None


def _new_tile(board: Board, cells: U8) -> tuple[int, int]:
    cell = next(cell for cell in board.empty_cells() if cells[cell])
    return cell, board.game.rules.face(int(cells[cell]))


def make_spawner(game: GameLike, spawner: SpawnerLike = "random") -> Spawner:
    """Build a spawner from its name or `package.module:object`, or return one as it is."""
    if isinstance(spawner, str):
        if spec_name(spawner) == "random":
            spec_options(spawner, ())
            return RandomSpawner()
        if spec_name(spawner) == "evil":
            options: dict[str, Any] = spec_options(spawner, ("depth", "tile", "model"))
            return Evil(game, **options)
        if not names_object(spawner):
            raise InputError(
                f"{quote(spawner)} is not a spawner. Give random, evil, or package.module:object."
            )
        spawner = import_object(spawner)
    if isinstance(spawner, type) or not isinstance(spawner, Spawner):
        raise AgentError(f"{quote(spawner)} is not a spawner: give an object with a place method.")
    return spawner
