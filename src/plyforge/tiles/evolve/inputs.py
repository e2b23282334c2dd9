"""What a network sees of a board.

Every input is a function of one small whole number, a *reading*: a cell's rank, how two
neighbouring cells compare, whether a move is legal, or how long the player has been stuck.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, F64, I64, U8
from plyforge.settings.evolution import AFTERSTATES, MOVES
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.rules import Game, Move, highest_rank, symmetries
from plyforge.tiles.tables import general_mechanics

RELATIVE = ("normalised", "centred")  # the kernels divide these by the board's highest rank

_RANKS_PAST_GOAL = 3  # that one-hot inputs tell apart
_USUAL_RANK, _RANK_OF_EMPTY = 3, -5  # for centred inputs
_NO_PAIR, _MERGE, _NO_GAP = range(3)  # how neighbours compare; wider gaps count on from the last
_WIDEST_GAP = 12


@dataclass(frozen=True)
class Design:
    """Everything about a network but its links and weights."""

    game: Game
    scores: str
    encoding: str
    activation: str
    mask: bool  # illegal moves cannot be chosen
    patience: int  # without the mask, this many illegal choices in a row end the game

    @property
    def outputs(self) -> int:
        return len(Move) if self.scores == MOVES else 1


class Inputs(NamedTuple):
    names: tuple[str, ...]  # [input]
    readings: I64  # [input]: which reading it depends on. The cells' come first
    values: F32  # [input, the reading's value]
    cells: tuple[frozenset[int], ...]  # [reading]: the cells that it looks at
    images: I64  # [symmetry, reading]: the reading that takes its place in that image
    neighbours: U8  # [pair, 2]: cells
    comparisons: U8  # [rank, rank]: the reading of two neighbours


@functools.lru_cache(maxsize=16)
def inputs_of(design: Design) -> Inputs:
    game = design.game
    names = [f"{'abcde'[c]}{r + 1}" for r in range(game.rows) for c in range(game.columns)]
    groups = [(name, _cell_inputs(game, design.encoding)) for name in names]
    cells = [frozenset([cell]) for cell in range(game.cells)]
    pairs = _neighbours(game) if design.scores == AFTERSTATES else []
    if pairs:
        groups += [(f"{names[first]}-{names[second]}", _pair_inputs()) for first, second in pairs]
        cells += map(frozenset, pairs)
        images = [
            [cells.index(frozenset(places[cell] for cell in seen)) for seen in cells]
            for places in symmetries(game.rows, game.columns)
        ]
    else:
        groups.append(("stuck", {"": np.arange(design.patience, dtype=float)}))
        groups += [(f"{move} legal", {"": np.array([-1.0, 0.0])}) for move in Move]
        cells += [frozenset()] * (len(groups) - game.cells)
        images = [list(range(len(groups)))]
    listed = [
        (f"{name} {part}".rstrip(), reading, np.pad(values, (0, RANKS - len(values))))
        for reading, (name, parts) in enumerate(groups)
        for part, values in parts.items()
    ]
    labels, readings, values = zip(*listed, strict=True)
    return Inputs(
        labels,
        np.array(readings),
        np.array(values, np.float32),
        tuple(cells),
        np.array(images),
        np.array(pairs, np.uint8).reshape(-1, 2),
        _comparisons(game),
    )


def _cell_inputs(game: Game, encoding: str) -> dict[str, F64]:
    """A cell's inputs, by its rank."""
    ranks, goal = np.arange(RANKS, dtype=float), game.rules.rank(game.rules.goal)
    if encoding == "faces":
        return {"": general_mechanics(game).faces.astype(float)}
    if encoding == "centred":
        return {"": (np.where(ranks > 0, ranks, _RANK_OF_EMPTY) - _USUAL_RANK) / 2}
    if encoding == "one-hot":
        last = min(goal + _RANKS_PAST_GOAL, highest_rank(game))
        return {
            f"is {game.rules.face(rank)}": 1.0 * (np.minimum(ranks, last) == rank)
            for rank in range(last + 1)
        }
    if encoding == "levels":
        level = 2 * ranks / min(goal, highest_rank(game))
        return {"empty": 1.0 * (ranks == 0), "level": level, "squared": level**2}
    return {"": ranks}


def _pair_inputs() -> dict[str, F64]:
    reading = np.arange(_NO_GAP + _WIDEST_GAP + 1)
    gap = np.maximum(reading - _NO_GAP, 0)
    return {"merge": 1.0 * (reading == _MERGE), "gap": np.sqrt(gap) / 2}


def _neighbours(game: Game) -> list[tuple[int, int]]:
    across = [(cell, cell + 1) for cell in range(game.cells) if (cell + 1) % game.columns]
    return across + [(cell, cell + game.columns) for cell in range(game.cells - game.columns)]


def _comparisons(game: Game) -> U8:
    merges, ranks = general_mechanics(game).merges, np.arange(RANKS)
    gaps = np.minimum(abs(ranks[:, None] - ranks), _WIDEST_GAP)
    readings: U8 = (_NO_GAP + gaps).astype(np.uint8)
    readings[(merges | merges.T) > 0] = _MERGE
    readings[0, :] = readings[:, 0] = _NO_PAIR
    return readings
