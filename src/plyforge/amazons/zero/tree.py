"""A search tree with a level for each part of a move, and PUCT (Silver et al., 2018) to walk it.

A node is a choice of one square, and its sums are for the side that made that choice. So
they change sign only between an arrow and the amazon that answers it.
"""

import math

import numpy as np

from plyforge.amazons.mechanics import (
    AMAZONS,
    STATE,
    STEPS,
    has_room,
    is_empty,
    move_amazon,
    shoot,
)
from plyforge.amazons.zero.cache import Cache
from plyforge.amazons.zero.planes import MAPS, cell_of
from plyforge.amazons.zero.policy import AMAZON_LOGIT, ARROW, LANDING, flight_logit, vacated_logit
from plyforge.core.arrays import F32, Struct, Structs, signed, unsigned
from plyforge.core.jit import inline, routine

ROOT = 0  # counts as the arrow of the move before
AT_AMAZON, AT_LANDING, AT_ARROW = 0, 1, 2
UNEVALUATED, TERMINAL, PENDING = -1, -2, -3  # in place of an entry of the cache

_FPU_REDUCTION = 0.2  # times `c_puct`
_MARGIN_SHARE = 0.5  # of the utility; the rest is the result

NODE = np.dtype(
    [
        ("parent", np.int32),
        ("first", np.int32),  # of its children, which lie side by side
        ("evaluation", np.int32),  # for an arrow, the cache's entry for the position after it
        ("visits", np.int32),
        ("prior", np.float32),  # among its siblings
        ("utility", np.float32),  # this and the next two are sums over the visits
        ("result", np.float32),  # from -1 to 1
        ("margin", np.float32),
        ("square", np.uint8),
        ("level", np.uint8),
        ("children", np.uint8),
        ("virtual", np.uint8),  # visits that other threads have begun
    ],
    align=True,
)

TREE = np.dtype(
    [
        ("root", STATE),
        ("state", STATE),  # at the current node of the descent
        ("maps", MAPS),
        ("stream", np.uint64, (1,)),
        ("key", np.uint64),  # of the leaf's position
        ("nodes", np.int32),  # in use
        ("leaf", np.int32),  # waiting for the network, or -1
        ("moves", np.int32),  # whole moves from the root
        ("non_finite", np.int32),  # outputs of the network that were not finite
        # Sequential halving: the moves still considered, and the simulations left in this round.
        ("considered", np.int32),
        ("round_left", np.int32),
        ("cutoff", np.float64),  # the highest key among the moves not drawn
    ],
    align=True,
)


@inline
def add_node(tree: Struct, nodes: Structs, parent: int, square: int, logit: float) -> None:
    node = nodes[tree.nodes]
    tree.nodes += 1
    node.parent, node.square, node.prior = parent, square, logit
    node.visits = node.virtual = node.children = node.first = 0
    node.utility = node.result = node.margin = 0.0
    node.level = (nodes[parent].level + 1) % 3 if parent >= 0 else AT_ARROW
    node.evaluation = UNEVALUATED


@routine
def expand(tree: Struct, nodes: Structs, index: int, rows: F32) -> None:
    """Give a node the legal choices as children. `tree.state` must have reached it."""
    node, state, size = nodes[index], tree.state, tree.state.size
    node.first = tree.nodes
    if node.level == AT_ARROW:
        for slot in range(AMAZONS):
            square = state.amazons[state.turn, slot]
            if has_room(state.empty, square):
                add_node(tree, nodes, index, square, rows[cell_of(square, size), AMAZON_LOGIT])
    else:
        part = LANDING if node.level == AT_AMAZON else ARROW
        start, amazon = cell_of(node.square, size), cell_of(nodes[node.parent].square, size)
        for direction in range(len(STEPS)):
            target, distance = signed(node.square) + STEPS[direction], 1
            while is_empty(state.empty, target):
                cell = cell_of(target, size)
                logit = flight_logit(rows, part, start, cell, direction, distance)
                if node.level == AT_LANDING:
                    logit += vacated_logit(rows, amazon, cell)
                add_node(tree, nodes, index, target, logit)
                target, distance = target + STEPS[direction], distance + 1
    node.children = tree.nodes - node.first
    _softmax(tree, nodes, node.first)


@inline
def _softmax(tree: Struct, nodes: Structs, first: int) -> None:
    """Turn the newest nodes' logits into priors, which are uniform if a logit is not finite."""
    highest, total = -math.inf, 0.0
    for index in range(first, tree.nodes):
        highest = max(highest, nodes[index].prior)
    for index in range(first, tree.nodes):
        nodes[index].prior = math.exp(np.float32(nodes[index].prior - highest))
        total += nodes[index].prior
    valid = total >= 1
    tree.non_finite += not valid
    for index in range(first, tree.nodes):
        nodes[index].prior = nodes[index].prior / total if valid else 1 / (tree.nodes - first)


@inline
def play_node(state: Struct, nodes: Structs, index: int) -> None:
    """Play a node's part of a move."""
    node = nodes[index]
    if node.level == AT_LANDING:
        relocate(state, nodes[node.parent].square, node.square)
    elif node.level == AT_ARROW:
        shoot(state, node.square)


@inline
def relocate(state: Struct, amazon: int, landing: int) -> None:
    for slot in range(AMAZONS):
        if state.amazons[state.turn, slot] == amazon:
            move_amazon(state, slot, landing)


@inline
def _puct_child(nodes: Structs, index: int, c_puct: float) -> int:
    node = nodes[index]
    children = range(signed(node.first), signed(node.first) + signed(node.children))
    explored = 0.0
    for child in children:
        explored += nodes[unsigned(child)].prior * (nodes[unsigned(child)].visits > 0)
    mean = node.utility / max(node.visits, 1) * (-1 if node.level == AT_ARROW else 1)
    untried = mean - _FPU_REDUCTION * c_puct * math.sqrt(explored)
    exploration = c_puct * math.sqrt(max(node.visits, 1))
    best, highest = signed(node.first), -math.inf
    for child in children:
        option = nodes[unsigned(child)]
        value = option.utility / option.visits if option.visits else untried
        score = value + exploration * option.prior / (1 + option.visits + option.virtual)
        if score > highest and option.evaluation != PENDING:
            best, highest = child, score
    return best


@routine
def descend(tree: Struct, nodes: Structs, index: int, cache: Cache, c_puct: float) -> int:
    """Walk on from a position to a new one, or to one whose priors must be evaluated again."""
    position = index
    while nodes[position].evaluation >= 0:
        node, entry = nodes[index], nodes[position].evaluation
        if node.children == 0:
            if not cache.holds(entry):
                if node.level == AT_LANDING:
                    relocate(tree.state, node.square, nodes[node.parent].square)
                break
            expand(tree, nodes, index, cache.rows[cache.slot_of(entry)])
        index = _puct_child(nodes, index, c_puct)
        play_node(tree.state, nodes, index)
        if nodes[index].level == AT_ARROW:
            position = index
    return position


@routine
def back_up(nodes: Structs, index: int, result: float, margin: float, size: int) -> None:
    """Add a position's value, for the side to move there, to the path that led to it."""
    # The margin still tells moves apart when the result is nearly certain.
    utility = (1 - _MARGIN_SHARE) * result + _MARGIN_SHARE * math.tanh((margin - 0.5) / size)
    while index >= 0:
        node = nodes[index]
        if node.level == AT_ARROW:
            utility, result, margin = -utility, -result, 1 - margin
        node.visits += 1
        node.utility += utility
        node.result += result
        node.margin += margin
        index = node.parent
