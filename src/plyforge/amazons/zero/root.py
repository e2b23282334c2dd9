"""Selection among whole moves at the root: PUCT with Dirichlet noise, or Gumbel search.

Gumbel search (Danihelka et al., 2022) draws a few moves without replacement, and shares the
simulations among them by sequential halving.
"""

import math
from typing import NamedTuple

import numpy as np

from plyforge.amazons.zero.tree import ROOT, expand, play_node, relocate
from plyforge.core.arrays import F32, U64, Struct, Structs, signed
from plyforge.core.jit import inline, routine
from plyforge.core.rng import fraction, next_bits

_C_PUCT, _C_PUCT_IN_PLAY = 1.0, 0.6
_DIRICHLET_FRACTION = 0.25
_VALUE_SCALE = 20.0  # Gumbel's sigma: logits for a unit of utility
_PRIOR_POWER = 0.6  # below 1, so that the policy does not collapse onto one move over time
_SMALLEST_PRIOR = 1e-30

ROOT_MOVE = np.dtype(
    [
        ("node", np.int32),  # its arrow's
        ("logit", np.float32),
        ("noise", np.float32),
        ("key", np.float64),  # what the moves are being sorted by
    ],
    align=True,
)


class SearchParams(NamedTuple):
    """The budget and the kind of one search."""

    simulations: int  # the root's own evaluation is the first
    candidates: int  # moves that Gumbel search draws; 0 for PUCT
    noisy: bool
    c_puct: float


def search_params(search: str, simulations: int, noisy: bool) -> SearchParams:
    if search == "puct":
        return SearchParams(simulations, 0, noisy, _C_PUCT if noisy else _C_PUCT_IN_PLAY)
    candidates = max(simulations // 2 if simulations <= 32 else simulations // 6 + 11, 1)
    return SearchParams(simulations, min(candidates, 64), noisy, _C_PUCT)


@inline
def _gamma_half(stream: U64) -> float:
    """Gamma(1/2), which is half the square of a normal draw."""
    angle = math.pi * fraction(next_bits(stream))
    return -math.log(fraction(next_bits(stream))) * math.cos(angle) ** 2 + _SMALLEST_PRIOR


@routine
def _expand_with_noise(
    tree: Struct, nodes: Structs, index: int, rows: F32, params: SearchParams
) -> range:
    """Expand a node of the first move, under PUCT with Dirichlet(1/2) noise."""
    node = nodes[index]
    if node.children == 0:  # a tree that was kept has some already
        expand(tree, nodes, index, rows)
    children = range(signed(node.first), signed(node.first) + signed(node.children))
    if params.noisy and not params.candidates:
        start, total = tree.stream[0], 0.0
        for _ in children:
            total += _gamma_half(tree.stream)
        tree.stream[0] = start  # the same draws again, now that their sum is known
        for child in children:
            noise = _gamma_half(tree.stream) / total
            nodes[child].prior += _DIRICHLET_FRACTION * (noise - nodes[child].prior)
    return children


@routine
def expand_root(
    tree: Struct, nodes: Structs, moves: Structs, rows: F32, params: SearchParams
) -> None:
    """List every whole move, and draw Gumbel's candidates to the front."""
    count = 0
    for amazon in _expand_with_noise(tree, nodes, ROOT, rows, params):
        for landing in _expand_with_noise(tree, nodes, amazon, rows, params):
            play_node(tree.state, nodes, landing)
            for arrow in _expand_with_noise(tree, nodes, landing, rows, params):
                move = moves[count]
                count += 1
                prior = nodes[amazon].prior * nodes[landing].prior * nodes[arrow].prior
                move.node, move.logit, move.noise = arrow, math.log(prior + _SMALLEST_PRIOR), 0.0
                if params.noisy and params.candidates:
                    wait = -math.log(fraction(next_bits(tree.stream)))
                    move.noise = -math.log(wait + _SMALLEST_PRIOR)
                move.key = move.logit + move.noise
            relocate(tree.state, nodes[landing].square, nodes[amazon].square)
    tree.moves = count
    tree.considered = tree.round_left = min(params.candidates, count, params.simulations - 1)
    _partial_sort(moves, count, tree.considered + 1)
    tree.cutoff = moves[tree.considered].key if tree.considered < count else -math.inf


@inline
def _swap(first: Struct, second: Struct) -> None:
    first.node, second.node = second.node, first.node
    first.logit, second.logit = second.logit, first.logit
    first.noise, second.noise = second.noise, first.noise
    first.key, second.key = second.key, first.key


@routine
def _partial_sort(moves: Structs, among: int, count: int) -> None:
    """Put the `count` highest keys first, in order."""
    for index in range(1, among):
        place = min(index, count - 1)
        if moves[index].key > moves[place].key:
            _swap(moves[index], moves[place])
        elif index >= count:
            continue
        while place and moves[place].key > moves[place - 1].key:
            _swap(moves[place], moves[place - 1])
            place -= 1


@inline
def _mean_utility(node: Struct) -> float:
    mean: float = node.utility / max(node.visits, 1)
    return mean


@inline
def _gumbel_score(move: Struct, node: Struct) -> float:
    score: float = _PRIOR_POWER * (move.logit + move.noise) + _VALUE_SCALE * _mean_utility(node)
    return score


@routine
def next_candidate(tree: Struct, nodes: Structs, moves: Structs, params: SearchParams) -> int:
    """Sequential halving: the node of the move whose turn it is. Round one visits each once."""
    if tree.round_left == 0:
        for index in range(tree.considered):
            moves[index].key = _gumbel_score(moves[index], nodes[moves[index].node])
        _partial_sort(moves, tree.considered, tree.considered)
        tree.considered = max(tree.considered // 2, min(tree.considered, 2))
        rounds = max(math.ceil(math.log2(tree.considered)), 1)
        visits = (params.simulations - nodes[ROOT].visits) // (rounds * tree.considered)
        tree.round_left = tree.considered * max(visits, 1)
    turn = -tree.round_left % tree.considered
    tree.round_left -= 1
    return signed(moves[turn].node)


@routine
def rank_moves(
    tree: Struct, nodes: Structs, moves: Structs, params: SearchParams, count: int
) -> None:
    """Bring the best moves to the front once the search is over."""
    for index in range(tree.moves):
        move, node = moves[index], nodes[moves[index].node]
        if not node.visits:
            move.key = move.logit + move.noise - 1e6
        elif params.candidates:
            move.key = _gumbel_score(move, node) + 1e3 * (index < tree.considered)
        else:
            move.key = node.visits + _mean_utility(node) / 2
    _partial_sort(moves, tree.moves, count)


@inline
def log_weight(tree: Struct, move: Struct, node: Struct, params: SearchParams) -> float:
    """A move's share in the search's policy, as a logit."""
    if not node.visits:
        return -math.inf
    if not params.candidates:
        return math.log(node.visits)
    # Importance weight: divide by the move's probability of being drawn (Kool et al., 2019).
    drawn = -math.expm1(-math.exp(move.logit - tree.cutoff)) if params.noisy else 1.0
    logit: float = _PRIOR_POWER * move.logit + _VALUE_SCALE * _mean_utility(node)
    return logit - math.log(drawn + _SMALLEST_PRIOR)
