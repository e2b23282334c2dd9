"""Counting how often games read each weight, which tells compression what matters."""

from typing import NamedTuple

from plyforge.core.arrays import F32, I64, U8, Struct, signed
from plyforge.core.jit import inline
from plyforge.tiles.agent import CompiledAgent
from plyforge.tiles.mechanics import Mechanics
from plyforge.tiles.ntuple.network import Network, NetworkAgent
from plyforge.tiles.ntuple.policy import NetworkPolicy
from plyforge.tiles.policies import Policy
from plyforge.tiles.rules import Game


class ReadCounter(NetworkAgent):
    def __init__(self, network: Network, reads: F32) -> None:
        super().__init__(network)
        self._reads = reads

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        policy = CountingPolicy(self.model.policy(game), self._reads)
        return super().compile(game, start, stop)._replace(policy=policy)


class _Counts(NamedTuple):
    player: NetworkPolicy
    reads: F32  # [stage, index]


class CountingPolicy(Policy, _Counts):
    @inline
    def look_ahead(self, game: Mechanics, episode: Struct) -> None:
        self.player.look_ahead(game, episode)

    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        for choice in range(episode.choices):
            move = episode.legal[choice]
            for feature in range(self.player.evaluator.lookup.features):
                # A later stage may have read the weight of any stage before it.
                for stage in range(signed(episode.stages[move]) + 1):
                    self.reads[stage, episode.indices[move, feature]] += 1
        return self.player.choose(game, episode)
