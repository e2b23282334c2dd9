"""Many searches in lockstep, so that each batch for the network takes a leaf from every tree."""

import time
from collections.abc import Callable

from plyforge.amazons.zero.inference import CompiledNetwork, forward
from plyforge.amazons.zero.planes import encode_planes
from plyforge.amazons.zero.root import SearchParams
from plyforge.amazons.zero.simulation import (
    PAUSE_SECONDS,
    Forest,
    Inference,
    finish_simulation,
    new_forest,
    plant,
    ranked_moves,
    start_simulation,
)
from plyforge.amazons.zero.tree import ROOT
from plyforge.core.arrays import U64, Structs
from plyforge.core.cancelling import check_cancelled
from plyforge.core.clock import now
from plyforge.core.jit import kernel, routine

_STEPS_AT_ONCE = 16  # simulations of one tree that need no network, between looks at the clock
_WAITING, _EVALUATED = range(2)  # places in the counters


class TreeBatch:
    """The memory for a batch of trees, which one thread searches."""

    def __init__(self, size: int, trees: int, simulations: int) -> None:
        self._forest = new_forest(size, trees, trees, simulations)
        self.tick: Callable[[], None] = lambda: None  # called often during a search
        self._evaluate: Inference | None = None

    @property
    def evaluations(self) -> int:
        """By the network, in all searches so far."""
        return int(self._forest.counters[_EVALUATED])

    def search(
        self, evaluate: Inference, states: Structs, streams: U64, params: SearchParams, count: int
    ) -> Structs:
        """The best moves in positions that have one, as `RANKED` [position, count]."""
        whole, is_running = self._forest, True
        forest = whole._replace(trees=whole.trees[: len(states)], nodes=whole.nodes[: len(states)])
        if evaluate is not self._evaluate:
            self._evaluate, forest.cache.keys[:] = evaluate, 0
        forest.cache.turn()
        forest.trees["root"], forest.trees["stream"][:, 0] = states, streams
        plant(forest.trees, forest.nodes)
        while is_running:
            check_cancelled()
            self.tick()
            if isinstance(evaluate, CompiledNetwork):
                is_running = _run(forest, params, evaluate, time.perf_counter() + PAUSE_SECONDS)
                continue
            is_running = _step(forest, params)
            if waiting := forest.counters[_WAITING]:
                evaluate(forest.planes[:waiting], forest.rows[:waiting], forest.values[:waiting])
        return ranked_moves(forest, params, count)


@routine
def _advance(forest: Forest, params: SearchParams) -> bool:
    """Take the network's answers, and fill its next batch. Return whether the search goes on."""
    cache, is_running, answered, waiting = forest.cache, False, 0, 0
    for index in range(len(forest.trees)):
        tree, nodes, moves = forest.trees[index], forest.nodes[index], forest.moves[index]
        if tree.leaf >= 0:
            rows, values = forest.rows[answered], forest.values[answered]
            finish_simulation(tree, nodes, moves, cache, params, rows, values)
            answered += 1
        for _ in range(_STEPS_AT_ONCE):
            if nodes[ROOT].visits >= params.simulations:
                break
            start_simulation(tree, nodes, moves, cache, params)
            if tree.leaf >= 0:
                encode_planes(tree.state, tree.maps, forest.planes[waiting])
                waiting += 1
                break
        is_running |= nodes[ROOT].visits < params.simulations
    forest.counters[_WAITING] = waiting
    forest.counters[_EVALUATED] += waiting
    return is_running


@kernel
def _step(forest: Forest, params: SearchParams) -> bool:
    return _advance(forest, params)


@kernel
def _run(forest: Forest, params: SearchParams, network: CompiledNetwork, pause: float) -> bool:
    while _advance(forest, params):
        forward(network, forest.planes[: forest.counters[_WAITING]], forest.rows, forest.values)
        if now() >= pause:
            return True
    return False
