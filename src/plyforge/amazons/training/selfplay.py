"""The engine's games against itself, as examples for its evaluator."""

from typing import NamedTuple

import numpy as np

from plyforge.amazons.evaluation.evaluator import INPUTS
from plyforge.amazons.evaluation.features import CONTESTED
from plyforge.amazons.evaluation.scoring import Weights, describe
from plyforge.amazons.mcts.expansion import THREAD_DATA
from plyforge.amazons.mcts.search import BLOCK, USED, SearchParams, Tree, grow, new_tree
from plyforge.amazons.mcts.tree import NODE, ROOT, find_best_moves, start_node
from plyforge.amazons.mechanics import can_move, move_amazon, random_move, shoot
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.amazons.position import Position
from plyforge.core.arrays import F32, I64, U64, Structs
from plyforge.core.jit import inline, kernel
from plyforge.core.memory import zeros
from plyforge.core.pools.pool import Tick, Worker
from plyforge.core.rng import below, fraction, next_bits, stream_start

_LONGEST_GAME = LARGEST_SIZE**2
_LAMBDA = 0.7
_MAX_OPENING_MOVES = 6  # random ones
_EPSILON = 0.04  # the share of later moves that are random, since a search meets such moves too
_DECIDED = 0.97  # past this value, or once nothing is contested, moves get a small search
_SPEED_UP = 8


class _Buffers(NamedTuple):
    inputs: F32  # [move, input]
    targets: F32  # [move]
    stream: U64
    best: I64  # [1, part]


class SelfPlay(Worker[tuple[int, int], tuple[F32, F32]]):
    """A job is a board's size and a game's number."""

    def __init__(self, weights: Weights, evaluations: int, seed: int) -> None:
        self._evaluations, self._seed = evaluations, seed
        self._tree = new_tree(zeros(2 * evaluations + 2 * BLOCK, NODE), weights, SearchParams())
        self._threads = zeros(1, THREAD_DATA)

    def play(self, job: tuple[int, int], tick: Tick) -> tuple[F32, F32]:
        """One game's positions, as inputs, and each one's value target for its mover."""
        buffers = _Buffers(
            np.zeros((_LONGEST_GAME, INPUTS), np.float32),
            np.zeros(_LONGEST_GAME, np.float32),
            np.zeros(1, np.uint64),
            np.zeros((1, 3), np.int64),
        )
        (size, number), tree, seed = job, self._tree, self._seed
        states = Position.start(size).to_state()
        moves = _play(tree, states, self._threads, buffers, self._evaluations, seed, number)
        return buffers.inputs[:moves], buffers.targets[:moves]


@kernel
def _play(
    tree: Tree,
    states: Structs,
    threads: Structs,
    buffers: _Buffers,
    evaluations: int,
    seed: int,
    number: int,
) -> int:
    nodes, state, thread, stream = tree.nodes, states[0], threads[0], buffers.stream
    stream[0] = stream_start(seed, number)
    opening = 1 + below(next_bits(stream), min(_MAX_OPENING_MOVES, state.size - 3))
    moves = followed_from = 0
    while can_move(state):
        static = describe(tree.weights, thread.batch, state, buffers.inputs[moves])
        decided = abs(static) > _DECIDED or buffers.inputs[moves, CONTESTED] == 0
        start_node(nodes[ROOT], 0, 0.0)
        tree.counters[USED] = 1
        thread.free = thread.block_end = thread.evaluations = 0
        budget = evaluations // _SPEED_UP if decided else evaluations
        grow(tree, state, thread, budget, np.inf)
        find_best_moves(nodes, ROOT, buffers.best)
        amazon, landing, arrow = buffers.best[0]
        buffers.targets[moves] = nodes[arrow].mean
        moves += 1
        if moves <= opening or (not decided and fraction(next_bits(stream)) < _EPSILON):
            # What follows a random move says nothing about the position before it.
            _lambda_returns(buffers.targets[followed_from:moves])
            followed_from = moves
            random_move(state, stream, thread.squares)
        else:
            move_amazon(state, nodes[amazon].choice, nodes[landing].choice)
            shoot(state, nodes[arrow].choice)
    buffers.targets[moves] = -1
    _lambda_returns(buffers.targets[followed_from : moves + 1])
    return moves


@inline
def _lambda_returns(values: F32) -> None:
    """Turn the searches' values of successive positions into lambda-returns (Sutton, 1988)."""
    for move in range(len(values) - 2, -1, -1):
        values[move] += _LAMBDA * (-values[move + 1] - values[move])
