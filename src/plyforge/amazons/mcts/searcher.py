"""Runs the search from move to move: tree reuse, threads, and limits on time and memory."""

import functools
import time

import numpy as np

from plyforge.amazons.analysis import MoveAdvice, by_value
from plyforge.amazons.evaluation.batch import Evaluator
from plyforge.amazons.mcts.expansion import THREAD_DATA
from plyforge.amazons.mcts.search import BLOCK, STOP, USED, SearchParams, new_tree, search
from plyforge.amazons.mcts.tree import NODE, ROOT, UNPROVEN, best_moves, follow, keep_subtree
from plyforge.amazons.mechanics import STATE, coded_move, square_code
from plyforge.amazons.moves import Move
from plyforge.amazons.players import is_settled
from plyforge.amazons.position import Position
from plyforge.core.arrays import I64, Structs
from plyforge.core.cancelling import check_cancelled
from plyforge.core.memory import zeros
from plyforge.core.threads import CHUNK_SECONDS, run_together

NO_LIMIT = 2**62

_COPIED_PER_SECOND = 2e6  # of the move's time; keeps copying to a few percent of it
_MAX_COPIED = 1 << 20
_MAX_VISITS = 1 << 29  # leaves room in 32 bits to fill the largest tree once more
_TIME_TO_PRUNE = 0.02  # seconds; with less than this left, a full tree ends the search
_FEW_EVALUATIONS = 20_000  # too few to be worth starting threads for
_SHORT_SECONDS = 0.003  # likewise
_SHORTEST_TURN = 0.03  # seconds of pondering
_LONGEST_LINE = 12
_MAX_MOVES = 4096


def min_memory(threads: int) -> int:
    """Two trees, of which half must be free for every thread's blocks after pruning."""
    return 2 * NODE.itemsize * 8 * BLOCK * threads


class Searcher:
    def __init__(
        self,
        evaluator: Evaluator,
        params: SearchParams,
        threads: int,
        memory: int,
        calls_python: bool = False,
    ) -> None:
        self._calls_python = calls_python
        capacity = memory // (2 * NODE.itemsize)
        self._tree = new_tree(zeros(capacity, NODE), evaluator, params)
        self._spare = zeros(capacity, NODE)  # where the part that is kept is copied to
        self._threads = [zeros(1, THREAD_DATA) for _ in range(threads)]
        self._position: Position | None = None
        self._state = np.empty(0, STATE)  # in the slot order that the tree's nodes use

    def clear(self) -> None:
        self._position = None

    def search(self, position: Position, evaluations: int, deadline: float) -> int:
        """Search a position that has a move. Returns how many evaluations that took."""
        self._move_root(position, deadline)
        for thread in self._threads:
            thread["has_history"] = False
        return self.go_on(evaluations, deadline)

    def go_on(self, evaluations: int, deadline: float) -> int:
        """Search the same position further."""
        is_short = evaluations < _FEW_EVALUATIONS or deadline - time.perf_counter() < _SHORT_SECONDS
        threads = self._threads[:1] if is_short else self._threads
        share = -(-evaluations // len(threads))
        for thread in threads:
            thread["evaluations"] = 0
        while True:
            full = self._grow(threads, share, deadline)
            done = sum(int(thread["evaluations"][0]) for thread in threads)
            left = deadline - time.perf_counter() - (_TIME_TO_PRUNE if full else 0)
            if done >= evaluations or left <= 0 or self.is_proven:
                return done
            if full:
                self._keep(ROOT, 10 * left)

    def ponder(self, position: Position, move_seconds: float, deadline: float) -> None:
        """Copying a tree cannot be stopped, and is sized by the time left: so search in turns."""
        turn = max(move_seconds, _SHORTEST_TURN)
        self.search(position, NO_LIMIT, time.perf_counter() + turn)
        while not self.is_proven and time.perf_counter() < deadline:
            self.go_on(NO_LIMIT, time.perf_counter() + turn)

    @property
    def is_proven(self) -> bool:
        return bool(self._tree.nodes["proof"][ROOT] != UNPROVEN)

    def is_settled(self) -> bool:
        nodes, ranked = self._tree.nodes, np.zeros((2, 3), np.int64)
        if self.is_proven or best_moves(nodes, ROOT, ranked) < 2:
            return True
        best, second = nodes[ranked[:, 2]]
        return is_settled(*((each["visits"], each["mean"]) for each in (best, second)))

    def ranking(self, count: int) -> list[MoveAdvice]:
        """The most visited move, then the next most visited in order of value."""
        nodes, found = self._tree.nodes, list[MoveAdvice]()
        ranked = np.empty((min(count, _MAX_MOVES), 3), np.int64)
        for parts in ranked[: best_moves(nodes, ROOT, ranked)]:
            arrow, line = nodes[parts[2]], self._line(parts)
            chance = (1 + float(arrow["mean"])) / 2
            proven, visits = bool(arrow["proof"]), int(arrow["visits"])
            found.append(MoveAdvice(line[0], chance, line, proven, visits=visits))
        return by_value(found)

    def _line(self, parts: I64) -> tuple[Move, ...]:
        nodes, line, best = self._tree.nodes, [], np.array([parts])
        amazons, turn = self._state["amazons"][0].tolist(), int(self._state["turn"][0])
        while True:
            slot, landing, arrow = nodes["choice"][best[0]].tolist()
            line.append(coded_move(amazons[turn][slot], landing, arrow))
            amazons[turn][slot], turn = landing, 1 - turn
            if len(line) == _LONGEST_LINE or not best_moves(nodes, int(best[0, 2]), best):
                return tuple(line)

    def _grow(self, threads: list[Structs], share: int, deadline: float) -> bool:
        """Search for a while, and say whether the tree is full."""
        tree = self._tree
        tree.counters[STOP] = 0
        check_cancelled(lambda: tree.counters.put(STOP, 1))
        if len(threads) == 1 and not self._calls_python:
            pause = min(deadline, time.perf_counter() + CHUNK_SECONDS)
            return search(tree, self._state, threads[0], share, pause)
        jobs = [
            functools.partial(search, tree, self._state, each, share, deadline) for each in threads
        ]
        return any(run_together(jobs, cancel=lambda: tree.counters.put(STOP, 1)))

    def _move_root(self, position: Position, deadline: float) -> None:
        """Reuse the subtree of this position, if the tree has one."""
        state, root = position.to_state(), -1
        if self._position and (moves := position.moves_since(self._position)) is not None:
            amazons, turn, choices = self._state["amazons"][0].tolist(), self._state["turn"][0], []
            for amazon, landing, arrow in (map(square_code, move) for move in moves):
                slot = amazons[turn].index(amazon)
                choices += [slot, landing, arrow]
                amazons[turn][slot], turn = landing, 1 - turn
            state["amazons"] = amazons
            root = follow(self._tree.nodes, np.array(choices, np.int64))
        self._position = None  # until the tree is that of the new one, in case of a Ctrl-C
        self._keep(root, deadline - time.perf_counter())
        self._position, self._state = position, state

    def _keep(self, root: int, seconds: float) -> None:
        """Keep only the most visited part of a node's subtree, or nothing if `root` is -1."""
        affordable = max(min(seconds * _COPIED_PER_SECOND, _MAX_COPIED), BLOCK)
        limit = min(len(self._spare) // 2, int(affordable))
        self._tree.counters[USED] = used = keep_subtree(self._tree.nodes, root, self._spare, limit)
        visits = self._spare["visits"][:used]
        while visits[ROOT] > _MAX_VISITS:
            visits -= visits // 2
        self._tree, self._spare = self._tree._replace(nodes=self._spare), self._tree.nodes
        for thread in self._threads:
            thread["free"] = thread["block_end"] = 0
