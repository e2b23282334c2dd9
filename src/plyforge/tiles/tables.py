"""A `Game` turned into the arrays that kernels take."""

import functools
import os

import numpy as np

from plyforge.core.arrays import U8, U64
from plyforge.core.memory import zeros
from plyforge.tiles.mechanics import BOARD_BYTES, RANKS, ROW_BITS, Mechanics, fill_row_table
from plyforge.tiles.rules import Game, Rules


def is_tuned(game: Game) -> bool:
    """Whether a game runs on the bitboard path. PLYFORGE_GENERAL=1 turns that path off."""
    return (game.rows, game.columns) == (4, 4) and os.environ.get("PLYFORGE_GENERAL") != "1"


def mechanics(game: Game) -> Mechanics:
    """The tables for playing many moves."""
    general = general_mechanics(game)
    if not is_tuned(game):
        return general
    row_table, table_ranks = _row_table(game.rules)
    return general._replace(row_table=row_table, table_ranks=table_ranks)


@functools.lru_cache(maxsize=64)
def general_mechanics(game: Game) -> Mechanics:
    """The tables without the row table, which a few moves would not repay."""
    rules = game.rules
    faces = np.zeros(RANKS, np.int64)
    faces[1 : len(rules.faces) + 1] = rules.faces
    merges = np.zeros((RANKS, RANKS), np.uint8)
    for front, back, made in rules.merges:
        merges[front, back] = made
    ranks = np.array([rules.rank(face) for face, _ in game.spawn], np.uint8)
    odds = np.array([odds for _, odds in game.spawn])
    cumulative = np.cumsum(odds)
    return Mechanics(
        rows=game.rows,
        columns=game.columns,
        cells=game.cells,
        faces=faces,
        merges=merges,
        spawn_ranks=ranks,
        spawn_limits=np.round(cumulative / cumulative[-1] * 2**32).astype(np.uint64),
        spawn_odds=odds / cumulative[-1],
        row_table=np.zeros((0, 2), np.uint64),
        table_ranks=0,
    )


def blank_boards(*shape: int) -> U8:
    return zeros((*shape, BOARD_BYTES), np.uint8)


@functools.lru_cache(maxsize=4)
def _row_table(rules: Rules) -> tuple[U64, int]:
    general = general_mechanics(Game(rules))
    table_ranks = 1 << ROW_BITS
    # A row's reward, from up to two merges, has 32 bits.
    while general.faces[general.merges[:table_ranks, :table_ranks]].max() >= 2**31:
        table_ranks -= 1
    table = zeros((1 << 4 * ROW_BITS, 2), np.uint64)
    game = general._replace(row_table=table, table_ranks=table_ranks)
    fill_row_table(game, blank_boards(), blank_boards())
    return table, table_ranks
