"""The `zero` agent: AlphaZero's search, guided by a trained network."""

import functools
import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.amazons.agents.engine import DEFAULT_MEMORY, checked_memory, ending_advice
from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.book import known_move, load_book
from plyforge.amazons.endgame.solving import EndgameSolver, contested_squares
from plyforge.amazons.moves import Side
from plyforge.amazons.players import Allowance, BuiltInAgent
from plyforge.amazons.pondering import Pondering
from plyforge.amazons.position import Position
from plyforge.amazons.zero.models import bundled_path, load_zero_model
from plyforge.amazons.zero.root import search_params
from plyforge.amazons.zero.searcher import MIN_CAPACITY, NetworkSearcher, useful_threads
from plyforge.amazons.zero.selfplay import search_policy
from plyforge.amazons.zero.simulation import evaluation_bytes
from plyforge.core.arrays import Structs
from plyforge.core.checks import one_of, real_number, whole_number
from plyforge.core.errors import InputError
from plyforge.core.pickling import Picklable
from plyforge.core.specs import switch
from plyforge.core.threads import thread_count
from plyforge.core.units import parse_duration
from plyforge.settings.alphazero import SEARCHES

ZERO_OPTIONS = (
    *("model", "sims", "time", "threads", "memory"),
    *("temperature", "search", "network", "book", "ponder"),
)

_DEFAULT_SIMS = 800
_LARGEST_TREE = 1 << 30  # bytes that `sims` may take, unless `memory` is given
_GUMBEL_UP_TO = 128  # simulations
_SAMPLED_MOVES = 64
_ENDING_NODES = 50_000


class ZeroAgent(BuiltInAgent, Picklable):
    """Once the territories are sealed, the solver fills them."""

    def __init__(self, size: int, threads: int, seed: int, options: Mapping[str, str]) -> None:
        if "sims" in options and "time" in options:
            raise InputError("The agent zero takes sims or time, not both.")
        self.has_own_budget = bool(options.keys() & {"time", "sims"})
        self.ponders = switch("ponder", options.get("ponder", "off"))
        self._book = load_book(options.get("book", "off"), size)
        each, memory, largest = evaluation_bytes(size), DEFAULT_MEMORY, _LARGEST_TREE
        if "memory" in options:
            memory = largest = checked_memory(options["memory"], MIN_CAPACITY * each)
        most = largest // each
        self._seconds = parse_duration(options["time"]) if "time" in options else math.inf
        self._sims = 0  # with a time, there is no limit
        if "time" not in options:
            self._sims = whole_number(
                "sims", options.get("sims", min(_DEFAULT_SIMS, most)), 1, most
            )
        self._capacity = max(memory // each, self._sims)
        self._temperature = real_number("temperature", options.get("temperature", 0), 0, 100)
        default = "gumbel" if 0 < self._sims <= _GUMBEL_UP_TO else "puct"
        self._search = one_of("search", options.get("search", default), SEARCHES)
        if "time" in options and self._search == "gumbel":
            raise InputError("Gumbel search needs a fixed budget, so give it sims, not time.")
        named = options.get("model", "best")
        self._path = bundled_path(size) if named == "best" else Path(named)
        self._model = load_zero_model(self._path)
        self._model.check_size(self._path, size)
        self._trunk = self._model.own_trunk(self._path, options.get("network"))
        if "threads" in options:
            threads = thread_count(whole_number("threads", options["threads"], 1))
        self.threads = 1 if self._trunk is not None else useful_threads(threads)
        _ = self._searcher  # a module that does not fit is refused here
        self._random = np.random.default_rng(seed)

    @functools.cached_property
    def _searcher(self) -> NetworkSearcher:
        networks = [self._model.inference(self._trunk) for _ in range(self.threads)]
        return NetworkSearcher(networks, self._model.size, self._capacity)

    @functools.cached_property
    def _solver(self) -> EndgameSolver:
        return EndgameSolver()

    @functools.cached_property
    def _pondering(self) -> Pondering | None:
        return None

    def end_game(self, position: Position, winner: Side) -> None:
        self.close()

    def close(self) -> None:
        """Stop pondering."""
        if pondering := vars(self).pop("_pondering", None):
            pondering.stop()

    def start_game(self, seed: int) -> None:
        self.close()
        self._random = np.random.default_rng(seed)
        self._searcher.clear()
        self._solver.clear()

    def limit_time(self, seconds: float) -> None:
        self._seconds, self._search = min(self._seconds, seconds), "puct"

    def set_move_time(self, seconds: float) -> None:
        self._seconds, self._sims = seconds, 0

    def limit_memory(self, size: int) -> None:
        capacity = max(size // evaluation_bytes(self._model.size), MIN_CAPACITY)
        if capacity < self._capacity:
            self.close()
            self._capacity, self._sims = capacity, min(self._sims, capacity)
            vars(self).pop("_searcher", None)

    def warm_up(self) -> None:
        self.close()
        self._solver.warm_up()
        self._searcher.warm_up()

    def analyse(
        self, position: Position, *, seconds: float | None = None, count: int = 1
    ) -> Advice:
        allowance = None if seconds is None else Allowance(seconds, seconds)
        return self._searched(position, allowance, count, temperature=0)

    def think(self, position: Position, allowance: Allowance | None = None) -> Advice:
        self._model.check_size(self._path, position.size)
        known = known_move(position, self._book)
        advice = known or self._searched(position, allowance, 1, self._temperature)
        self.close()
        if self.ponders and advice.best and contested_squares(after := position.play(advice.best)):
            # A search with `sims` keeps no tree, but finds the network's answers in the cache.
            budget = search_params("puct", self._capacity, noisy=False)
            wanted = budget if self._sims and allowance is None else None
            self._pondering = Pondering(
                functools.partial(self._searcher.search, after, budget=wanted)
            )
        return advice

    def _searched(
        self, position: Position, allowance: Allowance | None, count: int, temperature: float
    ) -> Advice:
        """With a temperature, a sampled move comes first."""
        began = time.perf_counter()
        self.close()
        self._model.check_size(self._path, position.size)
        if position.is_over:
            return Advice(())
        budget = None
        if self._sims and allowance is None:
            budget = search_params(self._search, self._sims, noisy=False)
        allowance = allowance or Allowance(self._seconds, self._seconds)
        moves: list[MoveAdvice] = []
        if not contested_squares(position):
            moves = self._solved(position, count, began + allowance.usual / 2)
        if moves:
            return Advice(tuple(moves), 0, time.perf_counter() - began)
        positions = self._searcher.think(position, allowance, began, budget)
        ranked = self._searcher.ranked(max(count, _SAMPLED_MOVES if temperature else 1))
        moves = [*map(self._searcher.advice, self._drawn_first(ranked, temperature)[:count])]
        return Advice(tuple(moves), positions, time.perf_counter() - began)

    def _solved(self, position: Position, count: int, deadline: float) -> list[MoveAdvice]:
        limits: dict[str, Any] = {"nodes": _ENDING_NODES, "deadline": deadline}
        best = self._solver.solve(position, **limits)
        endings = self._solver.rank(position, count, **limits) if best and count > 1 else []
        return [ending_advice(ending) for ending in endings or filter(None, [best])]

    def _drawn_first(self, ranked: Structs, temperature: float) -> list[np.void]:
        entries = list(ranked)
        if temperature:
            drawn = self._random.choice(len(ranked), p=search_policy(ranked, temperature))
            entries.insert(0, entries.pop(drawn))
        return entries
