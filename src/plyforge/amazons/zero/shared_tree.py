"""One tree that threads share, and that is pruned in place.

A thread holds a lock while it walks the tree, and not while the network runs, which is nearly all
of the time. Its virtual visits steer the other threads elsewhere meanwhile.
"""

from plyforge.amazons.zero.inference import CompiledNetwork, forward
from plyforge.amazons.zero.planes import encode_planes
from plyforge.amazons.zero.root import SearchParams
from plyforge.amazons.zero.simulation import Forest, finish_simulation, start_simulation
from plyforge.amazons.zero.tree import ROOT, UNEVALUATED
from plyforge.core.arrays import I64, Structs, signed
from plyforge.core.clock import now
from plyforge.core.intrinsics import fetch_add, try_lock, unlock
from plyforge.core.jit import inline, kernel, routine

USED, ROOM, STOP, _LOCK = range(4)  # places in the counters; past `ROOM` nodes, the tree is full


@inline
def _add_virtual(nodes: Structs, index: int, visits: int) -> None:
    while index >= 0:
        nodes[index].virtual += visits
        index = nodes[index].parent


@routine
def _advance(forest: Forest, walker: int, params: SearchParams, deadline: float) -> bool:
    """Take the network's answer, and give it the next position. Return whether there is one."""
    tree, nodes, moves = forest.trees[walker], forest.nodes[0], forest.moves[0]
    cache, counters, root = forest.cache, forest.counters, nodes[ROOT]
    goes_on = True
    while goes_on:
        in_time = now() < deadline and not fetch_add(counters, STOP, 0)
        while not try_lock(counters, _LOCK):
            pass
        tree.nodes = counters[USED]
        if tree.leaf >= 0:
            _add_virtual(nodes, tree.leaf, -1)
            rows, values = forest.rows[walker], forest.values[walker]
            finish_simulation(tree, nodes, moves, cache, params, rows, values)
        goes_on = root.evaluation == UNEVALUATED or (
            in_time
            and root.visits + root.virtual < params.simulations
            and tree.nodes <= counters[ROOM]
        )
        if goes_on:
            start_simulation(tree, nodes, moves, cache, params)
            _add_virtual(nodes, tree.leaf, 1)
        counters[USED] = tree.nodes
        unlock(counters, _LOCK)
        if tree.leaf >= 0:
            encode_planes(tree.state, tree.maps, forest.planes[walker])
            return True
    return False


@kernel
def step(forest: Forest, params: SearchParams, deadline: float) -> bool:
    """For a network in Python, which has the first walker alone."""
    return _advance(forest, 0, params, deadline)


@kernel
def grow(
    forest: Forest, walker: int, params: SearchParams, network: CompiledNetwork, deadline: float
) -> None:
    own = slice(walker, walker + 1)
    while _advance(forest, walker, params, deadline):
        forward(network, forest.planes[own], forest.rows[own], forest.values[own])


@kernel
def follow(nodes: Structs, squares: I64) -> int:
    """The node that these choices lead to from the root, or -1."""
    index = ROOT
    for square in squares:
        first, children, index = signed(nodes[index].first), signed(nodes[index].children), -1
        for child in range(first, first + children):
            if nodes[child].square == square:
                index = child
        if index < 0:
            break
    return index


@kernel
def keep_subtree(nodes: Structs, used: int, root: int, least_visits: int) -> int:
    """Move a subtree to the front, and return its size. Its root is left to be evaluated again.

    A node with fewer visits keeps its sums, and loses its children until its next visit. Children
    come after their parent, so one pass will do, in which a virtual visit marks those to keep.
    """
    kept, nodes[root].virtual, nodes[root].parent = 0, 1, -1
    for index in range(root, used):
        if not nodes[index].virtual:
            continue
        nodes[kept] = nodes[index]
        node = nodes[kept]
        node.virtual = 0
        if kept and nodes[node.parent].first == index:
            nodes[node.parent].first = kept
        if node.visits < least_visits:
            node.children = 0
        for child in range(signed(node.first), signed(node.first) + signed(node.children)):
            nodes[child].parent, nodes[child].virtual = kept, 1
        kept += 1
    nodes[ROOT].evaluation = UNEVALUATED
    return kept
