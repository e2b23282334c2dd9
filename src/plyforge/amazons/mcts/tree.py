"""The search tree: a flat array of nodes, with one level for each part of a move.

A position's children are its amazons, theirs are landings, and theirs are arrows, which are
positions again. A node's values are for the side that chose it, so their sign changes only
between a position and its amazons.
"""

import numpy as np

from plyforge.core.arrays import I64, Struct, Structs, signed, unsigned
from plyforge.core.intrinsics import published
from plyforge.core.jit import inline, kernel, routine

ROOT = 0
POSITION, AMAZON, LANDING = range(3)  # a node's depth, modulo 3
LOST, UNPROVEN, WON = -1, 0, 1

NODE = np.dtype(
    [
        ("mean", np.float32),  # of the values backed up through it
        ("minimax", np.float32),  # of the static values at the leaves below
        ("static", np.float32),  # as the history corrected it
        ("raw", np.float32),  # as the evaluator gave it
        ("visits", np.int32),
        ("first", np.int32),  # its children lie together, the best by static value first; 0: none
        ("count", np.uint8),
        ("opened", np.uint8),  # how many of them the search has tried
        ("choice", np.uint8),  # an amazon's slot, or a square
        ("proof", np.int8),
    ],
    align=True,
)

# While threads share the tree, `first` is what makes a node's children visible.
first_child, publish_children = published("first")


@inline
def start_node(node: Struct, choice: int, static: float) -> None:
    """The static value counts as a first visit."""
    node.mean = node.minimax = node.static = node.raw = static
    node.visits, node.first, node.choice = 1, 0, choice
    node.count = node.opened = node.proof = 0


@inline
def child_with(nodes: Structs, parent: int, choice: int) -> int:
    """-1 if there is none."""
    found, first = -1, signed(nodes[parent].first)
    for child in range(first, first + (nodes[parent].count if first else 0)):
        if nodes[child].choice == choice:
            found = child
    return found


@kernel
def follow(nodes: Structs, choices: I64) -> int:
    """The node that these choices lead to from the root, or -1."""
    node = ROOT
    for choice in choices:
        if node >= 0:
            node = child_with(nodes, node, choice)
    return node


@kernel
def keep_subtree(source: Structs, root: int, target: Structs, limit: int) -> int:
    """Copy the most visited part of a subtree into `limit` nodes, and return how many.

    A node that loses its children keeps its statistics, and is expanded again on its next visit.
    """
    if root < 0:
        start_node(target[ROOT], 0, 0.0)
        return 1
    # A visit adds some tens of nodes, nearly all of them under nodes with few visits.
    min_visits, used = 2 + 64 * signed(source[root].visits) // limit, -1
    while used < 0:
        used = _copy_visited(source, root, target, limit, min_visits)
        min_visits *= 2
    return used


@routine
def _copy_visited(source: Structs, root: int, target: Structs, limit: int, min_visits: int) -> int:
    """Cheney's algorithm (1970): the copy is its own queue. -1 if it does not fit."""
    target[ROOT] = source[root]
    used, scan, level_end, depth = 1, 0, 1, 0
    while scan < used:
        if scan == level_end:
            level_end, depth = used, depth + 1
        node = target[unsigned(scan)]
        first, count = signed(node.first), signed(node.count)
        # Only a position's expansion adds landings, so an amazon must keep its own.
        if first and (node.visits >= min_visits or depth % 3 == AMAZON):
            if used + count > limit:
                return -1
            for child in range(count):
                target[unsigned(used + child)] = source[unsigned(first + child)]
            node.first = used
            used += count
        else:
            node.first = node.opened = 0
        node.proof = UNPROVEN  # the moves that proved it may be gone
        scan += 1
    return used


@kernel
def best_moves(nodes: Structs, position: int, ranked: I64) -> int:
    return find_best_moves(nodes, position, ranked)


@routine
def find_best_moves(nodes: Structs, position: int, ranked: I64) -> int:
    """Fill `ranked[move, part]` with the nodes of a position's best moves, and say how many."""
    found = 0
    for amazon in _children(nodes[position]):
        for landing in _children(nodes[amazon]):
            for arrow in _children(nodes[landing]):
                place = found
                while place and _sort_key(nodes[arrow]) > _sort_key(nodes[ranked[place - 1, 2]]):
                    place -= 1
                found = min(found + 1, len(ranked))
                for later in range(found - 1, place, -1):
                    for part in range(3):
                        ranked[later, part] = ranked[later - 1, part]
                if place < found:
                    ranked[place, 0], ranked[place, 1], ranked[place, 2] = amazon, landing, arrow
    return found


@inline
def _sort_key(node: Struct) -> float:
    """Proof counts first, then visits, then value."""
    return float(node.proof * 1e10 + node.visits + node.mean * 0.25)


@inline
def _children(node: Struct) -> range:
    return range(signed(node.first), signed(node.first) + (signed(node.count) if node.first else 0))
