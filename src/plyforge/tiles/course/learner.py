"""The course's player: a network that learns by TD(0) from the games that it plays."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, U8, Struct, unsigned
from plyforge.core.jit import inline
from plyforge.tiles.agent import CompiledAgent
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.mechanics import Mechanics
from plyforge.tiles.ntuple.network import Network, NetworkAgent
from plyforge.tiles.ntuple.policy import LOOK_AHEAD_FIELDS, NetworkPolicy
from plyforge.tiles.ntuple.trace import Trace, new_trace
from plyforge.tiles.ntuple.update import PlainTD, td_update
from plyforge.tiles.policies import Policy
from plyforge.tiles.rules import Game


class LearningAgent(NetworkAgent):
    """It learns only in compiled games. `alpha` is the rate of each weight, as in the framework."""

    def __init__(self, network: Network, alpha: float) -> None:
        super().__init__(network)
        self._alpha = alpha

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        rule = PlainTD(np.ones(len(self.model.layout.features), np.float32))
        policy = LearningPolicy(self.model.policy(game), rule, new_trace(0.0, 1), self._alpha)
        return CompiledAgent(
            policy, new_episodes(1, LOOK_AHEAD_FIELDS + policy.trace.fields(len(rule.shares)))
        )


class _Learning(NamedTuple):
    player: NetworkPolicy
    rule: PlainTD
    trace: Trace
    alpha: float


class LearningPolicy(Policy, _Learning):
    @inline
    def look_ahead(self, game: Mechanics, episode: Struct) -> None:
        self.player.look_ahead(game, episode)

    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        network = self.player.evaluator.lookup.fixed()
        move, target = self.player.best_move(episode)
        if episode.moves:
            slot = self.trace.slot(episode.moves - 1)
            stage, indices = episode.past_stages[slot], episode.past_indices[slot]
            td_update(network, self.rule, stage, indices, target, self.alpha)
        self.trace.push(network, episode, unsigned(move & 3))
        return move
