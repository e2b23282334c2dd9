"""The space in which a heuristic's weights are tuned: from a point's steps to its weights."""

import math
from typing import Any

import numpy as np

from plyforge.core.arrays import F64
from plyforge.core.errors import AgentError
from plyforge.core.known import Functions, split_terms
from plyforge.tiles.board import slide_boards
from plyforge.tiles.functions import BoardFunction
from plyforge.tiles.heuristic.model import Heuristic, compiled_term
from plyforge.tiles.heuristic.terms import TERMS
from plyforge.tiles.mechanics import ILLEGAL, open_stream, spawn_on_board
from plyforge.tiles.rules import Game
from plyforge.tiles.tables import blank_boards, general_mechanics

# A built-in weight is a multiple of this rough first guess, and its logarithm moves in steps of
# its own size. The exponents take small steps, since each one rescales a whole term.
_START = {
    "empty": (300.0, 1.0),
    "merges": (300.0, 1.0),
    "smoothness": (30.0, 1.0),
    "monotonicity": (30.0, 1.0),
    "clutter": (10.0, 1.0),
    "corner": (30.0, 1.0),
    "top_rank": (30.0, 1.0),
    "loss": (1e5, 1.0),
    "monotonicity_power": (3.0, 0.15),
    "clutter_power": (3.0, 0.15),
}
_FURTHEST = 6.0  # steps from the start, which keeps the exponents below 8
_OWN_POINTS = 300.0  # by which a step of a user's term usually sets a position's moves apart
_SAMPLE_MOVES = 1000


class WeightSpace:
    """A user's term may want either sign, so it starts at 0, and grows as `sinh` of its steps."""

    def __init__(self, game: Game, terms: Functions) -> None:
        chosen, own = split_terms(terms, TERMS)
        self._game = game
        self._names = [n for n in _START if n.removesuffix("_power") in (*chosen, "loss")]
        compiled = [compiled_term(term, game) for term in own]
        self._units = {term: _OWN_POINTS / _spread(game, term) for term in compiled}
        self.size = len(self._names) + len(self._units)

    def heuristic(self, point: F64) -> Heuristic:
        steps = iter(np.clip(point, -_FURTHEST, _FURTHEST).tolist())
        weights: dict[Any, float] = {
            name: _START[name][0] * math.exp(_START[name][1] * next(steps)) for name in self._names
        }
        weights |= {term: unit * math.sinh(next(steps)) for term, unit in self._units.items()}
        return Heuristic(self._game, {key: float(f"{w:.5g}") for key, w in weights.items()})


def _spread(game: Game, term: BoardFunction) -> float:
    """The term's mean range over a position's moves, in greedy games that are always the same."""
    stream, ranges, board = np.zeros(1, np.uint64), [], blank_boards()
    open_stream(stream, 0, 0)
    for _ in range(_SAMPLE_MOVES):
        spawn_on_board(general_mechanics(game), board, stream)
        (afters,), (rewards,) = slide_boards(game, board[None])
        if values := [term.value(after) for after in afters[rewards != ILLEGAL]]:
            ranges.append(max(values) - min(values))
        board = afters[rewards.argmax()] if values else blank_boards()
    if not 1e-7 < (spread := float(np.mean(ranges))) < 1e30:
        raise AgentError(
            f"In sample games, the term {term.name} sets a position's moves {spread:.3g} apart.",
            "To be tuned, it must differ between them by a moderate amount.",
        )
    return spread
