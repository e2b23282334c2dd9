"""Learning the weights of an evaluator of counts, from the positions that were played."""

import numpy as np

from plyforge.amazons.evaluation.features import CONTESTED, FEATURES, ONE
from plyforge.amazons.evaluation.scoring import TERM_COUNT, Weights
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.amazons.training.examples import inputs_of
from plyforge.amazons.training.fitting import Parts, loss_and_slopes, phase_blends
from plyforge.core.arrays import F32, Structs
from plyforge.core.modelfile import Tensors

_UNITS = (32, 8)  # in the hidden layers


def with_units(classic: Weights, rng: np.random.Generator) -> Weights:
    """Add a random network with zero output weights, which leaves the values unchanged."""
    first, second = _UNITS
    parts = (
        rng.normal(0, 0.02, (first, FEATURES)),
        rng.normal(0, (first + 1) ** -0.5, (second, first + 1)),
        np.pad(classic.phases, ((0, 0), (0, second))),
    )
    return Weights(*(part.astype(np.float32) for part in parts))


class CountLearner:
    ROW = np.dtype([("inputs", np.float32, FEATURES + TERM_COUNT), ("targets", np.float32)])
    WINDOW, BATCH, REUSE, RATE, GAMES_PER_ROUND = 400_000, 512, 12, 0.003, 16

    def __init__(self, weights: Weights) -> None:
        self.parts: Parts = weights._asdict()
        self._weights = weights

    def weights(self) -> Weights:
        return self._weights

    def rows_of(self, examples: Structs) -> Structs:
        played = examples[examples["is_played"] > 0]
        features, terms, _ = inputs_of(played)
        rows = np.empty(len(played), self.ROW)
        rows["inputs"] = np.hstack([features[:, :FEATURES], terms])
        rows["targets"] = played["target"]
        return rows

    def tensors_of(self, rows: Structs) -> dict[str, F32]:
        return {name: rows[name] for name in ("inputs", "targets")}

    def restore(self, rows: Structs, tensors: Tensors) -> None:
        for name, array in self.tensors_of(rows).items():
            array[:] = tensors[name].reshape(array.shape)
            if not np.isfinite(array).all():
                raise ValueError(f"{name} holds a value that is not finite")
        if not np.isin(rows["inputs"][:, CONTESTED], range(LARGEST_SIZE**2)).all():
            raise ValueError("an example is not a position")

    def samples(self, rows: Structs) -> Parts:
        return {"first": rows["inputs"][:, :FEATURES], "phases": rows["inputs"][:, FEATURES:]}

    def loss_and_gradients(self, rows: Structs) -> tuple[float, Parts]:
        """The forward pass is that of `Weights.score`."""
        first, second, phases = self.parts.values()
        features, terms = self.samples(rows).values()
        hidden = np.hstack([np.maximum(features @ first.T, 0), features[:, ONE:]])
        last = np.hstack([terms, np.maximum(hidden @ second.T, 0)])
        blend = phase_blends(features)
        blended = blend @ phases
        loss, d_total = loss_and_slopes(np.einsum("ij,ij->i", last, blended), rows["targets"])
        d_second = d_total * blended[:, TERM_COUNT:] * (last[:, TERM_COUNT:] > 0)
        d_first = (d_second @ second * (hidden > 0))[:, :-1]
        gradients = d_first.T @ features, d_second.T @ hidden, (blend * d_total).T @ last
        return loss, dict(zip(self.parts, gradients, strict=True))
