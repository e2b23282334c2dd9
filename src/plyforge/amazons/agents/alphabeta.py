"""`alphabeta`: the textbook search, to a depth or deepening under a clock."""

import functools
import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.evaluation.choice import MODEL_OPTIONS, Evaluation, chosen_evaluation
from plyforge.amazons.mcts.alphabeta import FRAME, MAX_DEPTH, Search, list_root_moves, search_root
from plyforge.amazons.mcts.expansion import THREAD_DATA
from plyforge.amazons.mechanics import MAX_MOVES, coded_move
from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.core.checks import whole_number
from plyforge.core.memory import zeros
from plyforge.core.notices import notify
from plyforge.core.pickling import Picklable
from plyforge.core.threads import run_together
from plyforge.core.units import parse_duration

ALPHA_BETA_OPTIONS = ("depth", "time", *MODEL_OPTIONS)

_USUAL_DEPTH = 2
_SLOW_DEPTH = {10: 4, 9: 4, 8: 5, 7: 5, 6: 6}  # by size


class AlphaBetaAgent(BuiltInAgent, Picklable):
    evaluation: Evaluation

    def __init__(self, size: int, options: Mapping[str, Any]) -> None:
        self.has_own_budget = bool(options.keys() & {"depth", "time"})
        self._seconds = parse_duration(options["time"]) if "time" in options else math.inf
        usual = MAX_DEPTH if "time" in options else _USUAL_DEPTH
        self._depth = whole_number("depth", options.get("depth", usual), 1, MAX_DEPTH)
        self.evaluation = chosen_evaluation(options, size)
        if "time" not in options and self._depth >= _SLOW_DEPTH.get(size, MAX_DEPTH):
            notify(
                f"Depth {self._depth} can take hours for one move; Ctrl-C stops it. "
                "A clock, such as time=1s, searches as deep as it can."
            )

    @functools.cached_property
    def _search(self) -> Search:
        search = Search(
            self.evaluation.evaluator,
            zeros(1, THREAD_DATA),
            zeros(MAX_DEPTH + 1, FRAME),
            zeros(1, np.int64),
            np.zeros(MAX_MOVES),
            np.zeros((MAX_MOVES, MAX_DEPTH, 3), np.uint8),
            np.zeros(MAX_MOVES, np.int64),
        )
        list_root_moves(search)  # these compile; an empty board has no moves
        search_root(search, np.zeros(0, np.int64), 2, np.zeros(1), 0.0)
        return search

    def warm_up(self) -> None:
        _ = self._search

    def limit_time(self, seconds: float) -> None:
        self._seconds = min(self._seconds, seconds)

    def set_move_time(self, seconds: float) -> None:
        self._seconds, self._depth = seconds, MAX_DEPTH

    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        search, began = self._search, time.perf_counter()
        if position.is_over:
            return Advice(())
        limits = (self._depth, self._seconds) if seconds is None else (MAX_DEPTH, seconds)
        search.frames["state"][:1], search.frames["killer"] = position.to_state(), 0
        search.stop[0] = search.threads["evaluations"] = 0
        job = functools.partial(self._deepen, limits[0], began + limits[1], count)
        (moves,) = run_together([job], cancel=lambda: search.stop.fill(1))
        self.evaluation.check()
        return Advice(moves, int(search.threads["evaluations"][0]), time.perf_counter() - began)

    def _deepen(self, last: int, deadline: float, count: int) -> tuple[MoveAdvice, ...]:
        search, root = self._search, self._search.frames[0]
        total = list_root_moves(search)
        search.values[:total], search.lengths[:total] = root["values"][:total], 1
        search.lines[:total, 0], count = root["moves"][:total], min(count, total)
        order = np.argsort(-search.values[:total], kind="stable")
        found = tuple(map(self._advice, order[:count]))
        for depth in range(2, last + 1):
            if all(entry.proven for entry in found):
                break
            done = search_root(search, order, depth, np.full(count, -math.inf), deadline)
            if done >= count:  # the best moves of the depth before are among these
                order = order[:done][np.argsort(-search.values[order[:done]], kind="stable")]
                found = tuple(map(self._advice, order[:count]))
            if done < total:
                break
        return found

    def _advice(self, move: int) -> MoveAdvice:
        search, state, line = self._search, self._search.frames[0]["state"], []
        amazons, turn = state["amazons"].tolist(), int(state["turn"])
        for slot, landing, arrow in search.lines[move, : search.lengths[move]].tolist():
            line.append(coded_move(amazons[turn][slot], landing, arrow))
            amazons[turn][slot], turn = landing, 1 - turn
        value = float(search.values[move])
        return MoveAdvice(line[0], (1 + min(max(value, -1), 1)) / 2, tuple(line), abs(value) > 2)
