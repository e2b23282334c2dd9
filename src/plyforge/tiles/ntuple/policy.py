"""A network's move, one slide deep.

A network's speed is bound by memory latency. So a move has two halves: `look_ahead` finds the
afterstates and asks for their weights, and `best_move` reads them. Between a game's two halves
the thread works on another game, while the weights arrive.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import Struct, signed, unsigned
from plyforge.core.jit import inline
from plyforge.tiles.episode import Fields
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, slide_all
from plyforge.tiles.ntuple.evaluator import NetworkEvaluator
from plyforge.tiles.ntuple.lookup import (
    INDEX_ROW,
    find_indices,
    find_stage,
    prefetch_features,
    value_at,
)
from plyforge.tiles.policies import Policy

GAMES_IN_FLIGHT = 2  # more crowd each other out of the cache and the TLB
LOOK_AHEAD_FIELDS: Fields = [
    ("indices", np.uint32, (4, INDEX_ROW)),  # [move, feature]
    ("stages", np.uint64, (4,)),  # [move]
    ("legal", np.uint64, (4,)),  # the first `choices` of these are the legal moves
    ("choices", np.int64),
]


class _Network(NamedTuple):
    evaluator: NetworkEvaluator


class NetworkPolicy(Policy, _Network):
    @inline
    def look_ahead(self, game: Mechanics, episode: Struct) -> None:
        network = self.evaluator.lookup.fixed()
        slide_all(game, episode.board, episode.afters, episode.rewards)
        choices = unsigned(0)
        for move in range(4):
            episode.legal[choices] = move
            choices += unsigned(episode.rewards[move] != ILLEGAL)
        episode.choices = choices
        for choice in range(episode.choices):
            move = episode.legal[choice]
            find_indices(network, episode.afters[move], episode.indices[move])
            episode.stages[move] = find_stage(network, episode.afters[move])
        for choice in range(episode.choices):
            move = episode.legal[choice]
            weights = network.weights[episode.stages[move]]
            prefetch_features(weights, episode.indices[move], network.features, 1)

    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        return self.best_move(episode)[0]

    @inline
    def best_move(self, episode: Struct) -> tuple[int, float]:
        """The best move and its value; ILLEGAL and the terminal value at a game's end."""
        if episode.choices == 0:
            return ILLEGAL, self.evaluator.terminal_value()
        network = self.evaluator.lookup.fixed()
        best, best_value = signed(episode.legal[0]), -np.inf
        for choice in range(episode.choices):
            move = episode.legal[choice]
            value = value_at(network, episode.stages[move], episode.indices[move])
            value = self.evaluator.move_value(episode.rewards[move], value)
            best += (signed(move) - best) * (value > best_value)  # a branch would be a coin toss
            best_value = max(best_value, value)
        return best, best_value
