"""The baselines."""

import random

from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.players import Analyst
from plyforge.amazons.position import Position


class RandomAgent(Analyst):
    """Every legal move is as likely."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def start_game(self, seed: int) -> None:
        self._random.seed(seed)

    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        moves = position.legal_moves()
        chosen = self._random.sample(moves, min(count, len(moves)))
        return Advice(tuple(MoveAdvice(move, None, (move,)) for move in chosen))
