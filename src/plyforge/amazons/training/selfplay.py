"""The engine's games against itself, as examples for its evaluator.

Besides the positions that are played, each search gives those that it looked into (Veness et al.,
2009), and some landings with the values of their best arrows.
"""

from typing import NamedTuple

import numpy as np

from plyforge.amazons.evaluation.batch import NOBODY, Evaluator, fill_lanes
from plyforge.amazons.evaluation.features import CONTESTED
from plyforge.amazons.formats.record import Record
from plyforge.amazons.mcts.expansion import THREAD_DATA, value_arrows
from plyforge.amazons.mcts.search import BLOCK, USED, SearchParams, Tree, grow, new_tree
from plyforge.amazons.mcts.tree import NODE, ROOT, find_best_moves, start_node
from plyforge.amazons.mechanics import (
    AMAZONS,
    can_move,
    copy_state,
    move_amazon,
    random_move,
    reach,
    shoot,
    square_code,
)
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.amazons.position import Position
from plyforge.amazons.training.examples import EXAMPLE
from plyforge.core.arrays import F32, I64, U8, U64, Struct, Structs, signed
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.memory import zeros
from plyforge.core.pools.pool import Tick, Worker
from plyforge.core.rng import below, fraction, next_bits, stream_start

_LONGEST_GAME = LARGEST_SIZE**2
_LAMBDA = 0.7
_MAX_OPENING_MOVES = 6  # random ones
_EPSILON = 0.04  # the share of later moves that are random, since a search meets such moves too
_DECIDED = 0.97  # past this value, or once nothing is contested, moves get a small search
_SPEED_UP = 8
_BRANCHES = 4  # the best moves of a search, whose landings and positions are examples
_LEAST_VISITS = 3  # for a position of the tree to be one


class _Buffers(NamedTuple):
    examples: Structs
    moves: I64  # [example]: the number of the move whose search gave it
    searched: F32  # [move]: its search's value
    returns: F32  # [move]
    stream: U64
    best: I64  # [branch, part]
    script: U8  # [move, part]: the squares of a recorded game's moves; none in self-play
    outcome: float  # for the side to move at the game's end


Job = tuple[int | Record, int]  # a board's size, or a game whose moves to follow; and a number


class SelfPlay(Worker[Job, Structs]):
    def __init__(self, evaluator: Evaluator, evaluations: int, seed: int) -> None:
        self._evaluations, self._seed = evaluations, seed
        nodes = zeros(2 * evaluations + 2 * BLOCK, NODE)
        self._tree = new_tree(nodes, evaluator, SearchParams())
        self._threads = zeros(1, THREAD_DATA)

    def play(self, job: Job, tick: Tick) -> Structs:
        """One game's examples."""
        (game, number), tree, seed = job, self._tree, self._seed
        record = game if isinstance(game, Record) else Record(Position.start(game))
        script = [[*map(square_code, move)] for move in record.moves]
        most = _LONGEST_GAME * (2 * _BRANCHES + 2)
        buffers = _Buffers(
            np.zeros(most, EXAMPLE),
            np.zeros(most, np.int64),
            np.zeros(_LONGEST_GAME, np.float32),
            np.zeros(_LONGEST_GAME, np.float32),
            np.zeros(1, np.uint64),
            np.zeros((_BRANCHES, 3), np.int64),
            np.array(script, np.uint8).reshape(-1, 3),
            1.0 if record.winner is record.final.turn else -1.0,
        )
        states = record.start.to_state()
        count = _play(tree, states, self._threads, buffers, self._evaluations, seed, number)
        examples, moves = buffers.examples[:count], buffers.moves[:count]
        # What the later moves add to a search's value holds for the other positions of its tree.
        surprise = (buffers.returns - buffers.searched)[moves] * (examples["shooter"] == NOBODY)
        signs = np.where(examples["is_played"], 1, -1)
        examples["target"] = np.clip(examples["target"] + signs * surprise, -1, 1)
        return examples


def warmed_up(weights: Evaluator) -> SelfPlay:
    player = SelfPlay(weights, 1, 0)
    player.play((4, 0), lambda: None)
    return player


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
    moves = followed_from = count = 0
    while can_move(state) and not 0 < len(buffers.script) == moves:
        fill_lanes(thread.batch, state, state.turn)
        tree.evaluator.score(thread.batch, state.size, 1)
        static, contested = thread.batch.values[0], thread.batch.features[CONTESTED, 0]
        decided = abs(static) > _DECIDED or contested == 0
        start_node(nodes[ROOT], 0, 0.0)
        tree.counters[USED] = 1
        thread.free = thread.block_end = thread.evaluations = 0
        thread.has_history = False
        budget = evaluations // _SPEED_UP if decided else evaluations
        grow(tree, state, thread, budget, np.inf)
        found = find_best_moves(nodes, ROOT, buffers.best)
        amazon, landing, arrow = buffers.best[0]
        buffers.searched[moves] = buffers.returns[moves] = nodes[arrow].mean
        _note(buffers.examples[count], state, NOBODY, nodes[arrow].mean)
        buffers.examples[count].is_played = True
        end = _note_tree(tree, state, thread, buffers, 1 if decided else found, count + 1)
        for each in range(count, end):
            buffers.moves[each] = moves
        moves, count = moves + 1, end
        if len(buffers.script):
            _follow(state, buffers.script[moves - 1])
        elif moves <= opening or (not decided and fraction(next_bits(stream)) < _EPSILON):
            # What follows a random move says nothing about the position before it.
            _lambda_returns(buffers.returns[followed_from:moves])
            followed_from = moves
            random_move(state, stream, thread.squares)
        else:
            move_amazon(state, nodes[amazon].choice, nodes[landing].choice)
            shoot(state, nodes[arrow].choice)
    buffers.returns[moves] = buffers.outcome
    _lambda_returns(buffers.returns[followed_from : moves + 1])
    return count


@routine
def _note_tree(
    tree: Tree, root: Struct, thread: Struct, buffers: _Buffers, branches: int, count: int
) -> int:
    """Add a search's examples after the first `count`, and return how many there are then."""
    nodes, state, examples = tree.nodes, thread.state, buffers.examples
    for branch in range(branches):
        amazon, landing, arrow = buffers.best[branch]
        slot = signed(nodes[amazon].choice)
        copy_state(root, state)
        move_amazon(state, slot, nodes[landing].choice)
        if branch == 0 or landing != buffers.best[branch - 1, 1]:
            best, first = -1.0, signed(nodes[landing].first)
            for child in range(first, first + nodes[landing].count):
                best = max(best, nodes[child].raw)
            _note(examples[count], state, AMAZONS + slot, -best)
            count += 1
        shoot(state, nodes[arrow].choice)
        if branch and nodes[arrow].visits >= _LEAST_VISITS:  # the best is the next one played
            _note(examples[count], state, NOBODY, -nodes[arrow].mean)
            count += 1
    # The search never tries a landing that it underrates, so one is drawn at random.
    copy_state(root, state)
    slot = below(next_bits(buffers.stream), AMAZONS)
    choices = reach(state.empty, state.amazons[state.turn, slot], thread.squares)
    if choices:
        square = thread.squares[below(next_bits(buffers.stream), choices)]
        move_amazon(state, slot, square)
        best = -1.0
        for choice in range(value_arrows(tree.evaluator, thread, square)):
            best = max(best, thread.values[choice])
        _note(examples[count], state, AMAZONS + slot, -best)
        count += 1
    return count


@inline
def _follow(state: Struct, move: U8) -> None:
    for slot in range(AMAZONS):
        if state.amazons[state.turn, slot] == move[0]:
            move_amazon(state, slot, move[1])
    shoot(state, move[2])


@inline
def _note(example: Struct, state: Struct, shooter: int, target: float) -> None:
    copy_state(state, example.state)
    example.state.turn ^= shooter != NOBODY
    example.shooter, example.target = shooter, target


@inline
def _lambda_returns(values: F32) -> None:
    """Turn the searches' values of successive positions into lambda-returns (Sutton, 1988)."""
    for move in range(len(values) - 2, -1, -1):
        values[move] += _LAMBDA * (-values[move + 1] - values[move])
