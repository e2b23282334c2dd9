"""Fitting an evaluator to examples, by Adam (Kingma and Ba, 2015) on the cross-entropy.

The network has a few thousand weights, so NumPy is enough and PyTorch is not needed.
"""

import numpy as np

from plyforge.amazons.evaluation.features import CONTESTED, FEATURES, ONE
from plyforge.amazons.evaluation.scoring import PHASES, TERM_COUNT, Weights
from plyforge.core.arrays import F32

_BETA1, _BETA2 = 0.9, 0.999
_WARM_UP_STEPS = 200


def with_units(classic: Weights, units: tuple[int, int], rng: np.random.Generator) -> Weights:
    """Add a random network with zero output weights, which leaves the values unchanged."""
    first, second = units
    parts = (
        rng.normal(0, 0.02, (first, FEATURES)),
        rng.normal(0, (first + 1) ** -0.5, (second, first + 1)),
        np.pad(classic.phases, ((0, 0), (0, second))),
    )
    return Weights(*(part.astype(np.float32) for part in parts))


def loss_and_gradients(weights: Weights, inputs: F32, targets: F32) -> tuple[float, Weights]:
    """The forward pass is that of `scoring.score_lanes`."""
    features, terms = inputs[:, :FEATURES], inputs[:, FEATURES:]
    hidden = np.hstack([np.maximum(features @ weights.first.T, 0), features[:, ONE:]])
    last = np.hstack([terms, np.maximum(hidden @ weights.second.T, 0)])
    blend = _BLENDS[features[:, CONTESTED].astype(int)]
    blended = blend @ weights.phases
    total = np.einsum("ij,ij->i", last, blended)
    length = np.sqrt(1 + total**2)
    values = total / length
    chances = np.clip((1 + values) / 2, 1e-6, 1 - 1e-6)
    loss = -np.mean((1 + targets) * np.log(chances) + (1 - targets) * np.log1p(-chances)) / 2

    d_total = ((values - targets) / (length * len(targets)))[:, None]
    d_second = d_total * blended[:, TERM_COUNT:] * (last[:, TERM_COUNT:] > 0)
    d_first = (d_second @ weights.second * (hidden > 0))[:, :-1]
    return float(loss), Weights(
        d_first.T @ features, d_second.T @ hidden, (blend * d_total).T @ last
    )


# [contested squares, phase]
_BLENDS = np.column_stack(
    [np.interp(np.arange(101), PHASES, share) for share in np.eye(len(PHASES))]
).astype(np.float32)


class Fitter:
    """Steps are taken as if the features were whitened. They are nested counts of the same
    squares, so strongly correlated that plain Adam would take many times as long."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.steps = weights, 0
        self._bases = [np.eye(part.shape[1], dtype=np.float32) for part in weights]
        self._means = [np.zeros_like(part) for part in weights]
        self._squares = [np.zeros_like(part) for part in weights]

    def whiten(self, sample: F32) -> None:
        """Before the first step."""
        self._bases[0][:] = _whitening(sample[:, :FEATURES])
        self._bases[2][:TERM_COUNT, :TERM_COUNT] = _whitening(sample[:, FEATURES:])

    def arrays(self) -> dict[str, F32]:
        """All its state but `steps`, to be saved or filled in."""
        kinds = {"basis": self._bases, "mean": self._means, "square": self._squares}
        return {
            f"{kind}.{name}": array
            for kind, arrays in kinds.items()
            for name, array in zip(Weights._fields, arrays, strict=True)
        }

    def step(self, inputs: F32, targets: F32, rate: float) -> None:
        _, gradients = loss_and_gradients(self.weights, inputs, targets)
        self.steps += 1
        rate *= min(self.steps / _WARM_UP_STEPS, 1)
        rate *= (1 - _BETA2**self.steps) ** 0.5 / (1 - _BETA1**self.steps)
        parts = zip(self.weights, gradients, self._bases, self._means, self._squares, strict=True)
        for part, gradient, basis, mean, square in parts:
            whitened = gradient @ basis
            mean += (1 - _BETA1) * (whitened - mean)
            square += (1 - _BETA2) * (whitened**2 - square)
            part -= rate * (mean / (np.sqrt(square) + 1e-8)) @ basis.T


def _whitening(sample: F32) -> F32:
    moments = sample.T.astype(float) @ sample / len(sample)
    variances, axes = np.linalg.eigh(moments)
    whitening: F32 = ((axes / np.sqrt(variances + 0.1)) @ axes.T).astype(np.float32)
    return whitening
