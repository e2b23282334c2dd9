"""Evolved networks at play, compiled."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, F64, I64, U8, Struct, Structs
from plyforge.core.intrinsics import is_set
from plyforge.core.jit import inline, kernel
from plyforge.core.rng import next_bits, stream_start
from plyforge.tiles.episode import make_slide
from plyforge.tiles.evaluator import Evaluator
from plyforge.tiles.evolve.circuits import Circuit, Scratch, set_weights
from plyforge.tiles.evolve.inference import STUCK, afterstate_value, best_legal_move, choose_move
from plyforge.tiles.mechanics import BOARD_BYTES, Mechanics, copy_board, deal, spawn
from plyforge.tiles.policies import Policy

OUTCOME = np.dtype(
    [
        ("board", np.uint8, (BOARD_BYTES,)),
        ("score", np.int64),
        ("moves", np.int64),
        ("stuck", np.bool_),
    ],
    align=True,
)


class _Network(NamedTuple):
    circuit: Circuit
    scratch: Scratch
    values: F64  # [move]: of the last choice
    can_get_stuck: bool = True  # or else it takes its best legal move, however often it fails


class EvolvedPolicy(Policy, _Network):
    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        board, afters, rewards = episode.board, episode.afters, episode.rewards
        move = choose_move(self.circuit, self.scratch, board, afters, rewards, self.values)
        if move == STUCK and not self.can_get_stuck:
            return best_legal_move(rewards, self.values)
        return move


class EvolvedEvaluator(Evaluator, _Network):
    @inline
    def value(self, game: Mechanics, after: U8) -> float:
        return afterstate_value(self.circuit, self.scratch, after)


@kernel
def play_networks(
    game: Mechanics,
    policy: EvolvedPolicy,
    weights: F32,
    seed: int,
    numbers: I64,
    episodes: Structs,
    out: Structs,
    stop: I64,
) -> None:
    """Network `i` has `weights[i]`, and plays the games `numbers[i]`, which end as `out[i]`."""
    episode = episodes[0]
    for network in range(len(weights)):
        if is_set(stop):
            return
        set_weights(policy.circuit, weights[network])
        for trial in range(numbers.shape[1]):
            episode.stream[0] = stream_start(seed, numbers[network, trial])
            episode.score = episode.moves = 0
            deal(game, episode.board, episode.stream)
            outcome = out[network, trial]
            outcome.stuck = _play_out(game, policy, episode, stop) == STUCK
            outcome.score, outcome.moves = episode.score, episode.moves
            copy_board(episode.board, outcome.board)


@inline
def _play_out(game: Mechanics, policy: EvolvedPolicy, episode: Struct, stop: I64) -> int:
    """Play to the end, or until `stop[0]` is set, and return the last choice."""
    while True:
        policy.look_ahead(game, episode)
        move = policy.choose(game, episode)
        if move < 0 or is_set(stop):
            return move
        make_slide(episode, move)
        spawn(game, episode.board, next_bits(episode.stream))


@kernel
def choose_on_board(game: Mechanics, policy: EvolvedPolicy, episodes: Structs) -> int:
    """The choice on the first episode's board, whose `rewards` it fills in."""
    policy.look_ahead(game, episodes[0])
    return policy.choose(game, episodes[0])
