"""The `zero` agent: AlphaZero's search, guided by a trained network."""

import contextlib
import functools
import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.amazons.agents.engine import ending_advice
from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.book import known_move, load_book
from plyforge.amazons.endgame.solving import EndgameSolver
from plyforge.amazons.mechanics import coded_move
from plyforge.amazons.moves import Move, Side
from plyforge.amazons.players import Allowance, BuiltInAgent, is_settled
from plyforge.amazons.pondering import Pondering
from plyforge.amazons.position import Position
from plyforge.amazons.zero.models import bundled_path, load_zero_model
from plyforge.amazons.zero.planes import owners_of
from plyforge.amazons.zero.search import (
    Inference,
    TreeBatch,
    evaluation_bytes,
    search_params,
)
from plyforge.amazons.zero.selfplay import search_policy
from plyforge.core.arrays import Structs
from plyforge.core.checks import one_of, real_number, whole_number
from plyforge.core.errors import AgentError, InputError
from plyforge.core.pickling import Picklable
from plyforge.core.specs import switch
from plyforge.core.units import parse_duration
from plyforge.settings.alphazero import SEARCHES

ZERO_OPTIONS = ("model", "sims", "time", "temperature", "search", "network", "book", "ponder")

_DEFAULT_SIMS = 800
_LARGEST_TREE = 1 << 30  # bytes
_FASTEST = 100_000  # simulations a second, at most; sizes the tree for a time limit
_GUMBEL_UP_TO = 128  # simulations
_SAMPLED_MOVES = 64
_ENDING_NODES = 50_000
_CLOCK_SHARE = 0.98
_NO_NOISE = np.zeros(1, np.uint64)


class ZeroAgent(BuiltInAgent, Picklable):
    """It searches on one thread. Once the territories are sealed, the solver fills them."""

    def __init__(self, size: int, seed: int, options: Mapping[str, str]) -> None:
        if "sims" in options and "time" in options:
            raise InputError("The agent zero takes sims or time, not both.")
        self.has_own_budget = bool(options.keys() & {"time", "sims"})
        self.ponders = switch("ponder", options.get("ponder", "off"))
        self._book = load_book(options.get("book", "off"), size)
        self._most = _LARGEST_TREE // evaluation_bytes(size)
        self._sims = whole_number("sims", options.get("sims", _DEFAULT_SIMS), 1, self._most)
        self._seconds = parse_duration(options["time"]) if "time" in options else None
        self._temperature = real_number("temperature", options.get("temperature", 0), 0, 100)
        default = "gumbel" if self._sims <= _GUMBEL_UP_TO else "puct"
        self._search = one_of("search", options.get("search", default), SEARCHES)
        if self._seconds and self._search == "gumbel":
            raise InputError("Gumbel search needs a fixed budget, so give it sims, not time.")
        named = options.get("model", "best")
        self._path = bundled_path(size) if named == "best" else Path(named)
        self._model = load_zero_model(self._path)
        self._model.check_size(self._path, size)
        self._trunk = self._model.own_trunk(self._path, options.get("network"))
        _ = self._evaluate  # a module that does not fit is refused here
        self._random = np.random.default_rng(seed)

    @functools.cached_property
    def _evaluate(self) -> Inference:
        return self._model.inference(self._trunk)

    @functools.cached_property
    def _tree_batch(self) -> TreeBatch:
        return TreeBatch(self._model.size, 1, 1)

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
        self._solver.clear()

    def limit_time(self, seconds: float) -> None:
        if self._seconds is None:
            self._most = self._sims
        self._seconds = min(self._seconds or math.inf, seconds)

    def set_move_time(self, seconds: float) -> None:
        self._seconds = seconds

    def warm_up(self) -> None:
        self.close()
        self._solver.warm_up()
        start = Position.start(self._model.size).to_state()
        owners_of(start, self._model.size)
        self._ranked(start, 1, Allowance(0, 0), time.perf_counter())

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
        if self.ponders and advice.best:
            state = position.play(advice.best).to_state()
            if owners_of(state, position.size)[1][0]:
                self._pondering = Pondering(functools.partial(self._ponder, state))
        return advice

    def _ponder(self, state: Structs, deadline: float) -> None:
        """The next search finds the network's answers in the cache."""
        params = search_params("puct", self._tree_batch.simulations, noisy=False)
        with contextlib.suppress(AgentError):  # that search will meet the fault too
            self._tree_batch.search(self._evaluate, state, _NO_NOISE, params, 1, deadline)

    def limit_memory(self, size: int) -> None:
        self._most = max(min(self._most, size // evaluation_bytes(self._model.size)), 2)
        self._sims = min(self._sims, self._most)

    def _searched(
        self, position: Position, allowance: Allowance | None, count: int, temperature: float
    ) -> Advice:
        """With a temperature, a sampled move comes first."""
        began = time.perf_counter()
        self.close()
        self._model.check_size(self._path, position.size)
        if position.is_over:
            return Advice(())
        seconds = math.inf if self._seconds is None else self._seconds
        allowance = allowance or Allowance(seconds, seconds)
        state, positions = position.to_state(), 0
        moves: list[MoveAdvice] = []
        if not owners_of(state, position.size)[1][0]:
            moves = self._solved(position, count, began + allowance.usual / 2)
        if not moves:
            wanted = max(count, _SAMPLED_MOVES if temperature else 2)
            ranked = self._ranked(state, wanted, allowance, began)
            moves = [*map(self._advice, self._drawn_first(ranked, temperature)[:count])]
            positions = self._tree_batch.positions
        return Advice(tuple(moves), positions, time.perf_counter() - began)

    def _solved(self, position: Position, count: int, deadline: float) -> list[MoveAdvice]:
        limits: dict[str, Any] = {"nodes": _ENDING_NODES, "deadline": deadline}
        best = self._solver.solve(position, **limits)
        endings = self._solver.rank(position, count, **limits) if best and count > 1 else []
        return [ending_advice(ending) for ending in endings or filter(None, [best])]

    def _ranked(self, state: Structs, count: int, allowance: Allowance, began: float) -> Structs:
        sims, search = self._sims, self._search
        if allowance.most < math.inf:
            sims, search = min(round(allowance.most * _FASTEST) + 2, self._most), "puct"
        if sims > self._tree_batch.simulations:
            self._tree_batch = TreeBatch(self._model.size, 1, min(2 * sims, self._most))
        trees, params = self._tree_batch, search_params(search, sims, noisy=False)
        deadlines = (began + _CLOCK_SHARE * limit for limit in allowance.limits())
        ranked = trees.search(self._evaluate, state, _NO_NOISE, params, count, next(deadlines))[0]
        for deadline in deadlines:
            if is_settled(*ranked[["visits", "result"]][:2].tolist()):
                break
            ranked = trees.go_on(count, deadline)[0]
        found: Structs = ranked[ranked["node"] > 0]
        return found

    def _drawn_first(self, ranked: Structs, temperature: float) -> list[np.void]:
        entries = list(ranked)
        if temperature:
            drawn = self._random.choice(len(ranked), p=search_policy(ranked, temperature))
            entries.insert(0, entries.pop(drawn))
        return entries

    def _advice(self, entry: np.void) -> MoveAdvice:
        nodes = self._tree_batch.nodes[0]
        arrow = nodes[entry["node"]]
        landing = nodes[arrow["parent"]]
        amazon = nodes[landing["parent"]]
        line = (coded_move(*entry["move"]), *_main_line(nodes, arrow))
        return MoveAdvice(
            line[0],
            min(max((1 + float(entry["result"])) / 2, 0.0), 1.0),
            line,
            visits=int(entry["visits"]),
            probabilities=(float(amazon["prior"]), float(landing["prior"]), float(arrow["prior"])),
        )


def _main_line(nodes: Structs, node: np.void) -> list[Move]:
    """The most visited moves after an arrow's node."""
    squares = []
    while node["children"]:
        children = nodes[node["first"] : node["first"] + int(node["children"])]
        node = children[children["visits"].argmax()]
        squares.append(node["square"])
    return [coded_move(*squares[start : start + 3]) for start in range(0, len(squares), 3)]
