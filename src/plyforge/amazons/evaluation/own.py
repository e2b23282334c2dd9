"""The evaluators that call a user's code: a function, some terms, or a network in Python."""

import math
from typing import NamedTuple

from plyforge.amazons.evaluation.batch import Evaluator
from plyforge.amazons.evaluation.features import find_features
from plyforge.amazons.evaluation.scoring import TERM_COUNT, find_terms, sum_terms
from plyforge.amazons.evaluation.view import begin_views, draw_boards
from plyforge.core.arrays import F32, I64, Struct
from plyforge.core.intrinsics import call_pointer
from plyforge.core.jit import inline, routine

LARGEST_TERM = 1e9  # keeps every sum finite


class _Function(NamedTuple):
    address: int
    centre: float  # the function's value of an even position
    scale: float


class FunctionEvaluator(Evaluator, _Function):
    @routine
    def score(self, batch: Struct, size: int, lanes: int) -> None:
        begin_views(batch, size)
        for lane in range(lanes):
            total = (_call(self.address, batch, lane) - self.centre) * self.scale
            total = min(max(total, -LARGEST_TERM), LARGEST_TERM)
            batch.values[lane] = total / math.sqrt(total * total + 1)


class _Terms(NamedTuple):
    phases: F32  # [phase, classic term and then the user's], of an even width
    addresses: I64


class TermsEvaluator(Evaluator, _Terms):
    @routine
    def score(self, batch: Struct, size: int, lanes: int) -> None:
        find_features(batch, size)
        find_terms(batch.features, batch.terms)
        begin_views(batch, size)
        for term in range(len(self.addresses)):
            for lane in range(lanes):
                value = _call(self.addresses[term], batch, lane)
                batch.terms[TERM_COUNT + term, lane] = min(max(value, -LARGEST_TERM), LARGEST_TERM)
        sum_terms(self.phases, batch)


class _Address(NamedTuple):
    address: int


class OutsideEvaluator(Evaluator, _Address):
    @routine
    def score(self, batch: Struct, size: int, lanes: int) -> None:
        begin_views(batch, size)
        draw_boards(batch)
        _call(self.address, batch, lanes)


@inline
def _call(address: int, batch: Struct, lane: int) -> float:
    batch.lane = lane
    return float(call_pointer(address, batch.planes))
