"""The baselines."""

import random
import time

import numpy as np

from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.evaluation.models import load_evaluator
from plyforge.amazons.mcts.greedy import value_moves
from plyforge.amazons.mechanics import coded_move
from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.position import Position


class RandomAgent(BuiltInAgent):
    """Picks uniformly among the legal moves."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def start_game(self, seed: int) -> None:
        self._random = random.Random(seed)  # a new one, as copies of the agent share the old

    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        moves = position.legal_moves()
        chosen = self._random.sample(moves, min(count, len(moves)))
        return Advice(tuple(MoveAdvice(move, None, (move,)) for move in chosen))


class GreedyAgent(BuiltInAgent):
    """Picks the move with the best static value under the classic evaluation."""

    def __init__(self) -> None:
        self._weights = load_evaluator("classic")

    def warm_up(self) -> None:
        self.analyse(Position.start(4))

    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        began = time.perf_counter()
        squares, values = value_moves(self._weights, position)
        entries = []
        for best in np.argsort(-values, kind="stable")[:count]:
            move = coded_move(*squares[best])
            entries.append(MoveAdvice(move, (1 + float(values[best])) / 2, (move,)))
        return Advice(tuple(entries), len(values), time.perf_counter() - began)
