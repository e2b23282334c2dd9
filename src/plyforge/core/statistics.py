"""95% confidence intervals."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
_T_FOR_FEW = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}


def mean_interval(samples: ArrayLike) -> Interval | None:
    """Student's interval for the mean. One sample has none."""
    values = np.asarray(samples)
    if len(values) < 2:
        return None
    mean = float(values.mean())
    margin = _t_quantile(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return mean - margin, mean + margin


def rate_interval(successes: int, trials: int) -> Interval:
    """Wilson's interval for a proportion, which stays honest at 0% and 100%."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    margin = (
        _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    )
    return (centre - margin if successes else 0.0, centre + margin if successes < trials else 1.0)


def _t_quantile(freedom: int) -> float:
    """Fisher's series for the 97.5% point; importing SciPy would double a command's start-up."""
    if freedom in _T_FOR_FEW:
        return _T_FOR_FEW[freedom]
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return _Z + sum(term / float(freedom) ** power for power, term in enumerate(terms, 1))
