"""Practising a formation: which need no saved table, where a try starts, and its moves' grades."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from plyforge.core.errors import InputError
from plyforge.core.grades import rating_of
from plyforge.tiles.board import Board, from_ranks
from plyforge.tiles.formations.census import layer_count, rough_count, usual_top
from plyforge.tiles.formations.formation import NAMED, Formation
from plyforge.tiles.formations.table import EndgameTable
from plyforge.tiles.rules import Game, Move, highest_rank

_MOST_AFTERSTATES, _MOST_LAYERS = 1e8, 4096  # a few seconds' work
_LEAST_RANKS = 3  # from the spawned tiles up to the target, for a drill that can be lost
_MOST_DEALS = 1000


class Graded(NamedTuple):
    chance: float
    grade: float
    rating: str
    wins: bool


def is_small(formation: Formation) -> bool:
    top = usual_top(formation)
    is_few = rough_count(formation, top) * len(formation.symmetries()) <= _MOST_AFTERSTATES
    return is_few and layer_count(formation, top) <= _MOST_LAYERS


def small_formations(game: Game) -> list[Formation]:
    """The named ones, with each target that can be made in them and is solved in seconds."""
    found = []
    for locked in NAMED.values():
        top = highest_rank(game, game.cells - len(locked))
        found += [Formation(game, locked, face) for face in _targets(game, top)]
    return [*filter(is_small, found)]


def formations_in(board: Board) -> Iterator[Formation]:
    """The small ones whose target would join the smallest locked tile; the largest first."""
    for face in reversed(_targets(board.game, max(board.ranks))):
        large = Formation(board.game, (), face).large_ranks()
        locked = [cell for cell, rank in enumerate(board.ranks) if rank in large]
        if min(large) in board.ranks and len(locked) < board.game.cells:
            yield from filter(is_small, [Formation(board.game, locked, face)])


def dealt_start(table: EndgameTable, seed: int) -> Board:
    """Large tiles that do not merge, and some new ones."""
    formation, game, random = table.formation, table.game, np.random.default_rng(seed)
    gap = highest_rank(game, 2) - highest_rank(game, 1)
    ranks, (faces, odds) = [0] * game.cells, zip(*game.spawn, strict=True)
    for step, cell in enumerate(reversed(formation.locked), 1):
        ranks[cell] = min(formation.rank + gap * step, len(game.rules.faces))
    for _ in range(_MOST_DEALS):
        board = from_ranks(game, tuple(ranks))
        for cell in random.permutation(formation.free)[
            : random.integers(2, len(formation.free) + 2)
        ]:
            board = board.place(cell, random.choice(faces, p=np.divide(odds, sum(odds))))
        if any((table.chances(board) or {}).values()):
            return board
    raise InputError(f"{table.name} has no start with a chance of {formation.target}.")


def graded_by_table(
    table: EndgameTable, board: Board
) -> tuple[list[int], dict[Move, Graded]] | None:
    """The board's locked cells and its moves, best first; or None if it is outside the table."""
    if (found := table.find(board)) is None:
        return None
    (placement, chances), formation = found, table.formation
    slid = {move: after.ranks for move, (after, _) in board.afterstates().items()}
    wins = [m for m in chances if formation.is_made([slid[m][cell] for cell in placement.cells])]
    return sorted(placement.cells[cell] for cell in formation.locked), graded(chances, wins)


def graded(chances: Mapping[Move, float], wins: list[Move]) -> dict[Move, Graded]:
    """Where no move has a chance, none is a mistake."""
    best, moves = max(chances.values(), default=0), {}
    for move in sorted(chances, key=lambda move: -chances[move]):
        grade = chances[move] / best if best else 1.0
        moves[move] = Graded(chances[move], grade, rating_of(grade), move in wins)
    return moves


def _targets(game: Game, top: int) -> tuple[int, ...]:
    least = game.rules.rank(game.spawn[-1][0]) + _LEAST_RANKS
    return game.rules.faces[least - 1 : min(top, len(game.rules.faces) - 1)]
