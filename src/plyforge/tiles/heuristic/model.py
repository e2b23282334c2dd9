"""The heuristic as a model."""

import functools
import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from plyforge.core.arrays import F32, F64
from plyforge.core.checks import real_number
from plyforge.core.errors import InputError, quote
from plyforge.core.jsontext import parse_json
from plyforge.core.known import names_of, recalled, remember, stored
from plyforge.core.memory import zeros
from plyforge.core.modelfile import Contents
from plyforge.core.specs import names_object, switch
from plyforge.tiles.agent import BuiltInAgent
from plyforge.tiles.agents.searching import Expectimax, Minimax
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.functions import BoardFunction
from plyforge.tiles.heuristic.terms import (
    MOST_STEPS,
    TERMS,
    ExtendedEvaluator,
    HeuristicEvaluator,
    measure_terms,
)
from plyforge.tiles.mechanics import ROW_BITS
from plyforge.tiles.models import Model
from plyforge.tiles.rules import Game, GameLike, Rules, as_game
from plyforge.tiles.tables import general_mechanics

_ANY_WEIGHT = (-1e12, 1e12)
# Beside the terms' weights: what losing costs, and the two exponents.
_LIMITS: dict[str, tuple[float, float]] = {
    **dict.fromkeys(TERMS, _ANY_WEIGHT),
    "loss": (0, 1e12),
    "monotonicity_power": (0, 8),
    "clutter_power": (0, 8),
}
_UNSET = {**dict.fromkeys(TERMS, 0.0), "loss": 1e6, "monotonicity_power": 1, "clutter_power": 1}


class Heuristic(Model):
    """A weighted sum of terms: `Heuristic("2048", {"empty": 100, "monotonicity": 20})`.

    A term that is not named has weight 0. docs/search.md defines each. A key may also be a
    function of your own, as for a search's `model`.
    """

    kind, noun = "heuristic", "a heuristic"
    _reward_weight = 1.0

    def __init__(self, game: GameLike, weights: Mapping[Any, Any]) -> None:
        super().__init__(as_game(game))
        for name in weights:
            if isinstance(name, str) and name not in _LIMITS and not names_object(name):
                raise InputError(
                    f"{quote(name)} is not a weight.", f"Choose from {', '.join(_LIMITS)}."
                )
        keys = [key for key in weights if key not in _LIMITS]
        self.own_terms = tuple(compiled_term(key, self.game) for key in keys)
        names_of("A heuristic", [term.name for term in self.own_terms])
        own = {term.name: weights[key] for term, key in zip(self.own_terms, keys, strict=True)}
        chosen, limits = {**_UNSET, **weights, **own}, _LIMITS | dict.fromkeys(own, _ANY_WEIGHT)
        self.weights: Mapping[str, float] = MappingProxyType(
            {name: real_number(name, chosen[name], *limits[name]) for name in limits}
        )

    @classmethod
    def decode(cls, game: Game, contents: Contents) -> Self:
        weights = dict(parse_json(contents.metadata["weights"]))
        terms = recalled(contents.metadata, lambda given, _: BoardFunction(given, game, "term"))
        own = {term: weights.pop(term.name) for term in terms}
        for name in weights.keys() - _LIMITS.keys():  # a file must not get it imported
            raise ValueError(f"{quote(name)} is not a weight")
        return cls(game, weights | own)

    def encode(self) -> Contents:
        return Contents({"weights": json.dumps(dict(self.weights)), **stored(self.own_terms)}, {})

    def agent(
        self, game: Game, depth: int | None = None, time: float | None = None
    ) -> BuiltInAgent:
        """It plays in the search that it was tuned for."""
        search = Minimax if self.metadata.get("search") == "minimax" else Expectimax
        tuned_depth = None if time else self.metadata.get("depth")
        return search(game, model=self, depth=depth or tuned_depth, time=time)

    def evaluator(self, game: Game) -> HeuristicEvaluator:
        row, column = np.divmod(np.arange(game.cells), game.columns)
        steps = np.minimum(row, row[::-1]) + np.minimum(column, column[::-1])
        near = [(1 << np.flatnonzero(steps <= most)).sum() for most in range(MOST_STEPS)]
        lines = zeros(1 << 4 * ROW_BITS if game.size == "4x4" else 0, np.float32)
        return (ExtendedEvaluator if self.own_terms else HeuristicEvaluator)(
            weights=np.array([self.weights[name] for name in TERMS]),
            scales=self._scales(game),
            near_corner=np.array(near, np.uint32),
            line_values=self._line_values.setdefault((game.rules, game.size), lines),
            loss=self.weights["loss"],
            reward_weight=self._reward_weight,
            own_addresses=np.array([term.address for term in self.own_terms], np.int64),
            own_weights=np.array([self.weights[term.name] for term in self.own_terms], float),
        )

    def without_rewards(self) -> "Heuristic":
        changed = self.with_weights({})
        changed._reward_weight = 0.0
        return changed

    def with_weights(self, weights: Mapping[str, Any]) -> "Heuristic":
        own = {term.name: term for term in self.own_terms}
        given = dict(weights)
        dropped = () if switch("others", str(given.pop("others", "on"))) else (*TERMS, *own)
        chosen = {**self.weights, **dict.fromkeys(dropped, 0), **given}
        return Heuristic(self.game, {own.get(name, name): chosen[name] for name in chosen})

    def term_weights(self) -> dict[str, float]:
        return dict(self.weights)

    def check(self) -> None:
        for term in self.own_terms:
            term.check()

    def describe(self) -> dict[str, Any]:
        depth = self.metadata.get("depth", "")
        return super().describe() | ({"depth": int(depth)} if depth.isdecimal() else {})

    def terms(self, board: Board) -> dict[str, float]:
        """Each term's share of a board's value, its weight included."""
        measures, game = np.zeros(len(TERMS)), board.game
        measure_terms(general_mechanics(game), self.evaluator(game), to_bytes(board), measures)
        found = dict(zip(TERMS, measures.tolist(), strict=True))
        found |= {term.name: term.value(to_bytes(board)) for term in self.own_terms}
        return {name: self.weights[name] * measure + 0.0 for name, measure in found.items()}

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

    @functools.cached_property
    def _line_values(self) -> dict[tuple[Rules, str], F32]:
        """All threads fill in one table."""
        return {}


def compiled_term(term: Any, game: Game) -> BoardFunction:
    """From a function, or its name."""
    if isinstance(term, BoardFunction):
        return term
    return BoardFunction(remember([term])[0], game, "term")
