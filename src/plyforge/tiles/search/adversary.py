"""The spawner that searches for the placement that hurts the slider most."""

import math
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import U8
from plyforge.core.jit import inline, kernel
from plyforge.tiles.evaluator import Evaluator, value_of
from plyforge.tiles.mechanics import Mechanics, draw_tile
from plyforge.tiles.policies import SpawnPolicy
from plyforge.tiles.search.minimax import ANY_TILE, alpha_beta
from plyforge.tiles.search.workspace import Workspace


class _Search(NamedTuple):
    evaluator: Evaluator
    depth: int  # the slider's replies
    any_tile: bool  # it picks the tile too; otherwise it draws one, and expects the likeliest later
    space: Workspace


class Adversary(SpawnPolicy, _Search):
    @inline
    def place(self, game: Mechanics, board: U8, bits: np.uint64) -> None:
        place_worst_tile(game, self, board, bits)


@kernel
def place_worst_tile(game: Mechanics, adversary: Adversary, board: U8, bits: np.uint64) -> None:
    evaluator, depth, any_tile, space = adversary
    evaluator.forget()
    present = value_of(game, evaluator, board)
    space.state[0].floor = evaluator.death_value(game, board, present, present)
    space.state[0].deadline = math.inf
    space.table.clear()
    first = later = ANY_TILE
    if not any_tile:
        first, later = draw_tile(game, bits), int(np.argmax(game.spawn_odds))
    for level in range(depth):
        space.frames[level].killer = 0  # or earlier searches would decide between equal placements
    if math.isnan(alpha_beta(game, evaluator, space, board, depth, -math.inf, first, later)):
        space.frames[0].killer = np.argmin(board[: game.cells])  # stopped: any empty cell will do
    tile, cell = divmod(space.frames[0].killer, 32)
    board[cell] = game.spawn_ranks[tile]
