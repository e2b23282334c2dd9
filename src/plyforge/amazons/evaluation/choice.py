"""An agent's `model` option and its terms' weights: what values its positions."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plyforge.amazons.evaluation.batch import BATCH, Evaluator, fill_lanes
from plyforge.amazons.evaluation.features import CONTESTED
from plyforge.amazons.evaluation.functions import PositionFunction, sample_states
from plyforge.amazons.evaluation.models import (
    BUNDLED_NAMES,
    LARGEST_WEIGHT,
    AnyWeights,
    classic_weights,
    load_evaluator,
    stored_terms,
)
from plyforge.amazons.evaluation.own import FunctionEvaluator, OutsideEvaluator, TermsEvaluator
from plyforge.amazons.evaluation.scoring import PHASES, TERMS, Weights
from plyforge.amazons.evaluation.view import drawn_boards
from plyforge.amazons.position import Position
from plyforge.core.arrays import F32, F64, Struct, Structs
from plyforge.core.callbacks import VALUES, Callback, batch_answer
from plyforge.core.checks import real_number
from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.jit import kernel
from plyforge.core.memory import zeros
from plyforge.core.modelfile import read_file
from plyforge.core.pickling import Picklable
from plyforge.core.specs import import_object, names_object, switch

WEIGHT_OPTIONS = (*TERMS, "others")
MODEL_OPTIONS = ("model", *WEIGHT_OPTIONS)

_OUTLIER = 100  # times the usual distance from an even position's value
_USUAL_TOTAL = 1.0  # that a user's function is scaled to, in the more lopsided of random positions


class Explanation(NamedTuple):
    terms: dict[str, float]  # for the side to move, with their weights multiplied in
    weights: dict[str, float] | None


class Evaluation(Picklable):
    """It owns any code that its evaluator calls."""

    calls_python = False  # then its kernels are slow, and must run off the main thread

    @property
    def evaluator(self) -> Evaluator:
        raise NotImplementedError

    def check(self) -> None:
        """Raise an `AgentError` if the evaluator has failed in a kernel, which cannot raise."""

    def recover(self) -> None:
        """A new piece of work begins, so forget a failure that has been reported."""

    def explain(self, position: Position) -> Explanation | None:
        return None

    def with_weights(self, options: Mapping[str, str]) -> "Evaluation":
        raise InputError(f"{min(options)} is for the classic terms, and this is another model.")


class WeightedTerms(Evaluation):
    """The classic terms, beside a network's units or else beside terms of the user's own."""

    def __init__(self, weights: AnyWeights, own: tuple[PositionFunction, ...] = ()) -> None:
        self.weights, self.own = weights, own

    @property
    def evaluator(self) -> Evaluator:
        if not self.own:
            return self.weights
        phases = np.pad(self.weights.phases, ((0, 0), (0, len(self.own) % 2)))
        return TermsEvaluator(phases, np.array([term.address for term in self.own], np.int64))

    def check(self) -> None:
        for term in self.own:
            term.check()

    def measures(self, states: Structs) -> tuple[F32, F32]:
        """By position: its terms and units, before their weights; and its contested squares."""
        terms = np.zeros((len(states), self.weights.phases.shape[1]), np.float32)
        contested = np.zeros(len(states), np.float32)
        _measure(self.evaluator, np.ascontiguousarray(states), zeros(1, BATCH), terms, contested)
        self.check()
        return terms, contested

    def explain(self, position: Position) -> Explanation:
        (measures,), (contested,) = self.measures(position.to_state())
        weights = [float(np.interp(contested, PHASES, each)) for each in self.weights.phases.T]
        names, parts = [*TERMS, *(term.name for term in self.own)], measures * weights
        terms = dict(zip(names, parts.tolist(), strict=False))
        if len(parts) > len(names):
            terms["network"] = float(parts[len(names) :].sum())
        return Explanation(terms, dict(zip(names, weights, strict=False)))

    def with_weights(self, options: Mapping[str, str]) -> Evaluation:
        if not isinstance(self.weights, Weights) or len(self.weights.first):
            return super().with_weights(options)
        phases = self.weights.phases.copy()
        phases *= switch("others", options.get("others", "on"))
        for name in options.keys() & TERMS:
            if len(given := str(options[name]).split("/")) not in (1, len(PHASES)):
                raise InputError(f"Give {name} one weight, or {len(PHASES)} with / between them.")
            limits = -LARGEST_WEIGHT, LARGEST_WEIGHT
            phases[:, TERMS.index(name)] = [real_number(name, each, *limits) for each in given]
        return WeightedTerms(classic_weights(phases), self.own)


class OwnFunction(Evaluation):
    """Its scale is unknown, so it is measured on some positions."""

    def __init__(self, function: PositionFunction, size: int) -> None:
        values = np.array([*map(function.value_of, states := sample_states(size))])
        # A huge value often marks a game as decided. Early in a game, few positions have one.
        early = values[np.bitwise_count(states["empty"][:, 0]).sum(axis=1) >= 0.6 * size**2 - 4]
        self._function, self._centre = function, float(np.quantile(early, 0.5, method="lower"))
        gaps, usual = np.abs(values - self._centre), np.abs(early - self._centre)
        gaps = gaps[gaps <= _OUTLIER * np.median(usual[usual > 0])] if usual.any() else gaps
        self._scale = _USUAL_TOTAL / float(np.quantile(gaps, 0.75) or gaps.max() or 1)

    @property
    def evaluator(self) -> Evaluator:
        return FunctionEvaluator(self._function.address, self._centre, self._scale)

    def check(self) -> None:
        self._function.check()

    def explain(self, position: Position) -> Explanation:
        return Explanation(
            {self._function.name: self._function.value_of(position.to_state())}, None
        )


class OutsideNetwork(Evaluation):
    calls_python = True

    def __init__(self, network: object) -> None:
        self._network = network

    @property
    def evaluator(self) -> Evaluator:
        return OutsideEvaluator(self._callback.address)

    def check(self) -> None:
        self._callback.check()

    def recover(self) -> None:
        self._callback.recover()

    def chances(self, boards: Any) -> F64:
        chances = batch_answer(self._network, VALUES, boards.astype(np.int64, "C"), (len(boards),))
        for wrong in chances[~((chances >= 0) & (chances <= 1))][:1]:
            raise AgentError(
                f"{type(self._network).__name__}.{VALUES} returned {wrong}.",
                "It must give each position's chance to win, from 0 to 1, for the side to move.",
            )
        return chances

    @functools.cached_property
    def _callback(self) -> Callback:
        return Callback(self._answer, BATCH)

    def _answer(self, batch: Struct) -> None:
        lanes = int(batch["lane"])
        batch["values"][:lanes] = 2 * self.chances(drawn_boards(batch, lanes)) - 1


def chosen_evaluation(options: Mapping[str, Any], size: int) -> Evaluation:
    evaluation = _named(options.get("model", "classic"), size)
    weights = {name: options[name] for name in WEIGHT_OPTIONS if name in options}
    return evaluation.with_weights(weights) if weights else evaluation


def _named(model: Any, size: int) -> Evaluation:
    if isinstance(model, str) and model in BUNDLED_NAMES:
        return WeightedTerms(load_evaluator(model))
    if isinstance(model, str) and names_object(model) and not os.path.exists(model):
        model = import_object(model)
    if isinstance(model, str | os.PathLike):
        return WeightedTerms(*stored_terms(Path(model), read_file(Path(model))))
    if hasattr(model, VALUES):
        return OutsideNetwork(model)
    if not callable(model):
        raise InputError(
            f"{quote(model)} is not a model.",
            f"Give a path, a function, or an object with {VALUES}.",
        )
    return OwnFunction(PositionFunction(model, "evaluator"), size)


@kernel
def _measure(
    evaluator: Evaluator, states: Structs, batches: Structs, terms: F32, contested: F32
) -> None:
    batch = batches[0]
    for at in range(len(states)):
        fill_lanes(batch, states[at], states[at].turn)
        evaluator.score(batch, states[at].size, 1)
        contested[at] = batch.features[CONTESTED, 0]
        for term in range(terms.shape[1]):
            terms[at, term] = batch.terms[term, 0]
