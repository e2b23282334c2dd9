"""The course's player: a network that learns from the games that it plays."""

from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from plyforge.core.arrays import I64, U8, Struct, unsigned
from plyforge.core.jit import inline
from plyforge.core.memory import require_memory, zeros
from plyforge.tiles.agent import CompiledAgent
from plyforge.tiles.agents.searching import Expectimax
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.mechanics import ILLEGAL, Mechanics
from plyforge.tiles.ntuple.lookup import value_at
from plyforge.tiles.ntuple.network import Network, NetworkAgent
from plyforge.tiles.ntuple.policy import LOOK_AHEAD_FIELDS, NetworkPolicy
from plyforge.tiles.ntuple.settings import delayed_horizon
from plyforge.tiles.ntuple.trace import Trace, new_trace
from plyforge.tiles.ntuple.update import PlainTD, TemporalCoherence, UpdateRule, trust_weights
from plyforge.tiles.policies import Policy
from plyforge.tiles.rules import Game


@dataclass(frozen=True)
class Learning:
    alpha: float  # the rate of each weight, as in the framework; 0 for no learning
    method: str
    lambda_: float
    depth: int  # of the search that picks the moves

    def __str__(self) -> str:
        searching = f" and depth={self.depth}" * (self.depth > 1)
        return f"{self.method.upper()}({self.lambda_:g}) at alpha={self.alpha:g}{searching}"


class LearningAgent(NetworkAgent):
    """It learns only in compiled games."""

    def __init__(self, network: Network, learning: Learning) -> None:
        super().__init__(network)
        self._learning = learning
        if learning.method == "tc":
            require_memory(3 * network.weights.nbytes, "TC's tables", "Give fewer ranks.")

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        network, (alpha, method, decay, depth) = self.model, vars(self._learning).values()
        player = chooser = network.policy(game)
        rule: UpdateRule = PlainTD(shares := np.ones(network.layout.reads, np.float32))
        if method == "tc":
            # At TC's full rate, a weight that a board reads twice must not move twice as far.
            shares = network.layout.shares() * network.layout.reads
            rule = TemporalCoherence(shares, sums := zeros((*network.weights.shape, 2), np.float32))
            trust_weights(network.weights, network.layout.reads, sums)
        if depth > 1:
            search = Expectimax(game, model=network, depth=depth).compile(game, start, stop)
            chooser = cast(Any, search.policy)
        trace = new_trace(decay, delayed_horizon(decay))
        fields = [*LOOK_AHEAD_FIELDS, *trace.fields(len(shares)), ("errors", np.float64)]
        policy = LearningPolicy(player, chooser, rule, trace, alpha)
        return CompiledAgent(policy, new_episodes(1, fields))


class _Learning(NamedTuple):
    player: NetworkPolicy
    chooser: Policy  # the same, or a search
    rule: UpdateRule
    trace: Trace
    alpha: float


class LearningPolicy(Policy, _Learning):
    """The target is the value of the move that is made, whichever way it was chosen."""

    @inline
    def look_ahead(self, game: Mechanics, episode: Struct) -> None:
        self.player.look_ahead(game, episode)

    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        evaluator, latest = self.player.evaluator, episode.moves - 1
        move, target = self.chooser.choose(game, episode), evaluator.terminal_value()
        network, made = evaluator.lookup.fixed(), unsigned(move & 3)
        if move != ILLEGAL:
            value = value_at(network, episode.stages[made], episode.indices[made])
            target = evaluator.move_value(episode.rewards[made], value)
            self.trace.push(network, episode, made)
        self.trace.note_outcome(episode, latest, episode.rewards[made], target)
        self.trace.learn(evaluator, self.rule, episode, latest, move == ILLEGAL, self.alpha)
        return move
