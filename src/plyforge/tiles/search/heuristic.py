"""A hand-designed evaluation: named terms, whose weights `train heuristic` finds."""

import json
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

import numpy as np

from plyforge.core.arrays import F64
from plyforge.core.checks import real_number
from plyforge.core.errors import InputError, quote
from plyforge.core.memory import zeros
from plyforge.core.modelfile import Contents, parsing
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.formats.metadata import describe_game, described_game
from plyforge.tiles.mechanics import ROW_BITS
from plyforge.tiles.rules import Game, GameLike, as_game
from plyforge.tiles.search.terms import MOST_STEPS, TERMS, Terms, measure_terms
from plyforge.tiles.tables import general_mechanics

KIND = "heuristic"

# Beside the terms' weights: what losing costs, and the two exponents.
_LIMITS = {
    **dict.fromkeys(TERMS, (-1e12, 1e12)),
    "loss": (0, 1e12),
    "monotonicity_power": (0, 8),
    "clutter_power": (0, 8),
}
_UNSET = {**dict.fromkeys(TERMS, 0.0), "loss": 1e6, "monotonicity_power": 1, "clutter_power": 1}


class Heuristic:
    """A weighted sum of terms: `Heuristic("2048", {"empty": 100, "monotonicity": 20})`.

    A term that is not named has weight 0. docs/search.md defines each.
    """

    def __init__(self, game: GameLike, weights: Mapping[str, float]) -> None:
        for name in weights.keys() - _LIMITS.keys():
            raise InputError(
                f"{quote(name)} is not a weight.", f"Choose from {', '.join(_LIMITS)}."
            )
        chosen = {**_UNSET, **weights}
        self.game = as_game(game)
        self.weights: Mapping[str, float] = MappingProxyType(
            {name: real_number(name, chosen[name], *_LIMITS[name]) for name in _LIMITS}
        )
        self.metadata: dict[str, str] = {}
        self._name = "The heuristic"

    def terms(self, board: Board) -> dict[str, float]:
        """Each term's share of a board's value, its weight included."""
        measures = np.zeros(len(TERMS))
        game = board.game
        measure_terms(
            general_mechanics(game), self._tables(game, rows=0), to_bytes(board), measures
        )
        return {n: self.weights[n] * m + 0.0 for n, m in zip(TERMS, measures.tolist(), strict=True)}

    def value(self, board: Board) -> float:
        return sum(self.terms(board).values())

    def __repr__(self) -> str:
        return f"Heuristic({self.game.name!r}, {dict(self.weights)})"

    def _scales(self, game: Game) -> F64:
        faces = general_mechanics(game).faces
        # The smallest tile has level 1 in every game, and an empty cell 0.
        levels = np.log2(np.maximum(faces / faces[1], 0.5)) + 1
        powers = [1, self.weights["monotonicity_power"], self.weights["clutter_power"]]
        return np.stack([np.where(faces > 0, levels**power, 0) for power in powers])

    def _tables(self, game: Game, rows: int = 1 << 4 * ROW_BITS) -> Terms:
        weights = np.array([self.weights[name] for name in TERMS])
        row, column = np.divmod(np.arange(game.cells), game.columns)
        steps = np.minimum(row, row[::-1]) + np.minimum(column, column[::-1])
        near = [(1 << np.flatnonzero(steps <= most)).sum() for most in range(MOST_STEPS)]
        line_values = zeros(rows if game.size == "4x4" else 0, np.float32)
        return Terms(weights, self._scales(game), np.array(near, np.uint32), line_values)


def heuristic_contents(heuristic: Heuristic) -> Contents:
    weights = json.dumps(dict(heuristic.weights))
    return Contents({"kind": KIND, **describe_game(heuristic.game), "weights": weights}, {})


def stored_heuristic(path: Path, contents: Contents) -> Heuristic:
    with parsing(path):
        weights = dict(json.loads(contents.metadata["weights"]))
        heuristic = Heuristic(described_game(contents.metadata), weights)
    heuristic.metadata, heuristic._name = dict(contents.metadata), str(path)
    return heuristic
