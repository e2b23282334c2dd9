"""The one TD update, and the rules by which it moves the weights.

TD(0) follows Szubert and Jaskowski (2014), and temporal-coherence (TC) learning Jaskowski (2018).
Threads share the weights and take no locks: now and then an update is lost, which costs less than
a lock would.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, U32, Struct, Structs, signed
from plyforge.core.intrinsics import claim
from plyforge.core.jit import inline, routine
from plyforge.core.memory import zeros
from plyforge.core.simd import VECTOR_WIDTH, load_vector, store_vector
from plyforge.tiles.ntuple.lookup import (
    Lookup,
    for_features,
    prefetch_features,
    promoted_weight,
    value_at,
)

MAX_BURST = 256

_TINY = np.float32(1e-20)  # makes an untouched weight's coherence 1, with no branch
_TRUST = 64  # a trained weight's cancelled errors, in values of a board
_CLAIM_AHEAD = 3  # updates of a burst
_BURST = np.dtype(
    [
        ("indices", np.uint32, (MAX_BURST, VECTOR_WIDTH)),
        ("changes", np.float32, (MAX_BURST,)),
        ("count", np.int64),
    ]
)


class UpdateRule:
    """A named tuple with compiled methods."""

    def apply(self, network: Lookup, stage: int, indices: U32, alpha: float, error: float) -> None:
        raise NotImplementedError

    @inline
    def prefetch(self, network: Lookup, stage: int, indices: U32) -> None:
        """Ask for what a later update of this board will read."""

    @inline
    def flush(self, network: Lookup) -> None:
        """Make any update that it has held back."""


@inline
def td_update(
    network: Lookup, rule: UpdateRule, stage: int, indices: U32, target: float, alpha: float
) -> float:
    """Move the value of the board that has these indices towards a target. Returns the TD error."""
    error = target - value_at(network, stage, indices)
    apply_error(network, rule, stage, indices, error, alpha)
    return error


@inline
def apply_error(
    network: Lookup, rule: UpdateRule, stage: int, indices: U32, error: float, alpha: float
) -> None:
    if stage > 0:
        _promote(network.weights, signed(stage), indices, network.features)
    rule.apply(network, stage, indices, alpha, error)


@routine
def _promote(weights: F32, stage: int, indices: U32, features: int) -> None:
    for feature in range(features):
        weights[stage, indices[feature]] = promoted_weight(weights, stage, indices[feature])


class _Shares(NamedTuple):
    shares: F32  # [feature]: its part of an update


class PlainTD(UpdateRule, _Shares):
    @inline
    def apply(self, network: Lookup, stage: int, indices: U32, alpha: float, error: float) -> None:
        arrays = network.weights[stage], indices, self.shares
        for_features(_td_step, network.features, np.float32(alpha * error), arrays)


@inline
def _td_step(feature: int, change: float, weights: F32, indices: U32, shares: F32) -> float:
    weights[indices[feature]] += change * shares[feature]
    return change


class _Sums(NamedTuple):
    shares: F32
    sums: F32  # [stage, index, 2]: of each weight's errors, and of their sizes


class TemporalCoherence(UpdateRule, _Sums):
    """Each weight moves as in plain TD, times the share of its errors that have not cancelled."""

    @inline
    def apply(self, network: Lookup, stage: int, indices: U32, alpha: float, error: float) -> None:
        arrays = network.weights[stage], indices, self.shares, self.sums[stage], np.float32(error)
        for_features(_tc_step, network.features, np.float32(alpha * error), arrays)

    @inline
    def prefetch(self, network: Lookup, stage: int, indices: U32) -> None:
        prefetch_features(self.sums[stage], indices, network.features, 2)


def trust_weights(weights: F32, reads: int, sums: F32) -> None:
    """TC's empty counters mean the full rate, so they start as if past errors had cancelled."""
    if len(sums):
        gross = sums[..., 1]
        np.abs(weights, out=gross)
        gross *= _TRUST * reads


@inline
def _tc_step(
    feature: int, change: float, weights: F32, indices: U32, shares: F32, sums: F32, error: float
) -> float:
    index = indices[feature]
    net, gross = sums[index, 0], sums[index, 1]
    sums[index, 0], sums[index, 1] = net + error, gross + abs(error)
    # Another thread may have written one sum and not yet the other.
    weights[index] += change * shares[feature] * (abs(net) + _TINY) / (max(gross, abs(net)) + _TINY)
    return change


class _Held(NamedTuple):
    shares: F32
    burst: int  # how many updates to hold back
    held: Structs  # [1]


class BurstTD(UpdateRule, _Held):
    """Plain TD for one of several threads, on 32 features in one stage.

    Cores that write the same weights take turns at them, and a burst of updates needs fewer turns.
    """

    @inline
    def apply(self, network: Lookup, stage: int, indices: U32, alpha: float, error: float) -> None:
        held = self.held[0]
        store_vector(held.indices[held.count], 0, load_vector(indices, 0))
        held.changes[held.count] = alpha * error
        held.count += 1
        if held.count == self.burst:
            self.flush(network)

    @inline
    def flush(self, network: Lookup) -> None:
        _apply_burst(network.weights[0], self.shares, self.held[0])


def new_burst_td(shares: F32, burst: int) -> BurstTD:
    return BurstTD(shares, min(burst, MAX_BURST), zeros(1, _BURST))


@routine
def _apply_burst(weights: F32, shares: F32, held: Struct) -> None:
    for place in range(held.count):
        coming = held.indices[min(place + _CLAIM_AHEAD, held.count - 1)]
        for_features(_claim_weight, VECTOR_WIDTH, None, (weights, coming))
        arrays = weights, held.indices[place], shares
        for_features(_td_step, VECTOR_WIDTH, held.changes[place], arrays)
    held.count = 0


@inline
def _claim_weight(feature: int, state: None, weights: F32, indices: U32) -> None:
    claim(weights, indices[feature])
