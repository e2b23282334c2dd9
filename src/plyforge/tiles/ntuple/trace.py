"""An episode's latest afterstates, and the two orders in which TD(lambda) learns from them."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import Struct, unsigned
from plyforge.core.jit import inline, routine
from plyforge.core.simd import VECTOR_WIDTH, load_vector, store_vector
from plyforge.tiles.episode import Fields
from plyforge.tiles.ntuple.evaluator import NetworkEvaluator
from plyforge.tiles.ntuple.lookup import Lookup, prefetch_features, value_at
from plyforge.tiles.ntuple.update import UpdateRule, td_update

MAX_HORIZON = 31  # of delayed updates

_PREFETCH_AHEAD = 2  # steps of a backward pass


class _Ring(NamedTuple):
    decay: float  # lambda
    horizon: int  # how many slides an afterstate waits for its update, at the most
    mask: int  # one less than the ring's length, a power of two


class Trace(_Ring):
    """Step `n` is the afterstate of an episode's slide `n`, counted from 0."""

    def fields(self, features: int) -> Fields:
        """What an episode needs for it. A ring no larger than that stays in the cache."""
        ring, row = self.mask + 1, features + -features % VECTOR_WIDTH
        return [
            ("past_indices", np.uint32, (ring, row)),
            ("past_stages", np.uint64, (ring,)),
            ("past_rewards", np.int64, (ring,)),  # of the slide that followed the afterstate
            ("past_targets", np.float64, (ring,)),  # that slide's value: the one-step target
        ]

    @inline
    def slot(self, step: int) -> int:
        return unsigned(step & self.mask)

    @inline
    def push(self, network: Lookup, episode: Struct, move: int) -> None:
        """Keep the afterstate of the move that is about to be made."""
        slot = self.slot(episode.moves)
        chosen, kept = episode.indices[move], episode.past_indices[slot]
        for block in range((network.features + VECTOR_WIDTH - 1) // VECTOR_WIDTH):
            store_vector(kept, block * VECTOR_WIDTH, load_vector(chosen, block * VECTOR_WIDTH))
        episode.past_stages[slot] = episode.stages[move]

    @inline
    def note_outcome(self, episode: Struct, step: int, reward: int, target: float) -> None:
        episode.past_rewards[self.slot(step)] = reward
        episode.past_targets[self.slot(step)] = target

    def learn(
        self,
        evaluator: NetworkEvaluator,
        rule: UpdateRule,
        episode: Struct,
        latest: int,
        is_last: bool,
        alpha: float,
    ) -> None:
        """Make the updates that are due, now that the outcome of step `latest` is known."""
        raise NotImplementedError


class DelayedTrace(Trace):
    """Each afterstate waits `horizon` slides for its lambda-return (Jaskowski, 2018)."""

    @inline
    def learn(
        self,
        evaluator: NetworkEvaluator,
        rule: UpdateRule,
        episode: Struct,
        latest: int,
        is_last: bool,
        alpha: float,
    ) -> None:
        network, due = evaluator.lookup.fixed(), latest + 1 - self.horizon
        if not is_last:
            newest = self.slot(latest + 1)
            rule.prefetch(network, episode.past_stages[newest], episode.past_indices[newest])
        for step in range(max(due, 0), (latest if is_last else due) + 1):
            target = episode.past_targets[self.slot(latest)]
            for later in range(latest - 1, step - 1, -1):
                followed = evaluator.move_value(episode.past_rewards[self.slot(later)], target)
                one_step = episode.past_targets[self.slot(later)]
                target = (1 - self.decay) * one_step + self.decay * followed
            slot = self.slot(step)
            stage, indices = episode.past_stages[slot], episode.past_indices[slot]
            episode.errors += abs(td_update(network, rule, stage, indices, target, alpha))


class BackwardTrace(Trace):
    """Every `horizon` slides, the afterstates are updated last first (Matsuzaki, 2017).

    Each target then rests on a value that has just been updated, so news travels further back.
    """

    @inline
    def learn(
        self,
        evaluator: NetworkEvaluator,
        rule: UpdateRule,
        episode: Struct,
        latest: int,
        is_last: bool,
        alpha: float,
    ) -> None:
        # The horizon is a power of two.
        if latest >= 0 and (is_last or (latest + 1) & (self.horizon - 1) == 0):
            self._go_back(evaluator, rule, episode, latest, alpha)

    @routine
    def _go_back(
        self,
        evaluator: NetworkEvaluator,
        rule: UpdateRule,
        episode: Struct,
        latest: int,
        alpha: float,
    ) -> None:
        network, first = evaluator.lookup.fixed(), latest & -self.horizon
        target = episode.past_targets[self.slot(latest)]
        for step in range(latest, first - 1, -1):
            slot = self.slot(max(step - _PREFETCH_AHEAD, first))
            stage, indices = episode.past_stages[slot], episode.past_indices[slot]
            prefetch_features(network.weights[stage], indices, network.features, 1)
            rule.prefetch(network, stage, indices)
            slot = self.slot(step)
            stage, indices = episode.past_stages[slot], episode.past_indices[slot]
            episode.errors += abs(td_update(network, rule, stage, indices, target, alpha))
            blend = (1 - self.decay) * value_at(network, stage, indices) + self.decay * target
            target = evaluator.move_value(episode.past_rewards[self.slot(step - 1)], blend)


def new_trace(decay: float, horizon: int, backward: bool = False) -> Trace:
    kind = BackwardTrace if backward else DelayedTrace
    return kind(decay, horizon, (1 << horizon.bit_length()) - 1)
