"""The agents that need no model."""

import random

from plyforge.core.arrays import I64, U8
from plyforge.tiles.agent import BuiltInAgent, CompiledAgent
from plyforge.tiles.board import Board
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.policies import GreedyPolicy, RandomPolicy
from plyforge.tiles.rules import Game, Move


class GreedyAgent(BuiltInAgent):
    """Takes the largest reward."""

    def move_values(self, board: Board) -> dict[Move, float]:
        return {move: float(reward) for move, (_, reward) in board.afterstates().items()}

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        return CompiledAgent(GreedyPolicy(), new_episodes())


class RandomAgent(GreedyAgent):
    """Takes any legal move. Its values are the rewards, which it ignores."""

    follows_values = False

    def __init__(self) -> None:
        self._random = random.Random()

    def start_game(self, seed: int) -> None:
        self._random.seed(seed)

    def choose(self, board: Board) -> Move:
        return self._random.choice(board.legal_moves() or [super().choose(board)])

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        return CompiledAgent(RandomPolicy(), new_episodes())
