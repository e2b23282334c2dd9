"""The baselines."""

import functools
import random
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.evaluation.choice import Evaluation, chosen_evaluation
from plyforge.amazons.mcts.greedy import value_moves
from plyforge.amazons.mechanics import coded_move
from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.core.threads import run_together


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
    """Picks the move with the best static value, by default under the classic evaluation."""

    evaluation: Evaluation

    def __init__(self, size: int, options: Mapping[str, Any]) -> None:
        self._size, self.evaluation = size, chosen_evaluation(options, size)

    def warm_up(self) -> None:
        value_moves(self.evaluation.evaluator, Position(self._size, (), ()))

    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        began = time.perf_counter()
        job = functools.partial(value_moves, self.evaluation.evaluator, position)
        squares, values = run_together([job])[0] if self.evaluation.calls_python else job()
        self.evaluation.check()
        entries = []
        for best in np.argsort(-values, kind="stable")[:count]:
            move = coded_move(*squares[best])
            entries.append(MoveAdvice(move, (1 + float(values[best])) / 2, (move,)))
        return Advice(tuple(entries), len(values), time.perf_counter() - began)
