"""A network that is not ours, such as one of PyTorch, as a search's evaluator and as a player."""

import functools
import math
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F64, U8, Struct, Structs
from plyforge.core.callbacks import POLICY, VALUES, Callback, batch_answer
from plyforge.core.errors import AgentError
from plyforge.core.intrinsics import call_pointer
from plyforge.core.jit import inline, routine
from plyforge.core.memory import zeros
from plyforge.core.pickling import Picklable
from plyforge.tiles.board import from_bytes
from plyforge.tiles.evaluator import Evaluator, LeafModel, RewardsOptional
from plyforge.tiles.mechanics import BOARD_BYTES, ILLEGAL, Mechanics, copy_board, slide_all
from plyforge.tiles.policies import Policy
from plyforge.tiles.rules import Game

SLOTS = 512  # a slot holds a position's four slides

_REQUEST = np.dtype(
    [
        ("afters", np.uint8, (SLOTS, 4, BOARD_BYTES)),  # first, so that its address is the struct's
        ("boards", np.uint8, (SLOTS, BOARD_BYTES)),
        ("is_wanted", np.uint8, (SLOTS, 4)),  # until it has been answered
        ("values", np.float64, (SLOTS, 4)),
    ],
    align=True,
)


class _Asking(NamedTuple):
    address: int
    request: Structs  # [1]
    reward_weight: float


class OutsideEvaluator(RewardsOptional, _Asking):
    @inline
    def value(self, game: Mechanics, after: U8) -> float:
        request = self.request[0]
        copy_board(after, request.afters[0, 0])
        request.is_wanted[0, 0] = True
        call_pointer(self.address, request.afters)
        return float(request.values[0, 0])

    @inline
    def value_leaves(self, game: Mechanics, batch: Struct, spawns: int) -> None:
        request = self.request[0]
        for spawn in range(spawns):
            _ask(request, spawn, batch.leaves[spawn], batch.leaf_rewards[spawn])
        call_pointer(self.address, request.afters)
        for spawn in range(spawns):
            for move in range(4):
                batch.leaf_values[spawn, move] = request.values[spawn, move]


class OutsidePolicy(Policy, _Asking):
    """Each game in flight has a slot. The first to need an answer fetches those of all."""

    @inline
    def look_ahead(self, game: Mechanics, episode: Struct) -> None:
        slide_all(game, episode.board, episode.afters, episode.rewards)
        copy_board(episode.board, self.request[0].boards[episode.slot])
        _ask(self.request[0], episode.slot, episode.afters, episode.rewards)

    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        request, best, best_value = self.request[0], ILLEGAL, -math.inf
        for move in range(4):
            if request.is_wanted[episode.slot, move]:
                call_pointer(self.address, request.afters)
            value = self.reward_weight * episode.rewards[move] + request.values[episode.slot, move]
            if episode.rewards[move] != ILLEGAL and value > best_value:
                best, best_value = move, value
        return best


@routine
def _ask(request: Struct, slot: int, afters: U8, rewards: Struct) -> None:
    for move in range(4):
        copy_board(afters[move], request.afters[slot, move])
        request.is_wanted[slot, move] = rewards[move] != ILLEGAL


class OutsideModel(LeafModel, Picklable):
    """`method` is the one of the network's that is called."""

    calls_python = True

    def __init__(self, network: object, game: Game, method: str, has_rewards: bool = True) -> None:
        self._network, self._game, self._method = network, game, method
        self.reward_weight = float(has_rewards and method == VALUES)

    def evaluator(self, game: Game) -> Evaluator:
        return OutsideEvaluator(self._callback.address, zeros(1, _REQUEST), self.reward_weight)

    def policy(self) -> Policy:
        return OutsidePolicy(self._callback.address, zeros(1, _REQUEST), self.reward_weight)

    def without_rewards(self) -> "OutsideModel":
        return OutsideModel(self._network, self._game, self._method, has_rewards=False)

    def check(self) -> None:
        self._callback.check()

    def recover(self) -> None:
        self._callback.recover()

    def outputs(self, boards: U8, afters: U8, is_legal: Struct) -> F64:
        """[position, move]: the network's numbers for the legal slides, and 0 for the others."""
        outputs, live = np.zeros(is_legal.shape), is_legal.any(axis=1)
        if not live.any():
            return outputs
        if self._method == POLICY:
            answer = batch_answer(
                self._network, POLICY, self._ranks(boards[live]), (int(live.sum()), 4)
            )
            outputs[is_legal] = answer[is_legal[live]]
        else:
            ranks = self._ranks(afters[is_legal])
            outputs[is_legal] = batch_answer(self._network, VALUES, ranks, (len(ranks),))
        for at, move in np.argwhere(~np.isfinite(outputs)):
            board = boards[at] if self._method == POLICY else afters[at, move]
            raise AgentError(
                f"On the board {from_bytes(self._game, board).rows}, "
                f"{type(self._network).__name__}.{self._method} returned {outputs[at, move]}."
            )
        return outputs

    def _ranks(self, boards: U8) -> Struct:
        game = self._game
        return boards[:, : game.cells].astype(np.int64).reshape(-1, game.rows, game.columns)

    @functools.cached_property
    def _callback(self) -> Callback:
        return Callback(self._answer, _REQUEST)

    def _answer(self, request: Struct) -> None:
        (slots,) = request["is_wanted"].any(axis=1).nonzero()
        is_wanted = request["is_wanted"][slots] > 0
        request["is_wanted"][:] = False
        request["values"][slots] = self.outputs(
            request["boards"][slots], request["afters"][slots], is_wanted
        )
