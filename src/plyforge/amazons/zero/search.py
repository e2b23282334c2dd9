"""Many searches in lockstep, so that each batch for the network takes a leaf from every tree."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from plyforge.amazons.mechanics import AMAZONS, copy_state
from plyforge.amazons.zero.cache import Cache, new_cache, position_key
from plyforge.amazons.zero.inference import CompiledNetwork, forward
from plyforge.amazons.zero.planes import PLANES, encode_planes, map_territory
from plyforge.amazons.zero.policy import ROW
from plyforge.amazons.zero.root import (
    ROOT_MOVE,
    SearchParams,
    expand_root,
    log_weight,
    next_candidate,
    rank_moves,
)
from plyforge.amazons.zero.tree import (
    NODE,
    ROOT,
    TERMINAL,
    TREE,
    add_node,
    back_up,
    descend,
    play_node,
)
from plyforge.core.arrays import F32, I64, U64, Struct, Structs
from plyforge.core.cancelling import check_cancelled
from plyforge.core.clock import now
from plyforge.core.errors import AgentError
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.memory import zeros

_STEPS_AT_ONCE = 16  # simulations of one tree that need no network, between looks at the clock
_PAUSE_SECONDS = 0.01  # between returns to Python, which Ctrl-C waits for
_WAITING, _EVALUATED, _STOP = range(3)  # places in the counters

# One of a search's best moves. Its values are means, from the mover's point of view.
RANKED = np.dtype(
    [
        ("move", np.uint8, (3,)),
        ("node", np.int32),  # 0 where the position has no further move
        ("visits", np.int32),
        ("log_weight", np.float32),
        ("result", np.float32),
        ("margin", np.float32),
    ],
    align=True,
)


class Inference(Protocol):
    def __call__(self, planes: F32, rows: F32, values: F32) -> None:
        """From `planes` [position, cell, plane], fill the policy's `rows` [position, cell, number]
        and `values` [position, 2]: the logit of a win and the margin."""


def search_params(search: str, simulations: int, noisy: bool) -> SearchParams:
    candidates = max(simulations // 2 if simulations <= 32 else simulations // 6 + 11, 1)
    return SearchParams(simulations, min(candidates, 64) if search == "gumbel" else 0, noisy)


class _Trees(NamedTuple):
    trees: Structs
    nodes: Structs  # [tree, node]
    moves: Structs  # [tree, move]
    planes: F32  # these three are the network's batch
    rows: F32
    values: F32
    cache: Cache
    counters: I64


class TreeBatch:
    """The memory for a batch of trees, which one thread searches."""

    def __init__(self, size: int, trees: int, simulations: int) -> None:
        reach = 4 * (size - 1)
        moves = AMAZONS * reach * reach
        nodes = moves + (AMAZONS + 2 * reach) * (simulations + AMAZONS)
        self._all = self._arrays = _Trees(
            np.zeros(trees, TREE),
            np.zeros((trees, nodes), NODE),
            np.zeros((trees, moves), ROOT_MOVE),
            zeros((trees, size * size, PLANES), np.float32),
            zeros((trees, size * size, ROW), np.float32),
            zeros((trees, 2), np.float32),
            new_cache(size, trees * simulations),
            zeros(3, np.int64),
        )
        self.nodes, self.simulations = self._all.nodes, simulations
        self.tick: Callable[[], None] = lambda: None  # called often during a search
        self._evaluate: Inference | None = None
        self._params = SearchParams(0, 0, False)

    @property
    def evaluations(self) -> int:
        """By the network, in all searches so far."""
        return int(self._all.counters[_EVALUATED])

    @property
    def positions(self) -> int:
        """That the latest search valued, by the network or from the cache."""
        return self._all.cache.taken

    def search(
        self,
        evaluate: Inference,
        states: Structs,
        streams: U64,
        params: SearchParams,
        count: int,
        deadline: float = math.inf,
    ) -> Structs:
        """The best moves in positions that have one, as `RANKED` [position, count]."""
        if evaluate is not self._evaluate:
            self._all.cache.keys[:] = 0
        self._all.cache.turn()
        self._arrays = arrays = self._all._replace(trees=self._all.trees[: len(states)])
        self._evaluate, self._params = evaluate, params
        arrays.trees["root"], arrays.trees["stream"][:, 0] = states, streams
        _init_roots(arrays.trees, arrays.nodes)
        return self.go_on(count, deadline)

    def go_on(self, count: int, deadline: float) -> Structs:
        """Search the same positions further, within the same number of simulations."""
        arrays, params, evaluate = self._arrays, self._params, self._evaluate
        assert evaluate is not None
        arrays.counters[_STOP], is_running = 0, True
        while is_running:
            check_cancelled(lambda: arrays.counters.put(_STOP, 1))
            self.tick()
            if isinstance(evaluate, CompiledNetwork):
                pause = time.perf_counter() + _PAUSE_SECONDS
                is_running = _run(arrays, params, evaluate, deadline, pause)
                continue
            is_running = _step(arrays, params, deadline)
            if waiting := arrays.counters[_WAITING]:
                evaluate(arrays.planes[:waiting], arrays.rows[:waiting], arrays.values[:waiting])
        if arrays.trees["non_finite"].any():
            raise AgentError("The network's outputs are not finite, so it cannot choose a move.")
        ranked = np.zeros((len(arrays.trees), min(count, arrays.moves.shape[1])), RANKED)
        _rank(arrays.trees, arrays.nodes, arrays.moves, params, ranked)
        return ranked


def evaluation_bytes(size: int) -> int:
    """The memory that a tree needs for each simulation."""
    return 4 * size * size * ROW + NODE.itemsize * 8 * size


@kernel
def _init_roots(trees: Structs, nodes: Structs) -> None:
    for index in range(len(trees)):
        tree = trees[index]
        tree.nodes, tree.non_finite, tree.leaf = 0, 0, -1
        add_node(tree, nodes[index], -1, 0, 1.0)


@inline
def _find_leaf(
    tree: Struct, nodes: Structs, moves: Structs, rows: F32, params: SearchParams
) -> int:
    copy_state(tree.root, tree.state)
    start = ROOT
    if params.candidates and nodes[ROOT].visits:
        start = next_candidate(tree, nodes, moves, params)
        play_node(tree.state, nodes, nodes[start].parent)
        play_node(tree.state, nodes, start)
    return descend(tree, nodes, start, rows)


@routine
def _finish_simulation(
    tree: Struct, nodes: Structs, moves: Structs, cache: Cache, params: SearchParams
) -> None:
    slot = nodes[tree.leaf].evaluation
    result, margin = math.tanh(cache.values[slot, 0] / 2), cache.values[slot, 1] * 1.0
    if not math.isfinite(result + margin):
        tree.non_finite += 1
        result, margin = 0.0, 0.5
    back_up(nodes, tree.leaf, result, margin, tree.root.size)
    if tree.leaf == ROOT:
        expand_root(tree, nodes, moves, cache.rows, params)
    tree.leaf = -1


@inline
def _start_simulation(
    tree: Struct, nodes: Structs, moves: Structs, cache: Cache, params: SearchParams
) -> None:
    """It is finished too, unless it leaves `tree.leaf` waiting for the network."""
    leaf = _find_leaf(tree, nodes, moves, cache.rows, params)
    map_territory(tree.state, tree.maps)
    if tree.maps.contested or leaf == ROOT:
        slot = cache.take_slot()
        tree.leaf, tree.key, nodes[leaf].evaluation = leaf, position_key(tree.state), slot
        if cache.recall(slot, tree.key):
            _finish_simulation(tree, nodes, moves, cache, params)
    else:
        nodes[leaf].evaluation, lead = TERMINAL, tree.maps.lead
        back_up(nodes, leaf, 1.0 if lead > 0 else -1.0, lead * 1.0, tree.root.size)


@routine
def _advance(arrays: _Trees, params: SearchParams, deadline: float) -> bool:
    """Take the network's answers, and fill its next batch. Return whether the search goes on."""
    cache, is_late, is_running, answered, waiting = arrays.cache, now() >= deadline, False, 0, 0
    for index in range(len(arrays.trees)):
        tree, nodes, moves = arrays.trees[index], arrays.nodes[index], arrays.moves[index]
        if tree.leaf >= 0:
            slot = nodes[tree.leaf].evaluation
            cache.fill(slot, tree.key, arrays.rows[answered], arrays.values[answered])
            _finish_simulation(tree, nodes, moves, cache, params)
            answered += 1
        wanted = 1 if is_late else params.simulations
        for _ in range(_STEPS_AT_ONCE):
            if nodes[ROOT].visits >= wanted:
                break
            _start_simulation(tree, nodes, moves, cache, params)
            if tree.leaf >= 0:
                encode_planes(tree.state, tree.maps, arrays.planes[waiting])
                waiting += 1
                break
        is_running |= nodes[ROOT].visits < wanted
    arrays.counters[_WAITING] = waiting
    arrays.counters[_EVALUATED] += waiting
    return is_running


@kernel
def _step(arrays: _Trees, params: SearchParams, deadline: float) -> bool:
    return _advance(arrays, params, deadline)


@kernel
def _run(
    arrays: _Trees, params: SearchParams, network: CompiledNetwork, deadline: float, pause: float
) -> bool:
    while _advance(arrays, params, deadline):
        forward(network, arrays.planes[: arrays.counters[_WAITING]], arrays.rows, arrays.values)
        if now() >= pause or fetch_add(arrays.counters, _STOP, 0):
            return True
    return False


@kernel
def _rank(
    trees: Structs, all_nodes: Structs, all_moves: Structs, params: SearchParams, ranked: Structs
) -> None:
    for index in range(len(trees)):
        tree, nodes, moves = trees[index], all_nodes[index], all_moves[index]
        rank_moves(tree, nodes, moves, params, ranked.shape[1])
        root = nodes[ROOT]
        for place in range(ranked.shape[1]):
            entry = ranked[index, place]
            entry.log_weight = -math.inf
            if place < tree.moves:
                arrow = nodes[moves[place].node]
                landing = nodes[arrow.parent]
                entry.move[0], entry.move[1] = nodes[landing.parent].square, landing.square
                entry.move[2], entry.node = arrow.square, moves[place].node
                entry.visits = arrow.visits
                if root.visits == 1:  # no move was tried, so use the prior
                    entry.log_weight = moves[place].logit
                else:
                    entry.log_weight = log_weight(tree, moves[place], arrow, params)
                if arrow.visits:
                    entry.result = arrow.result / arrow.visits
                    entry.margin = arrow.margin / arrow.visits
                else:
                    entry.result = -root.result / root.visits
                    entry.margin = 1 - root.margin / root.visits
