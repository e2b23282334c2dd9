"""What the single and the vector environment have in common: their options, spaces and frames."""

import functools
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from plyforge.core.arrays import U8
from plyforge.core.checks import one_of
from plyforge.core.errors import InputError, quote
from plyforge.envs.checks import checked_options
from plyforge.envs.rendering import Frame, render
from plyforge.envs.tiles.stepping import mark_ranks
from plyforge.tiles.board import Board
from plyforge.tiles.rules import Game, GameLike, as_game, highest_rank

Size = str | tuple[int, int] | None
Spawn = str | Mapping[int, float] | None

SEEDS = 2**63  # Gymnasium's seeds may be larger than the kernels', and then wrap round


def chosen_game(game: GameLike, size: Size, spawn: Spawn) -> Game:
    known = as_game(game)
    if size is None and spawn is None:
        return known
    return Game(
        known.rules, known.size if size is None else size, known.spawn if spawn is None else spawn
    )


def checked_observation(observation: str) -> str:
    return one_of("kind of observation", observation, ("ranks", "one-hot"))


def ends_on_illegal(on_illegal: str) -> bool:
    return one_of("value of on_illegal", on_illegal, ("ignore", "end")) == "end"


def checked_seed(seed: object) -> int | None:
    if seed is None:
        return None
    if not isinstance(seed, numbers.Integral) or int(seed) < 0:
        raise InputError(f"A seed is a whole number of at least 0, not {quote(seed)}.")
    return int(seed)


def starting_board(game: Game, options: Mapping[str, Any] | None) -> Board | None:
    """The position among the options of `reset`: text, rows of face values or a `Board`."""
    position = checked_options(options).get("position")
    if position is None:
        return None
    if isinstance(position, str):
        board = Board.parse(game, position)
    else:
        board = Board(game, position.rows if isinstance(position, Board) else position)
    if not board.legal_moves():
        raise InputError(f"No slide is legal on {board.rows}. Start from a position that has one.")
    return board


def observation_space(game: Game, observation: str) -> spaces.Space[Any]:
    if observation == "ranks":
        return spaces.Box(0, len(game.rules.faces), (game.rows, game.columns), np.uint8)
    return spaces.Box(0, 1, (game.rows, game.columns, _depth(game)), np.uint8)


def observe(game: Game, observation: str, cells: U8) -> U8:
    """A new array, from boards as kernels hold them: [..., cell]."""
    shape = *cells.shape[:-1], game.rows, game.columns
    if observation == "ranks":
        return cells[..., : game.cells].reshape(shape).copy()
    planes = np.zeros((*shape, _depth(game)), np.uint8)
    mark_ranks(np.atleast_2d(cells), planes.reshape(-1, game.cells, planes.shape[-1]))
    return planes


def frame(mode: str | None, metadata: dict[str, Any], board: Board, score: int) -> Frame | None:
    caption = f"Score {score:,}" + ("" if board.legal_moves() else ", game over")
    return render(mode, metadata, f"{caption}\n{board}", lambda: np.array(board.picture(caption)))


@functools.lru_cache(maxsize=64)
def _depth(game: Game) -> int:
    """How many one-hot planes there are. Only a custom start can lead to a larger rank."""
    return highest_rank(game) + 1
