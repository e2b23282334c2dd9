"""Expansion. All of a node's children are evaluated together, and stored best first."""

import numpy as np

from plyforge.amazons.evaluation.batch import (
    BATCH,
    Evaluator,
    fill_lanes,
    move_in_lane,
    shoot_in_lane,
)
from plyforge.amazons.evaluation.floods import LANES
from plyforge.amazons.mcts.history import ARROWS, HISTORY_SHAPE, LANDINGS, corrected
from plyforge.amazons.mcts.tree import publish_children, start_node
from plyforge.amazons.mechanics import AMAZONS, MAX_REACH, STATE, reach
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.core.arrays import F32, Struct, Structs, signed, unsigned
from plyforge.core.jit import inline, routine

_MAX_CHOICES = AMAZONS * MAX_REACH + LANES
MAX_NEW_NODES = AMAZONS + (AMAZONS + 1) * MAX_REACH  # in one simulation

# One search thread's own state.
THREAD_DATA = np.dtype(
    [
        ("batch", BATCH),
        ("values", np.float32, (_MAX_CHOICES,)),
        ("corrected", np.float32, (_MAX_CHOICES,)),
        ("history", np.float32, HISTORY_SHAPE),
        ("path", np.int32, (3 * LARGEST_SIZE**2,)),
        ("trail", np.int32, (3 * LARGEST_SIZE**2,)),  # the square of each node of the path
        ("state", STATE),
        ("free", np.int64),  # the next node of the block that it has claimed
        ("block_end", np.int64),
        ("evaluations", np.int64),
        ("has_history", np.bool_),  # of this root
        ("starts", np.int64, (AMAZONS + 1,)),  # of each amazon's landings in `squares`
        ("best", np.float32, (AMAZONS,)),
        ("squares", np.uint8, (_MAX_CHOICES,)),
        ("slots", np.uint8, (_MAX_CHOICES,)),
    ],
    align=True,
)


@routine
def expand_position(
    evaluator: Evaluator, nodes: Structs, node: Struct, thread: Struct, history_weight: float
) -> None:
    """Add the amazons that can move, with their landings."""
    state, batch, starts = thread.state, thread.batch, thread.starts
    origins, total = state.amazons[state.turn], 0
    for slot in range(AMAZONS):
        starts[slot] = total
        total += reach(state.empty, origins[slot], thread.squares[total:])
        for choice in range(starts[slot], total):
            thread.slots[choice] = slot
    starts[AMAZONS] = total
    for start in range(0, total, LANES):
        fill_lanes(batch, state, state.turn ^ 1)
        for lane in range(min(LANES, total - start)):
            slot = thread.slots[start + lane]
            move_in_lane(batch, lane, slot, origins[slot], thread.squares[start + lane])
        _score(evaluator, thread, start, min(LANES, total - start))
    thread.evaluations += total

    mobile, history = 0, thread.history[state.turn, LANDINGS]
    for slot in range(AMAZONS):
        thread.best[slot] = -np.inf
        for choice in range(starts[slot], starts[slot + 1]):
            _correct(thread, choice, history, origins[slot], history_weight)
            thread.best[slot] = max(thread.best[slot], thread.corrected[choice])
        mobile += starts[slot + 1] > starts[slot]
    first = _take_nodes(thread, mobile)
    for slot in range(AMAZONS):
        low, high = starts[slot], starts[slot + 1]
        if high > low:
            amazon = nodes[first + _place(thread.best, slot)]
            start_node(amazon, slot, thread.best[slot])
            _add_children(nodes, amazon, thread, low, high)
    _link(node, first, mobile)


@routine
def expand_landing(
    evaluator: Evaluator, nodes: Structs, node: Struct, thread: Struct, history_weight: float
) -> None:
    """Add the arrows of the amazon that has just landed."""
    total = value_arrows(evaluator, thread, node.choice)
    history = thread.history[thread.state.turn, ARROWS]
    for choice in range(total):
        _correct(thread, choice, history, node.choice, history_weight)
    _add_children(nodes, node, thread, 0, total)


@routine
def value_arrows(evaluator: Evaluator, thread: Struct, landing: int) -> int:
    """Fill the thread's `squares` and `values`, and return how many arrows there are."""
    state, batch = thread.state, thread.batch
    total = reach(state.empty, landing, thread.squares)
    for start in range(0, total, LANES):
        fill_lanes(batch, state, state.turn ^ 1)
        for lane in range(min(LANES, total - start)):
            shoot_in_lane(batch, lane, thread.squares[start + lane])
        _score(evaluator, thread, start, min(LANES, total - start))
    thread.evaluations += total
    return total


@inline
def _score(evaluator: Evaluator, thread: Struct, start: int, lanes: int) -> None:
    evaluator.score(thread.batch, thread.state.size, lanes)
    for lane in range(LANES):
        thread.values[unsigned(start + lane)] = -thread.batch.values[lane]


@inline
def _correct(thread: Struct, choice: int, history: F32, start: int, weight: float) -> None:
    end, value = thread.squares[choice], thread.values[choice]
    thread.corrected[choice] = corrected(history, start, end, value, weight)


@routine
def _add_children(nodes: Structs, node: Struct, thread: Struct, low: int, high: int) -> None:
    """A child for each of the thread's choices from `low` up to `high`."""
    first, values = _take_nodes(thread, high - low), thread.corrected[low:high]
    for choice in range(high - low):
        child = nodes[unsigned(first + _place(values, choice))]
        start_node(child, thread.squares[low + choice], values[choice])
        child.raw = thread.values[low + choice]
    _link(node, first, high - low)


@inline
def _place(values: F32, choice: int) -> int:
    """A value's place in descending order. Counting has no branches, and so beats a sort."""
    own, place = values[choice], 0
    for other in range(len(values)):
        place += (values[other] > own) | ((values[other] == own) & (other < choice))
    return place


@inline
def _take_nodes(thread: Struct, count: int) -> int:
    thread.free += count
    return signed(thread.free - count)


@inline
def _link(node: Struct, first: int, count: int) -> None:
    """Two threads may expand a node at once. Only the order may differ, so either set will do."""
    if node.first == 0:
        node.count = count
        publish_children(node, first)
