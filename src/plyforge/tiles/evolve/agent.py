"""The agent that an evolved network makes."""

import functools
import threading
from collections.abc import Callable

from plyforge.core.arrays import I64, U8
from plyforge.core.pickling import Picklable
from plyforge.tiles.agent import BuiltInAgent, CompiledAgent
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.evolve.games import EvolvedPolicy, choose_on_board
from plyforge.tiles.evolve.inference import STUCK
from plyforge.tiles.mechanics import ILLEGAL
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.tables import general_mechanics


class EvolvedAgent(BuiltInAgent, Picklable):
    """A network that scores moves has its outputs for values, with no reward added."""

    def __init__(
        self, game: Game, new_policy: Callable[[Game], EvolvedPolicy], can_get_stuck: bool
    ) -> None:
        self._new_policy, self.can_get_stuck = new_policy, can_get_stuck
        self._evaluate(Board(game))  # compiles or loads its kernel here, off any clock

    def move_values(self, board: Board) -> dict[Move, float]:
        return self._evaluate(board)[0]

    def is_stuck(self, board: Board) -> bool:
        return self.can_get_stuck and self._evaluate(board)[1] == STUCK

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        policy = self._new_policy(game)._replace(can_get_stuck=self.can_get_stuck)
        return CompiledAgent(policy, new_episodes())

    @functools.cached_property
    def _thread_local(self) -> threading.local:
        return threading.local()

    def _evaluate(self, board: Board) -> tuple[dict[Move, float], int]:
        """The legal moves' values, and the network's choice."""
        own = self._thread_local
        if getattr(own, "game", None) != board.game:
            own.policy, own.episodes = self._new_policy(board.game), new_episodes()
            own.game = board.game
        own.episodes["board"] = to_bytes(board)
        choice = choose_on_board(general_mechanics(board.game), own.policy, own.episodes)
        rewards, values = own.episodes[0]["rewards"].tolist(), own.policy.values.tolist()
        return {move: values[move] for move in Move if rewards[move] != ILLEGAL}, choice
