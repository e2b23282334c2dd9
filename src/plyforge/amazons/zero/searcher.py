"""Runs a network's search from move to move: tree reuse, threads, and limits on time and memory."""

import functools
import math
import time
from collections.abc import Sequence

import numpy as np

from plyforge.amazons.analysis import MoveAdvice
from plyforge.amazons.mechanics import coded_move, square_code
from plyforge.amazons.moves import Move
from plyforge.amazons.players import Allowance, is_settled
from plyforge.amazons.position import Position
from plyforge.amazons.zero.inference import CompiledNetwork
from plyforge.amazons.zero.root import SearchParams, search_params
from plyforge.amazons.zero.shared_tree import ROOM, STOP, USED, follow, grow, keep_subtree, step
from plyforge.amazons.zero.simulation import (
    PAUSE_SECONDS,
    Inference,
    most_new_nodes,
    new_forest,
    plant,
    ranked_moves,
)
from plyforge.amazons.zero.tree import ROOT, TERMINAL
from plyforge.core.arrays import Structs
from plyforge.core.cancelling import check_cancelled
from plyforge.core.threads import run_together, thread_count

Budget = SearchParams | None

MIN_CAPACITY = 256  # simulations; a smaller tree has no room left to be pruned in

_MAX_THREADS = 16  # more would only queue for the tree's lock
# With more visits, a node's 32-bit sums would round away what a simulation adds.
_NO_BUDGET = search_params("puct", 1 << 22, noisy=False)
_REPORTING_SECONDS = 0.0005
_PRUNED_PER_SECOND = 5e7  # nodes, on a slow machine
_REUSE_SHARE = 0.2  # of a move's time, at most
_SHORT_SECONDS = 0.003  # too short to be worth starting threads for


def useful_threads(wanted: int) -> int:
    """A thread that loses its core while it holds the lock stalls all the others."""
    return 1 if wanted == 1 else min(wanted, _MAX_THREADS, thread_count(None))


class NetworkSearcher:
    """It has a thread for each of `networks`, and room for `capacity` simulations."""

    def __init__(self, networks: Sequence[Inference], size: int, capacity: int) -> None:
        self._size, self._networks = size, networks
        self._forest = new_forest(size, 1, len(networks), capacity)
        self._nodes, self._counters = self._forest.nodes[0], self._forest.counters
        self._counters[ROOM] = len(self._nodes) - most_new_nodes(size)
        self._params = _NO_BUDGET
        self._position: Position | None = None

    def warm_up(self) -> None:
        start = Position.start(self._size)
        self.search(start, math.inf, search_params("puct", 2, noisy=False))
        self.ranking(1)
        keep_subtree(self._nodes, self._counters[USED], self._node_of(start, math.inf), 1)
        self.clear()

    def clear(self) -> None:
        self._position = None

    def think(
        self, position: Position, allowance: Allowance, began: float, budget: Budget = None
    ) -> int:
        """As `search`, until the move is settled or the allowance is spent."""
        deadlines = (began + limit - _REPORTING_SECONDS for limit in allowance.limits())
        positions = self.search(position, next(deadlines), budget)
        for deadline in deadlines:
            if self._is_settled():
                break
            positions += self._go_on(deadline)
        return positions

    def search(self, position: Position, deadline: float, budget: Budget = None) -> int:
        """Search a position that has a move. Returns how many positions that valued.

        A `budget` of simulations must be within the capacity. Its search starts afresh and has one
        thread, so that it repeats.
        """
        root = -1 if budget else self._node_of(position, deadline - time.perf_counter())
        self._params = budget or _NO_BUDGET
        self._position = None  # until the tree is that of the new one, in case of a Ctrl-C
        trees = self._forest.trees
        trees["root"], trees["leaf"], trees["non_finite"] = position.to_state(), -1, 0
        if root < 0:
            self._forest.cache.turn()
            plant(trees, self._forest.nodes)
            self._counters[USED] = 1
        else:
            self._counters[USED] = keep_subtree(self._nodes, self._counters[USED], root, 1)
        self._position = position
        self._make_room()
        return 1 + self._go_on(deadline)

    def _go_on(self, deadline: float) -> int:
        began, counters = self._forest.cache.taken, self._counters
        while self._nodes["visits"][ROOT] < self._params.simulations:
            is_full = counters[USED] > counters[ROOM]
            left = deadline - time.perf_counter() - is_full * counters[USED] / _PRUNED_PER_SECOND
            if left <= 0:
                break
            if is_full:
                self._make_room()
            self._grow(deadline, left > _SHORT_SECONDS and self._params is _NO_BUDGET)
        return self._forest.cache.taken - began

    def _is_settled(self) -> bool:
        ranked = self.ranked(2)
        return len(ranked) < 2 or is_settled(*ranked[["visits", "result"]].tolist())

    def ranked(self, count: int) -> Structs:
        """The best moves, as `RANKED`."""
        ranked = ranked_moves(self._forest, self._params, count)[0]
        found: Structs = ranked[ranked["node"] > 0]
        return found

    def ranking(self, count: int) -> list[MoveAdvice]:
        return [*map(self.advice, self.ranked(count))]

    def advice(self, entry: np.void) -> MoveAdvice:
        arrow = self._nodes[entry["node"]]
        landing = self._nodes[arrow["parent"]]
        amazon = self._nodes[landing["parent"]]
        line = (coded_move(*entry["move"]), *self._main_line(arrow))
        return MoveAdvice(
            line[0],
            min(max((1 + float(entry["result"])) / 2, 0.0), 1.0),
            line,
            visits=int(entry["visits"]),
            probabilities=(float(amazon["prior"]), float(landing["prior"]), float(arrow["prior"])),
        )

    def _main_line(self, node: np.void) -> list[Move]:
        """The most visited whole moves after an arrow's node."""
        squares = []
        while node["children"]:
            children = self._nodes[node["first"] : node["first"] + int(node["children"])]
            node = children[children["visits"].argmax()]
            squares.append(node["square"])
        return [coded_move(*squares[at : at + 3]) for at in range(0, len(squares) - 2, 3)]

    def _node_of(self, position: Position, seconds: float) -> int:
        """Its node, if the tree has one and there is time to move it to the front; or else -1."""
        moves = position.moves_since(self._position) if self._position else None
        if moves is None or self._counters[USED] > _REUSE_SHARE * seconds * _PRUNED_PER_SECOND:
            return -1
        trees = self._forest.trees
        if trees["non_finite"].any() or (trees["leaf"] >= 0).any():  # the network failed
            return -1
        squares = [square_code(square) for move in moves for square in move]
        node = follow(self._nodes, np.array(squares, np.int64))
        return -1 if self._nodes["evaluation"][node] == TERMINAL else node

    def _make_room(self) -> None:
        """Prune until half of the room is free, and list the root's moves."""
        counters, least_visits = self._counters, 2
        while counters[USED] > (counters[ROOM] - self._forest.moves.shape[1]) // 2:
            counters[USED] = keep_subtree(self._nodes, counters[USED], ROOT, least_visits)
            least_visits *= 4
        self._grow(-math.inf, False)

    def _grow(self, deadline: float, in_threads: bool) -> None:
        forest, params = self._forest, self._params
        networks = [each for each in self._networks if isinstance(each, CompiledNetwork)]
        stop = functools.partial(self._counters.put, STOP, 1)
        self._counters[STOP] = 0
        check_cancelled(stop)
        pause = min(deadline, time.perf_counter() + PAUSE_SECONDS)
        if not networks:
            while step(forest, params, pause):
                self._networks[0](forest.planes, forest.rows, forest.values)
        elif in_threads and len(networks) > 1:
            jobs = [
                functools.partial(grow, forest, walker, params, network, deadline)
                for walker, network in enumerate(networks)
            ]
            run_together(jobs, cancel=stop)
        else:
            grow(forest, 0, params, networks[0], pause)
