"""The steps of a network's search: starting a simulation, finishing it, and ranking the moves."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from plyforge.amazons.mechanics import AMAZONS, copy_state
from plyforge.amazons.zero.cache import Cache, new_cache, position_key
from plyforge.amazons.zero.planes import PLANES, map_territory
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
    PENDING,
    ROOT,
    TERMINAL,
    TREE,
    add_node,
    back_up,
    descend,
    play_node,
)
from plyforge.core.arrays import F32, I64, Struct, Structs
from plyforge.core.errors import AgentError
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.memory import zeros

PAUSE_SECONDS = 0.01  # between returns to Python, which Ctrl-C waits for

_COUNTERS = 8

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


class Forest(NamedTuple):
    """The memory of some trees. Each has a walker, or else all the walkers share the one tree."""

    trees: Structs  # [walker]
    nodes: Structs  # [tree, node]
    moves: Structs  # [tree, move]
    planes: F32  # these three are the network's batch, by walker
    rows: F32
    values: F32
    cache: Cache
    counters: I64


def new_forest(size: int, trees: int, walkers: int, simulations: int) -> Forest:
    reach = _reach(size)
    moves = AMAZONS * reach * reach
    return Forest(
        np.zeros(walkers, TREE),
        np.zeros((trees, moves + most_new_nodes(size) * (simulations + AMAZONS)), NODE),
        np.zeros((trees, moves), ROOT_MOVE),
        zeros((walkers, size * size, PLANES), np.float32),
        zeros((walkers, size * size, ROW), np.float32),
        zeros((walkers, 2), np.float32),
        new_cache(size, trees * simulations),
        zeros(_COUNTERS, np.int64),
    )


def _reach(size: int) -> int:
    return 4 * (size - 1)


def most_new_nodes(size: int) -> int:
    """That a simulation adds, unless it is the root's."""
    return AMAZONS + 2 * _reach(size)


def evaluation_bytes(size: int) -> int:
    """The memory that a tree needs for each simulation."""
    return 4 * size * size * ROW + NODE.itemsize * 8 * size


@kernel
def plant(trees: Structs, nodes: Structs) -> None:
    """Give each tree a root and nothing else."""
    for index in range(len(nodes)):
        tree = trees[index]
        tree.nodes, tree.non_finite, tree.leaf = 0, 0, -1
        add_node(tree, nodes[index], -1, 0, 1.0)


@inline
def _find_leaf(
    tree: Struct, nodes: Structs, moves: Structs, cache: Cache, params: SearchParams
) -> int:
    copy_state(tree.root, tree.state)
    start = ROOT
    if params.candidates and nodes[ROOT].visits:
        start = next_candidate(tree, nodes, moves, params)
        play_node(tree.state, nodes, nodes[start].parent)
        play_node(tree.state, nodes, start)
    return descend(tree, nodes, start, cache, params.c_puct)


@routine
def finish_simulation(
    tree: Struct,
    nodes: Structs,
    moves: Structs,
    cache: Cache,
    params: SearchParams,
    rows: F32,
    values: F32,
) -> None:
    """With the network's outputs for `tree.leaf`."""
    result, margin = math.tanh(values[0] / 2), values[1] * 1.0
    if not math.isfinite(result + margin):
        tree.non_finite += 1
        result, margin = 0.0, 0.5
    nodes[tree.leaf].evaluation = cache.add(tree.key, rows, values)
    if not nodes[tree.leaf].visits:  # otherwise only its priors were wanted again
        back_up(nodes, tree.leaf, result, margin, tree.root.size)
    if tree.leaf == ROOT:
        expand_root(tree, nodes, moves, rows, params)
    tree.leaf = -1


@inline
def start_simulation(
    tree: Struct, nodes: Structs, moves: Structs, cache: Cache, params: SearchParams
) -> None:
    """It is finished too, unless it leaves `tree.leaf` waiting for the network."""
    leaf = _find_leaf(tree, nodes, moves, cache, params)
    if nodes[leaf].evaluation == PENDING:  # another thread has it
        return
    map_territory(tree.state, tree.maps)
    if tree.maps.contested or leaf == ROOT:
        tree.leaf, tree.key, nodes[leaf].evaluation = leaf, position_key(tree.state), PENDING
        slot = cache.find(tree.key)
        if slot >= 0:
            finish_simulation(
                tree, nodes, moves, cache, params, cache.rows[slot], cache.values[slot]
            )
    else:
        nodes[leaf].evaluation, lead = TERMINAL, tree.maps.lead
        back_up(nodes, leaf, 1.0 if lead > 0 else -1.0, lead * 1.0, tree.root.size)


def ranked_moves(forest: Forest, params: SearchParams, count: int) -> Structs:
    """The best moves, as `RANKED` [tree, count]."""
    if forest.trees["non_finite"].any():
        raise AgentError("The network's outputs are not finite, so it cannot choose a move.")
    ranked = np.zeros((len(forest.nodes), min(count, forest.moves.shape[1])), RANKED)
    _fill_ranking(forest.trees, forest.nodes, forest.moves, params, ranked)
    return ranked


@kernel
def _fill_ranking(
    trees: Structs, all_nodes: Structs, all_moves: Structs, params: SearchParams, ranked: Structs
) -> None:
    for index in range(len(all_nodes)):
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
