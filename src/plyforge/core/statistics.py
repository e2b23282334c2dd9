"""95% confidence intervals."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

Interval = tuple[float, float]

Z_95 = NormalDist().inv_cdf(0.975)
_T_FOR_FEW = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}


def mean_interval(samples: ArrayLike) -> Interval | None:
    """Student's interval for the mean. One sample has none."""
    values = np.asarray(samples)
    if len(values) < 2:
        return None
    mean = float(values.mean())
    margin = _t_quantile(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return mean - margin, mean + margin


def difference_interval(samples: ArrayLike, others: ArrayLike) -> Interval | None:
    """Welch's interval for the difference of two means. A single sample counts as exact."""
    both = np.asarray(samples), np.asarray(others)
    spreads = [(float(own.var(ddof=1)) / len(own), len(own) - 1) for own in both if len(own) > 1]
    if not spreads:
        return None
    variance, difference = sum(own for own, _ in spreads), float(both[0].mean() - both[1].mean())
    freedom = variance**2 / sum(own**2 / free for own, free in spreads) if variance else 1
    margin = _t_quantile(max(int(freedom + 1e-9), 1)) * math.sqrt(variance)
    return difference - margin, difference + margin


def rate_interval(successes: int, trials: int) -> Interval:
    """Wilson's interval for a proportion, which stays valid at 0% and 100%."""
    centre = (successes + Z_95**2 / 2) / (trials + Z_95**2)
    margin = (
        Z_95
        * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
        / (trials + Z_95**2)
    )
    return (centre - margin if successes else 0.0, centre + margin if successes < trials else 1.0)


def _t_quantile(freedom: int) -> float:
    """Fisher's series for the 97.5% point; importing SciPy would double a command's start-up."""
    if freedom in _T_FOR_FEW:
        return _T_FOR_FEW[freedom]
    terms = (
        (Z_95**3 + Z_95) / 4,
        (5 * Z_95**5 + 16 * Z_95**3 + 3 * Z_95) / 96,
        (3 * Z_95**7 + 19 * Z_95**5 + 17 * Z_95**3 - 15 * Z_95) / 384,
        (79 * Z_95**9 + 776 * Z_95**7 + 1482 * Z_95**5 - 1920 * Z_95**3 - 945 * Z_95) / 92160,
    )
    return Z_95 + sum(term / float(freedom) ** power for power, term in enumerate(terms, 1))
