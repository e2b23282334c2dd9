"""Fitting an evaluator to examples, by Adam (Kingma and Ba, 2015) on the cross-entropy.

The networks have a few thousand weights, so NumPy is enough and PyTorch is not needed.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.amazons.evaluation.features import CONTESTED
from plyforge.amazons.evaluation.scoring import PHASES
from plyforge.core.arrays import F32

_BETA1, _BETA2 = 0.9, 0.999
_WARM_UP_STEPS = 200

Parts = Mapping[str, F32]  # each is [unit, input]


def phase_blends(features: F32) -> F32:
    """[example, phase]"""
    blends: F32 = BLENDS[features[:, CONTESTED].astype(int)]
    return blends


def loss_and_slopes(totals: NDArray[Any], targets: NDArray[Any]) -> tuple[float, F32]:
    """The mean loss of the values that these sums give, and its derivative by each as a column."""
    length = np.sqrt(1 + totals**2)
    values = totals / length
    chances = np.clip((1 + values) / 2, 1e-6, 1 - 1e-6)
    loss = -np.mean((1 + targets) * np.log(chances) + (1 - targets) * np.log1p(-chances)) / 2
    return float(loss), ((values - targets) / (length * len(targets)))[:, None]


# [contested squares, phase]
BLENDS = np.column_stack(
    [np.interp(np.arange(101), PHASES, share) for share in np.eye(len(PHASES))]
).astype(np.float32)


class Fitter:
    """Steps are taken as if the features were whitened. They are nested counts of the same
    squares, so strongly correlated that plain Adam would take many times as long."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self.steps = parts, 0
        self._bases = {n: np.eye(part.shape[1], dtype=np.float32) for n, part in parts.items()}
        self._means = {name: np.zeros(part.shape, np.float32) for name, part in parts.items()}
        self._squares = {name: np.zeros(part.shape, np.float32) for name, part in parts.items()}

    def whiten(self, samples: Parts) -> None:
        """Before the first step. A sample is [example, input], for a part's first inputs."""
        for name, sample in samples.items():
            self._bases[name][: sample.shape[1], : sample.shape[1]] = _whitening(sample)

    def arrays(self) -> dict[str, F32]:
        """All its state but `steps`, to be saved or filled in."""
        kinds: dict[str, Parts] = {
            "basis": self._bases,
            "mean": self._means,
            "square": self._squares,
        }
        return {f"{kind}.{name}": own[name] for kind, own in kinds.items() for name in own}

    def step(self, gradients: Parts, rate: float) -> None:
        self.steps += 1
        rate *= min(self.steps / _WARM_UP_STEPS, 1)
        rate *= (1 - _BETA2**self.steps) ** 0.5 / (1 - _BETA1**self.steps)
        for name, gradient in gradients.items():
            part, basis = self._parts[name], self._bases[name]
            mean, square = self._means[name], self._squares[name]
            whitened = gradient @ basis
            mean += (1 - _BETA1) * (whitened - mean)
            square += (1 - _BETA2) * (whitened**2 - square)
            part -= rate * (mean / (np.sqrt(square) + 1e-8)) @ basis.T


def _whitening(sample: F32) -> F32:
    moments = sample.T.astype(float) @ sample / len(sample)
    variances, axes = np.linalg.eigh(moments)
    whitening: F32 = ((axes / np.sqrt(variances + 0.1)) @ axes.T).astype(np.float32)
    return whitening
