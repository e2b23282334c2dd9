"""Ratings from a round robin, by Bradley and Terry's (1952) model, which is Elo's."""

import math

import numpy as np

from plyforge.core.arrays import F64
from plyforge.core.statistics import Z_95

_ELO_PER_LOGIT = 400 / math.log(10)
_STEPS = 100


def ratings(wins: F64) -> tuple[F64, F64]:
    """Each player's Elo against the field's mean, and half the width of its 95% interval.

    `wins[a, b]` counts a's wins against b. Each player has one drawn game more, spread over its
    opponents, so that a clean sweep has a finite rating.
    """
    count = len(wins)
    wins = wins + (1 - np.eye(count)) * 0.5 / (count - 1)
    games, strengths = wins + wins.T, np.zeros(count)
    for _ in range(_STEPS):  # Newton's method
        expected = 1 / (1 + np.exp(strengths[None, :] - strengths[:, None]))
        weights = games * expected * expected.T
        covariance = np.linalg.pinv(np.diag(weights.sum(1)) - weights, 1e-10, hermitian=True)
        step = covariance @ (wins - games * expected).sum(1)
        strengths += step / max(np.abs(step).max(), 1)
    return _ELO_PER_LOGIT * strengths, _ELO_PER_LOGIT * Z_95 * np.sqrt(np.diag(covariance))
