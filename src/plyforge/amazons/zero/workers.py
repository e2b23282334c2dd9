"""Self-play and matches as jobs for a pool. A job is a batch: the seeds of games in lockstep."""

import copy
import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple

from plyforge.amazons.players import BuiltInAgent
from plyforge.amazons.zero.models import ZeroModel
from plyforge.amazons.zero.rankers import Ranker, agent_ranker, search_ranker
from plyforge.amazons.zero.root import SearchParams
from plyforge.amazons.zero.search import TreeBatch
from plyforge.amazons.zero.selfplay import play_pairs, self_play
from plyforge.core.arrays import U64, Structs
from plyforge.core.elo import Pairs
from plyforge.core.pools.pool import Result, Tick, Worker

Batch = Sequence[Sequence[int]]


class NetworkPlayer(NamedTuple):
    """A network's search. With a `trunk`, PyTorch runs it."""

    model: ZeroModel
    params: SearchParams
    trunk: Any = None
    device: Any = "cpu"


class AgentPlayer(NamedTuple):
    """Another agent's few best moves."""

    agent: BuiltInAgent
    moves: int


Player = NetworkPlayer | AgentPlayer


class Played(NamedTuple, Generic[Result]):
    result: Result
    evaluations: int


class _BatchWorker(Worker[Batch, Played[Result]]):
    def __init__(self, size: int, trees: int, players: Sequence[Player]) -> None:
        searches = [each for each in players if isinstance(each, NetworkPlayer)]
        # PyTorch wants one large batch, and shares it among threads by itself.
        self.runs_inline = any(each.trunk is not None for each in searches)
        simulations = max((each.params.simulations for each in searches), default=0)
        self._size, self._tree_batch = size, TreeBatch(size, trees, simulations)
        self._rankers = [self._ranker(each) for each in players]

    def play(self, job: Batch, tick: Tick) -> Played[Result]:
        self._tree_batch.tick, before = tick, self._tree_batch.evaluations
        return Played(self._play(job), self._tree_batch.evaluations - before)

    @abstractmethod
    def _play(self, batch: Batch) -> Result: ...

    def _ranker(self, player: Player) -> Ranker:
        if isinstance(player, AgentPlayer):
            agent = copy.copy(player.agent)
            agent.warm_up()
            # No cycle through `self`: it would keep each finished worker's trees for a long time.
            rank, tree_batch = agent_ranker(agent, player.moves), self._tree_batch

            def ticking_ranker(states: Structs, keys: U64) -> Structs:
                tree_batch.tick()
                return rank(states, keys)

            return ticking_ranker
        evaluate = player.model.inference(player.trunk, player.device)
        return search_ranker(evaluate, self._tree_batch, player.params)


class SelfPlayWorker(_BatchWorker[Structs]):
    """Its results are examples. It plays a game for each seed."""

    def __init__(self, size: int, trees: int, player: Player, sampled_plies: int) -> None:
        super().__init__(size, trees, [player])
        self._sampled_plies = sampled_plies

    def _play(self, batch: Batch) -> Structs:
        return self_play(self._rankers[0], self._size, batch, self._sampled_plies)


class PairsWorker(_BatchWorker[Pairs]):
    """It plays a pair of games for each seed, and scores them for the first player."""

    def _play(self, batch: Batch) -> Pairs:
        first, second = self._rankers
        return play_pairs(first, second, self._size, batch)


def batches(seeds: Batch, largest: int, workers: int) -> list[Batch]:
    """Batches of equal size, the same number for each worker."""
    rounds = math.ceil(len(seeds) / (largest * workers))
    size = math.ceil(len(seeds) / (rounds * workers)) if seeds else 1
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]
