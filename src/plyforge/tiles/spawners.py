"""The built-in spawners, and how a name becomes one."""

import functools
from typing import Any

import numpy as np

from plyforge.core.arrays import U8
from plyforge.core.checks import one_of, whole_number
from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.pickling import Picklable
from plyforge.core.specs import import_object, names_object, spec_name, spec_options
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.mechanics import draw_bits, spawn_on_board
from plyforge.tiles.models import ModelLike, has_champion, search_model
from plyforge.tiles.protocols import Spawner
from plyforge.tiles.rules import Game, GameLike, as_game, require_same_board
from plyforge.tiles.search.root import evil_spawn
from plyforge.tiles.search.sides import baseline_side, evaluator_for, plain_search
from plyforge.tiles.search.state import MINIMAX, RANDOM, Side, new_workspace
from plyforge.tiles.tables import general_mechanics, mechanics

SpawnerLike = Spawner | str

_DEEPEST_EVIL = 5  # a single placement cannot be interrupted in training


class RandomSpawner:
    """The game's own spawns, drawn exactly as the compiled games draw them."""

    def __init__(self) -> None:
        self._stream = np.random.default_rng().integers(2**64, size=1, dtype=np.uint64)

    def start_game(self, seed: int) -> None:
        self._follow(seed % 2**64)

    def _follow(self, state: int) -> None:
        self._stream[0] = state

    def place(self, board: Board) -> tuple[int, int]:
        if not board.empty_cells():
            raise InputError("The board is full, so no tile can be placed.")
        cells = to_bytes(board)
        spawn_on_board(general_mechanics(board.game), cells, self._stream)
        return _new_tile(board, cells)

    def _side(self, game: Game) -> Side:
        return baseline_side(RANDOM)


class Evil(Picklable):
    """Searches by alpha-beta for the placement that hurts the slider most.

    `tile` is "random", drawn by the game's odds before the cell is picked, or "choose". `depth`
    counts the slider's replies. `model` is as for `Expectimax`; by default it is the bundled
    network, or the heuristic on other boards. A game's two opening tiles stay random.
    """

    def __init__(
        self, game: GameLike, *, depth: int = 2, tile: str = "random", model: ModelLike = None
    ) -> None:
        self._game = game = as_game(game)
        any_tile = one_of("tile", tile, ("random", "choose")) == "choose"
        depth = whole_number("depth", depth, 1, _DEEPEST_EVIL)
        self._search = plain_search(MINIMAX, depth)._replace(any_tile=any_tile)
        if model is None and has_champion(game):
            model = "best"
        self._model = search_model(game, model, MINIMAX)
        self._random, self._opened = RandomSpawner(), False

    @functools.cached_property
    def _own(self) -> Side:
        return self._side(self._game)

    def start_game(self, seed: int) -> None:
        self._random.start_game(seed)

    def _follow(self, state: int) -> None:
        self._random._follow(state)

    def place(self, board: Board) -> tuple[int, int]:
        # The second opening tile follows the first; a lone tile after a slide is no opening.
        opening = not any(board.ranks) or (self._opened and sum(map(bool, board.ranks)) == 1)
        self._opened = not any(board.ranks)
        if opening or not board.empty_cells():
            return self._random.place(board)
        require_same_board("This spawner", self._game, board.game)
        cells, bits = to_bytes(board), np.uint64(draw_bits(self._random._stream))
        evil_spawn(mechanics(board.game), *self._own, cells, bits)
        return _new_tile(board, cells)

    def _side(self, game: Game) -> Side:
        require_same_board("This spawner", self._game, game)
        space = new_workspace(0 if self._search.depth <= 2 else 14)
        return Side(evaluator_for(self._model, game, resident=True), self._search, space)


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
