"""An episode's latest afterstates, kept for delayed TD(lambda) (Jaskowski, 2018)."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import Struct, unsigned
from plyforge.core.jit import inline
from plyforge.core.simd import VECTOR_WIDTH, load_vector, store_vector
from plyforge.tiles.episode import Fields
from plyforge.tiles.evaluator import Evaluator
from plyforge.tiles.ntuple.lookup import INDEX_ROW, Lookup

MAX_HORIZON = 31

_RING = MAX_HORIZON + 1
TRACE_FIELDS: Fields = [
    ("past_indices", np.uint32, (_RING, INDEX_ROW)),
    ("past_stages", np.uint64, (_RING,)),
    ("past_rewards", np.int64, (_RING,)),  # of the slide that followed the afterstate
    ("past_targets", np.float64, (_RING,)),  # that slide's value, which is the one-step target
]


class Trace(NamedTuple):
    """Step `n` is the afterstate of an episode's slide `n`, counted from 0."""

    decay: float  # lambda
    horizon: int  # how many slides an afterstate waits for its update; 1 is TD(0)
    mask: int  # a ring no larger than needed stays in the cache

    @inline
    def slot(self, step: int) -> int:
        return unsigned(step & self.mask)

    @inline
    def push(self, network: Lookup, episode: Struct, move: int) -> None:
        """Keep the afterstate of the move that is about to be made."""
        slot = self.slot(episode.moves)
        chosen, kept = episode.indices[move], episode.past_indices[slot]
        for block in range(len(network.terms)):
            store_vector(kept, block * VECTOR_WIDTH, load_vector(chosen, block * VECTOR_WIDTH))
        episode.past_stages[slot] = episode.stages[move]

    @inline
    def note_outcome(self, episode: Struct, step: int, reward: int, target: float) -> None:
        episode.past_rewards[self.slot(step)] = reward
        episode.past_targets[self.slot(step)] = target

    @inline
    def lambda_return(
        self, evaluator: Evaluator, episode: Struct, step: int, latest: int, target: float
    ) -> float:
        """The lambda-return of one afterstate, cut off at the latest, whose own is `target`."""
        for earlier in range(latest - 1, step - 1, -1):
            slot = self.slot(earlier)
            followed = evaluator.move_value(episode.past_rewards[slot], target)
            target = (1 - self.decay) * episode.past_targets[slot] + self.decay * followed
        return target


def new_trace(decay: float, horizon: int) -> Trace:
    return Trace(decay, horizon, (1 << horizon.bit_length()) - 1)
