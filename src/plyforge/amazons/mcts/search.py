"""The search: PUCT (Rosin, 2011) with progressive widening, and no rollouts.

A simulation ends at a new landing, whose best arrow's static value is backed up. Selection blends
the mean of those values with their minimax (Lanctot et al., 2014), and proven wins and losses
are backed up as in MCTS-Solver (Winands et al., 2008). Threads share the tree without locks.
"""

import math
from typing import NamedTuple

import numpy as np

from plyforge.amazons.evaluation.batch import Evaluator
from plyforge.amazons.mcts.expansion import MAX_NEW_NODES, expand_landing, expand_position
from plyforge.amazons.mcts.history import ARROWS, LANDINGS, note_error
from plyforge.amazons.mcts.tree import (
    AMAZON,
    LANDING,
    LOST,
    POSITION,
    ROOT,
    UNPROVEN,
    WON,
    first_child,
)
from plyforge.amazons.mechanics import MAX_REACH, can_move, copy_state, move_amazon, shoot
from plyforge.core.arrays import F32, I64, Struct, Structs, signed, unsigned
from plyforge.core.clock import now
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.memory import zeros

USED, STOP = 0, 8  # places in `Tree.counters`, a cache line apart
BLOCK = 4096  # nodes that a thread claims at a time

_COUNTERS = 16
_SIMULATIONS_PER_CHECK = 8  # of the clock


class SearchParams(NamedTuple):
    """The search's constants."""

    c_puct: float = 0.1
    prior_decay: float = 0.33  # the nth child's prior is 1 / (1 + prior_decay * n)
    amazon_exploration: float = 3.4  # times `c_puct`, in the choice of an amazon
    arrow_exploration: float = 0.25
    fpu_reduction: float = 0.014  # first-play urgency: an untried child's loss against its parent
    fpu_static_gap: float = 0.41  # and this share of its static gap to the best child
    minimax_weight: float = 0.2
    history_weight: float = 0.55  # the share of a step's mean error that is corrected

    def priors(self) -> F32:
        """[the parent's level, the child's place], with the exploration constant multiplied in."""
        levels = self.c_puct * np.array([self.amazon_exploration, 1, self.arrow_exploration])
        return np.array(levels[:, None] / (1 + self.prior_decay * np.arange(MAX_REACH)), np.float32)


class Tree(NamedTuple):
    nodes: Structs
    counters: I64
    evaluator: Evaluator
    params: SearchParams
    priors: F32


def new_tree(nodes: Structs, evaluator: Evaluator, params: SearchParams) -> Tree:
    return Tree(nodes, zeros(_COUNTERS, np.int64), evaluator, params, params.priors())


@kernel
def search(
    tree: Tree, states: Structs, threads: Structs, evaluations: int, deadline: float
) -> bool:
    """Grow the tree of `states[0]`, using `threads[0]`."""
    return grow(tree, states[0], threads[0], evaluations, deadline)


@routine
def grow(tree: Tree, state: Struct, thread: Struct, evaluations: int, deadline: float) -> bool:
    """Simulate until the thread has made `evaluations`, or the time is up, or the root is
    proven, or the tree is full; but at least once. Returns whether the tree is full."""
    root, simulations = tree.nodes[ROOT], 0
    if not thread.has_history:  # cleared here, so that threads do not wait for one another's
        thread.history.fill(0)
        thread.has_history = True
    while True:
        if thread.block_end - thread.free < MAX_NEW_NODES:
            start = fetch_add(tree.counters, USED, BLOCK)
            if start + BLOCK > len(tree.nodes):
                return True
            thread.free, thread.block_end = start, start + BLOCK
        copy_state(state, thread.state)
        _simulate(tree, thread)
        simulations += 1
        if thread.evaluations >= evaluations or root.proof != UNPROVEN:
            return False
        if simulations % _SIMULATIONS_PER_CHECK == 0 and (
            now() >= deadline or fetch_add(tree.counters, STOP, 0)
        ):
            return False


@inline
def _simulate(tree: Tree, thread: Struct) -> None:
    nodes, state, path, trail = tree.nodes, thread.state, thread.path, thread.trail
    index, depth, level, slot, reached_leaf = ROOT, 0, POSITION, 0, False
    while True:
        node = nodes[unsigned(index)]
        path[unsigned(depth)] = index
        if reached_leaf:
            break
        node.visits += 1  # on the way down, to steer other threads elsewhere
        if node.first == 0:
            if level == LANDING:
                expand_landing(tree.evaluator, nodes, node, thread, tree.params.history_weight)
                reached_leaf = True
            elif can_move(state):
                expand_position(tree.evaluator, nodes, node, thread, tree.params.history_weight)
            else:
                _prove(node, WON)
        if node.proof != UNPROVEN:
            break
        index = _select(tree, node, level)
        choice = square = signed(nodes[unsigned(index)].choice)
        if level == POSITION:
            slot, square = choice, signed(state.amazons[state.turn, choice])
        elif level == AMAZON:
            move_amazon(state, slot, square)
        else:
            shoot(state, square)
        depth, level = depth + 1, (level + 1) % 3
        trail[unsigned(depth)] = square
    value, side = node.mean, state.turn ^ (level == POSITION)  # that chose the node
    for above in range(depth - 1, -1, -1):
        node, level = nodes[unsigned(path[unsigned(above)])], (level + 2) % 3
        if level == POSITION:
            value, side = -value, side ^ 1
        _back_up(nodes, node, level, value)
        if above and level != AMAZON:
            history = thread.history[side, LANDINGS if level == LANDING else ARROWS]
            note_error(history, trail[unsigned(above - 1)], trail[unsigned(above)], node, value)


@inline
def _select(tree: Tree, node: Struct, level: int) -> int:
    """Choose among the children tried so far and the next one in line."""
    nodes, params = tree.nodes, tree.params
    first, opened = signed(first_child(node)), signed(node.opened)
    sqrt_visits = math.sqrt(node.visits)
    best, best_score = 0, -np.inf
    for place in range(opened):
        child = nodes[unsigned(first + place)]
        score = _value(params, child) + tree.priors[level, place] * sqrt_visits / child.visits
        if score > best_score and child.proof != LOST:
            best, best_score = place, score
    if opened < node.count:
        expected = -_value(params, node) if level == POSITION else _value(params, node)
        gap = nodes[unsigned(first)].static - nodes[unsigned(first + opened)].static
        expected -= params.fpu_reduction + params.fpu_static_gap * gap
        if expected + tree.priors[level, opened] * sqrt_visits > best_score:
            best, node.opened = opened, opened + 1
    return first + best


@inline
def _value(params: SearchParams, node: Struct) -> float:
    return float(node.mean + params.minimax_weight * (node.minimax - node.mean))


@inline
def _back_up(nodes: Structs, node: Struct, level: int, value: float) -> None:
    # Before the arrow, a static value only serves to order the choices, and is not a sample.
    sign, samples = (-1, node.visits) if level == POSITION else (1, node.visits - 1)
    node.mean += (value - node.mean) / samples
    best, proof, opened = np.float32(-1), LOST, node.opened  # read once, as other threads raise it
    first = signed(first_child(node))
    for place in range(opened):
        child = nodes[unsigned(first + place)]
        best, proof = max(best, child.minimax), max(proof, child.proof)
    if proof == WON or (proof == LOST and opened == node.count):
        _prove(node, sign * proof)
    else:
        node.minimax = sign * best


@inline
def _prove(node: Struct, proof: int) -> None:
    node.mean = node.minimax = node.proof = proof
