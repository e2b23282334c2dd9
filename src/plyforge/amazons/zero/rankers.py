"""Ranking the moves in a batch of games, by a network's search or by another agent."""

import math
from typing import Protocol

import numpy as np

from plyforge.amazons.mechanics import square_code
from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.amazons.zero.examples import TARGET_MOVES
from plyforge.amazons.zero.planes import QUEEN_FIRST, planes_of
from plyforge.amazons.zero.root import SearchParams
from plyforge.amazons.zero.search import TreeBatch
from plyforge.amazons.zero.simulation import RANKED, Inference
from plyforge.core.arrays import U64, Structs
from plyforge.core.hooks import call


class Ranker(Protocol):
    def __call__(self, states: Structs, keys: U64) -> Structs:
        """Each position's best moves, as `RANKED` [position, move]. `keys` are RNG seeds."""


def search_ranker(evaluate: Inference, tree_batch: TreeBatch, params: SearchParams) -> Ranker:
    """A network's search."""
    return lambda states, keys: tree_batch.search(evaluate, states, keys, params, TARGET_MOVES)


def agent_ranker(agent: BuiltInAgent, count: int) -> Ranker:
    """An agent's `count` best moves."""

    def rank(states: Structs, keys: U64) -> Structs:
        ranked = np.zeros((len(states), TARGET_MOVES), RANKED)
        ranked["log_weight"] = -math.inf
        # An agent gives no margin, so the lead in territory stands in for one.
        leads = planes_of(states, int(states["size"][0]))[..., QUEEN_FIRST].sum(axis=1) + 0.5
        for entries, state, key, lead in zip(ranked, states, keys, leads, strict=True):
            call(agent, "start_game", int(key) >> 32)
            advice = agent.analyse(Position.from_state(state), count=count)
            for place, entry in enumerate(advice.moves):
                squares = [square_code(square) for square in entry.move]
                weight = math.log(entry.visits or 1) if entry.visits or not place else -math.inf
                result = 0.0 if entry.value is None else 2 * entry.value - 1
                entries[place] = (squares, 0, entry.visits, weight, result, lead)
        return ranked

    return rank
