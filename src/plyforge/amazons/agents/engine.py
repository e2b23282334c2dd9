"""`mcts`: Monte Carlo tree search, after a try with the endgame solver."""

import functools
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.book import known_move, load_book
from plyforge.amazons.endgame.solving import EndgameSolver, Ending
from plyforge.amazons.evaluation.choice import MODEL_OPTIONS, Evaluation, chosen_evaluation
from plyforge.amazons.mcts.search import SearchParams
from plyforge.amazons.mcts.searcher import NO_LIMIT, Searcher, min_memory
from plyforge.amazons.moves import Side
from plyforge.amazons.players import Allowance, BuiltInAgent
from plyforge.amazons.pondering import Pondering
from plyforge.amazons.position import Position
from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError
from plyforge.core.memory import require_memory
from plyforge.core.pickling import Picklable
from plyforge.core.specs import switch
from plyforge.core.threads import thread_count
from plyforge.core.units import format_bytes, parse_bytes, parse_duration

BEST_OPTIONS = ("time", "nodes", "threads", "memory", "book", "ponder")
MCTS_OPTIONS = (*BEST_OPTIONS, "endgame", *MODEL_OPTIONS)
DEFAULT_MEMORY = 256 << 20

_DEFAULT_SECONDS = 1.0
_MAX_MEMORY = 64 << 30  # a node's children are found by a 32-bit index
_ENDGAME_SHARE = 0.25  # of the budget
_SOLVER_NODES_PER_SECOND = 1e6  # roughly
_EVALUATIONS_PER_SOLVER_NODE = 5  # that take the same time
_REPORTING_SECONDS = 0.0003


class MctsAgent(BuiltInAgent, Picklable):
    evaluation: Evaluation

    def __init__(self, size: int, threads: int, options: Mapping[str, Any]) -> None:
        self.has_own_budget = bool(options.keys() & {"time", "nodes"})
        self.ponders = switch("ponder", options.get("ponder", "off"))
        self._book = load_book(options.get("book", "off"), size)
        self._seconds = math.inf if "nodes" in options else _DEFAULT_SECONDS
        if "time" in options:
            self._seconds = parse_duration(options["time"])
        self._evaluations = whole_number("nodes", options.get("nodes", NO_LIMIT), 1)
        self._size, self.evaluation = size, chosen_evaluation(options, size)
        if "threads" in options:
            threads = thread_count(whole_number("threads", options["threads"], 1))
        elif "nodes" in options or self.evaluation.calls_python:
            threads = 1  # the same budget then gives the same move; and Python takes one at a time
        self.threads = threads
        self._memory = checked_memory(options.get("memory"), min_memory(threads))
        self._solves = switch("endgame", options.get("endgame", "on"))

    @property
    def _tree_memory(self) -> int:
        return self._memory

    @functools.cached_property
    def _searcher(self) -> Searcher:
        evaluator, is_slow = self.evaluation.evaluator, self.evaluation.calls_python
        searcher = Searcher(evaluator, SearchParams(), self.threads, self._tree_memory, is_slow)
        for _ in range(2):  # compiles; the second search reuses the first one's tree
            searcher.search(Position.start(self._size), 1, math.inf)
        searcher.ranking(1)
        searcher.clear()
        return searcher

    @functools.cached_property
    def _solver(self) -> EndgameSolver | None:
        if not self._solves:
            return None
        solver = EndgameSolver()
        solver.warm_up()
        return solver

    @functools.cached_property
    def _pondering(self) -> Pondering | None:
        return None

    def limit_time(self, seconds: float) -> None:
        self._seconds = min(self._seconds, seconds)

    def set_move_time(self, seconds: float) -> None:
        self._seconds, self._evaluations = seconds, NO_LIMIT

    def limit_memory(self, size: int) -> None:
        if (size := max(size, min_memory(self.threads))) < self._memory:
            self.close()
            self._memory = size
            self._drop_trees()

    def _drop_trees(self) -> None:
        vars(self).pop("_searcher", None)

    def warm_up(self) -> None:
        _ = self._searcher, self._solver

    def start_game(self, seed: int) -> None:
        self.close()
        super().start_game(seed)
        self._searcher.clear()
        if self._solver:
            self._solver.clear()

    def end_game(self, position: Position, winner: Side) -> None:
        self.close()

    def close(self) -> None:
        """Stop pondering."""
        if pondering := vars(self).pop("_pondering", None):
            pondering.stop()

    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        return self._searched(
            position, None if seconds is None else Allowance(seconds, seconds), count
        )

    def think(self, position: Position, allowance: Allowance | None = None) -> Advice:
        advice = known_move(position, self._book) or self._searched(position, allowance, 1)
        self.close()
        if self.ponders and advice.best and not advice.moves[0].proven:
            after = position.play(advice.best)
            if not after.is_over:
                self._pondering = Pondering(self._ponderer(after, advice.seconds))
        return advice

    def _ponderer(self, position: Position, seconds: float) -> Callable[[float], object]:
        """A search that takes its deadline. The move before took `seconds`."""
        return functools.partial(self._searcher.ponder, position, seconds)

    def _searched(self, position: Position, allowance: Allowance | None, count: int) -> Advice:
        self.warm_up()
        began = time.perf_counter()
        self.close()
        if position.is_over:
            return Advice(())
        evaluations = self._evaluations if allowance is None else NO_LIMIT
        allowance = allowance or Allowance(self._seconds, self._seconds)
        moves, nodes = self._solved(position, count, evaluations, allowance.usual), 0
        if not moves:
            moves, nodes = self._tree_search(position, evaluations, allowance, began, count)
        return Advice(tuple(moves), nodes, time.perf_counter() - began)

    def _tree_search(
        self, position: Position, evaluations: int, allowance: Allowance, began: float, count: int
    ) -> tuple[list[MoveAdvice], int]:
        """The best moves, and how many evaluations they took."""
        searcher, start, limits = self._searcher, began - _REPORTING_SECONDS, allowance.limits()
        nodes = searcher.search(position, evaluations, start + next(limits))
        for limit in limits:
            if searcher.is_settled():
                break
            nodes += searcher.go_on(evaluations, start + limit)
        self.evaluation.check()
        return searcher.ranking(count), nodes

    def _solved(
        self, position: Position, count: int, evaluations: int, seconds: float
    ) -> list[MoveAdvice]:
        """The solver's moves, if it has any."""
        if self._solver is None:
            return []
        affordable = min(
            evaluations / _EVALUATIONS_PER_SOLVER_NODE, seconds * _SOLVER_NODES_PER_SECOND
        )
        nodes, began = int(affordable * _ENDGAME_SHARE), time.perf_counter()
        deadline = began + _ENDGAME_SHARE * seconds
        best = self._solver.solve(position, nodes=nodes, deadline=deadline)
        if best is None:
            return []
        others = []
        if best.proven and count > 1:
            others = self._solver.rank(position, count, nodes=nodes, deadline=began + seconds / 2)
        return [ending_advice(ending) for ending in others or [best]]


def ending_advice(ending: Ending) -> MoveAdvice:
    chance = float(ending.margin > 0)
    if not ending.proven:  # a better filling may exist, but seldom a much better one
        lead = ending.margin - 0.5
        chance = (1 + lead / math.hypot(1, lead)) / 2
    margin = ending.margin if ending.proven else None
    return MoveAdvice(ending.line[0], chance, ending.line, ending.proven, margin)


def checked_memory(given: str | None, minimum: int) -> int:
    memory = max(DEFAULT_MEMORY, minimum) if given is None else parse_bytes(given)
    if not minimum <= memory <= _MAX_MEMORY:
        raise InputError(
            f"For this search, memory must be from {format_bytes(minimum)} to "
            f"{format_bytes(_MAX_MEMORY)}, not {format_bytes(memory)}."
        )
    require_memory(memory, "The search tree", "Lower the agent's limit, as in memory=64MiB.")
    return memory
