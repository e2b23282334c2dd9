"""Many searches in lockstep, so that each batch for the network takes a leaf from every tree."""

import math
import time
from typing import NamedTuple, Protocol

import numpy as np

from plyforge.amazons.mechanics import AMAZONS, copy_state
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
from plyforge.core.arrays import F32, U64, Struct, Structs
from plyforge.core.cancelling import check_cancelled
from plyforge.core.errors import AgentError
from plyforge.core.jit import inline, kernel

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
    planes: F32  # of the batch
    rows: F32  # of every evaluation so far
    values: F32


class TreeBatch:
    """The memory for a batch of trees, which one thread searches."""

    def __init__(self, size: int, trees: int, simulations: int) -> None:
        reach, evaluations = 4 * (size - 1), trees * simulations
        moves = AMAZONS * reach * reach
        nodes = moves + (AMAZONS + 2 * reach) * (simulations + AMAZONS)
        self._arrays = _Trees(
            np.zeros(trees, TREE),
            np.zeros((trees, nodes), NODE),
            np.zeros((trees, moves), ROOT_MOVE),
            np.zeros((trees, size * size, PLANES), np.float32),
            np.zeros((evaluations, size * size, ROW), np.float32),
            np.zeros((evaluations, 2), np.float32),
        )
        self.nodes, self.simulations = self._arrays.nodes, simulations
        self.evaluations = 0  # in all searches so far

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
        arrays = self._arrays._replace(trees=self._arrays.trees[: len(states)])
        arrays.trees["root"], arrays.trees["stream"][:, 0] = states, streams
        used, waiting = 0, _init_roots(arrays)
        for done in range(1, params.simulations + 1):
            check_cancelled()
            batch = slice(used, used + waiting)
            if waiting:
                evaluate(arrays.planes[:waiting], arrays.rows[batch], arrays.values[batch])
            used += waiting
            last = done == params.simulations or time.perf_counter() >= deadline
            waiting = _simulate(*arrays, *params, used, last)
            if last:
                break
        self.evaluations += used
        if arrays.trees["non_finite"].any():
            raise AgentError("The network's outputs are not finite, so it cannot choose a move.")
        ranked = np.zeros((len(states), min(count, arrays.moves.shape[1])), RANKED)
        _rank(arrays, params, ranked)
        return ranked


def evaluation_bytes(size: int) -> int:
    """The memory that a tree needs for each simulation."""
    return 4 * size * size * ROW + NODE.itemsize * 8 * size


@kernel
def _init_roots(arrays: _Trees) -> int:
    for index in range(len(arrays.trees)):
        tree = arrays.trees[index]
        tree.nodes = tree.non_finite = 0
        add_node(tree, arrays.nodes[index], -1, 0, 1.0)
        tree.leaf, arrays.nodes[index, ROOT].evaluation = ROOT, index
        copy_state(tree.root, tree.state)
        map_territory(tree.state, tree.maps)
        encode_planes(tree.state, tree.maps, arrays.planes[index])
    return len(arrays.trees)


@inline
def _take_evaluation(tree: Struct, nodes: Structs, values: F32) -> None:
    evaluation = nodes[tree.leaf].evaluation
    result, margin = math.tanh(values[evaluation, 0] / 2), values[evaluation, 1] * 1.0
    if not math.isfinite(result + margin):
        tree.non_finite += 1
        result, margin = 0.0, 0.5
    back_up(nodes, tree.leaf, result, margin, tree.root.size)


@inline
def _find_leaf(
    tree: Struct, nodes: Structs, moves: Structs, rows: F32, params: SearchParams
) -> int:
    copy_state(tree.root, tree.state)
    start = ROOT
    if params.candidates:
        start = next_candidate(tree, nodes, moves, params)
        play_node(tree.state, nodes, nodes[start].parent)
        play_node(tree.state, nodes, start)
    return descend(tree, nodes, start, rows)


# It runs once for each batch, and flat arguments are the quickest to pass.
@kernel
def _simulate(
    trees: Structs,
    all_nodes: Structs,
    all_moves: Structs,
    planes: F32,
    rows: F32,
    values: F32,
    simulations: int,
    candidates: int,
    noisy: bool,
    used: int,
    last: bool,
) -> int:
    """Finish each tree's simulation and start its next. Return how many wait for the network."""
    params, waiting = SearchParams(simulations, candidates, noisy), 0
    for index in range(len(trees)):
        tree, nodes, moves = trees[index], all_nodes[index], all_moves[index]
        if tree.leaf >= 0:
            _take_evaluation(tree, nodes, values)
        if tree.leaf == ROOT:
            expand_root(tree, nodes, moves, rows, params)
        if last:
            continue
        leaf = _find_leaf(tree, nodes, moves, rows, params)
        map_territory(tree.state, tree.maps)
        if tree.maps.contested:
            tree.leaf, nodes[leaf].evaluation = leaf, used + waiting
            encode_planes(tree.state, tree.maps, planes[waiting])
            waiting += 1
        else:
            tree.leaf, nodes[leaf].evaluation = -1, TERMINAL
            lead = tree.maps.lead
            back_up(nodes, leaf, 1.0 if lead > 0 else -1.0, lead * 1.0, tree.root.size)
    return waiting


@kernel
def _rank(arrays: _Trees, params: SearchParams, ranked: Structs) -> None:
    for index in range(len(arrays.trees)):
        tree, nodes, moves = arrays.trees[index], arrays.nodes[index], arrays.moves[index]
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
