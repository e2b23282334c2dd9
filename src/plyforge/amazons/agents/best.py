"""`best`: the bundled network's search while the game is open, and otherwise the engine's."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

from plyforge.amazons.agents.engine import MctsAgent
from plyforge.amazons.analysis import MoveAdvice, by_value
from plyforge.amazons.endgame.solving import contested_squares
from plyforge.amazons.mcts.searcher import min_memory
from plyforge.amazons.mechanics import AMAZONS
from plyforge.amazons.players import Allowance
from plyforge.amazons.position import Position
from plyforge.amazons.zero.models import ZeroModel, bundled_path, load_zero_model
from plyforge.amazons.zero.searcher import MIN_CAPACITY, NetworkSearcher, useful_threads
from plyforge.amazons.zero.simulation import evaluation_bytes

# For each board, the one whose network plays on it. No layer depends on the size.
_NETWORK_SIZES = {7: 8, 8: 8, 9: 10, 10: 10}
_LEAST_CONTESTED = 12  # squares; with fewer, the engine plays as well, and proves its results


@functools.cache
def _bundled_network(size: int) -> ZeroModel:
    return dataclasses.replace(load_zero_model(bundled_path(_NETWORK_SIZES[size])), size=size)


class BestAgent(MctsAgent):
    """Its two trees have half of the memory each."""

    def __init__(self, size: int, threads: int, options: Mapping[str, Any]) -> None:
        super().__init__(size, threads, {"model": "best", "book": "on", **options})
        # `nodes` counts static evaluations, which only the engine makes.
        self._wants_network = "nodes" not in options and size in _NETWORK_SIZES

    @functools.cached_property
    def _network(self) -> NetworkSearcher | None:
        capacity = self._memory // 2 // evaluation_bytes(self._size)
        has_room = capacity >= MIN_CAPACITY and self._memory // 2 >= min_memory(self.threads)
        if not (self._wants_network and has_room):
            return None
        model = _bundled_network(self._size)
        networks = [model.inference() for _ in range(useful_threads(self.threads))]
        searcher = NetworkSearcher(networks, self._size, capacity)
        searcher.warm_up()
        return searcher

    @property
    def _tree_memory(self) -> int:
        return self._memory // 2 if self._network else self._memory

    def _drop_trees(self) -> None:
        super()._drop_trees()
        vars(self).pop("_network", None)

    def start_game(self, seed: int) -> None:
        super().start_game(seed)
        if self._network:
            self._network.clear()

    def _network_for(self, position: Position) -> NetworkSearcher | None:
        # It has never seen a game with fewer amazons, and misjudges them.
        if position.size != self._size or len(position.white + position.black) < 2 * AMAZONS:
            return None
        return self._network if contested_squares(position) >= _LEAST_CONTESTED else None

    def _tree_search(
        self, position: Position, evaluations: int, allowance: Allowance, began: float, count: int
    ) -> tuple[list[MoveAdvice], int]:
        if network := self._network_for(position):
            positions = network.think(position, allowance, began)
            first, *others = network.ranking(count)
            return by_value([first, *(entry for entry in others if entry.visits)]), positions
        return super()._tree_search(position, evaluations, allowance, began, count)

    def _ponderer(self, position: Position, seconds: float) -> Callable[[float], object]:
        if network := self._network_for(position):
            return functools.partial(network.search, position)
        return super()._ponderer(position, seconds)
