"""Growing the tree. All of a node's children are evaluated together, and stored best first."""

import numpy as np

from plyforge.amazons.evaluation.features import fill_lanes, move_in_lane, shoot_in_lane
from plyforge.amazons.evaluation.floods import LANES
from plyforge.amazons.evaluation.scoring import BATCH, Weights, score_lanes
from plyforge.amazons.mcts.tree import start_node
from plyforge.amazons.mechanics import AMAZONS, MAX_REACH, STATE, reach
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.core.arrays import F32, U8, Struct, Structs, signed, unsigned
from plyforge.core.intrinsics import publish
from plyforge.core.jit import inline, routine

_MOST_CHOICES = AMAZONS * MAX_REACH + LANES
MOST_NEW_NODES = AMAZONS + (AMAZONS + 1) * MAX_REACH  # in one simulation

# What one thread works with.
WORKER = np.dtype(
    [
        ("batch", BATCH),
        ("values", np.float32, (_MOST_CHOICES,)),
        ("path", np.int32, (3 * LARGEST_SIZE**2,)),
        ("state", STATE),
        ("free", np.int64),  # the next node of the block that it has claimed
        ("block_end", np.int64),
        ("evaluations", np.int64),
        ("starts", np.int64, (AMAZONS + 1,)),  # of each amazon's landings in `squares`
        ("best", np.float32, (AMAZONS,)),
        ("squares", np.uint8, (_MOST_CHOICES,)),
        ("slots", np.uint8, (_MOST_CHOICES,)),
    ],
    align=True,
)


@routine
def expand_position(weights: Weights, nodes: Structs, node: Struct, worker: Struct) -> None:
    """Add the amazons that can move, with their landings, each valued as if it shot no arrow."""
    state, batch, starts = worker.state, worker.batch, worker.starts
    origins, total = state.amazons[state.turn], 0
    for slot in range(AMAZONS):
        starts[slot] = total
        total += reach(state.empty, origins[slot], worker.squares[total:])
        for choice in range(starts[slot], total):
            worker.slots[choice] = slot
    starts[AMAZONS] = total
    for start in range(0, total, LANES):
        fill_lanes(batch, state, state.turn ^ 1)
        for lane in range(min(LANES, total - start)):
            slot = worker.slots[start + lane]
            move_in_lane(batch, lane, slot, origins[slot], worker.squares[start + lane])
        _score(weights, worker, start)
    worker.evaluations += total

    movers = 0
    for slot in range(AMAZONS):
        worker.best[slot] = -np.inf
        for choice in range(starts[slot], starts[slot + 1]):
            worker.best[slot] = max(worker.best[slot], worker.values[choice])
        movers += starts[slot + 1] > starts[slot]
    first = _take_nodes(worker, movers)
    for slot in range(AMAZONS):
        low, high = starts[slot], starts[slot + 1]
        if high > low:
            amazon = nodes[first + _rank(worker.best, slot)]
            start_node(amazon, slot, worker.best[slot])
            _add_children(nodes, amazon, worker, worker.squares[low:high], worker.values[low:high])
    _link(node, first, movers)


@routine
def expand_landing(weights: Weights, nodes: Structs, node: Struct, worker: Struct) -> None:
    """Add the arrows of the amazon that has just landed."""
    total = value_arrows(weights, worker, node.choice)
    _add_children(nodes, node, worker, worker.squares[:total], worker.values[:total])


@routine
def value_arrows(weights: Weights, worker: Struct, landing: int) -> int:
    """Fill the worker's `squares` and `values`, and return how many arrows there are."""
    state, batch = worker.state, worker.batch
    total = reach(state.empty, landing, worker.squares)
    for start in range(0, total, LANES):
        fill_lanes(batch, state, state.turn ^ 1)
        for lane in range(min(LANES, total - start)):
            shoot_in_lane(batch, lane, worker.squares[start + lane])
        _score(weights, worker, start)
    worker.evaluations += total
    return total


@inline
def _score(weights: Weights, worker: Struct, start: int) -> None:
    score_lanes(weights, worker.batch, worker.state.size)
    for lane in range(LANES):
        worker.values[unsigned(start + lane)] = -worker.batch.values[lane]


@routine
def _add_children(nodes: Structs, node: Struct, worker: Struct, squares: U8, values: F32) -> None:
    first = _take_nodes(worker, len(squares))
    for choice in range(len(squares)):
        start_node(nodes[unsigned(first + _rank(values, choice))], squares[choice], values[choice])
    _link(node, first, len(squares))


@inline
def _rank(values: F32, choice: int) -> int:
    """A value's place in descending order. Counting has no branches, and so beats a sort."""
    own, rank = values[choice], 0
    for other in range(len(values)):
        rank += (values[other] > own) | ((values[other] == own) & (other < choice))
    return rank


@inline
def _take_nodes(worker: Struct, count: int) -> int:
    worker.free += count
    return signed(worker.free - count)


@inline
def _link(node: Struct, first: int, count: int) -> None:
    """Two threads may expand a node at once. Their children are alike, so either's will do."""
    if node.first == 0:
        node.count = count
        publish()
        node.first = first
