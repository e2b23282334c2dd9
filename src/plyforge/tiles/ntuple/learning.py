"""Temporal-difference learning of afterstate values, compiled.

TD(0) follows Szubert and Jaskowski (2014). Delayed TD(lambda) and temporal-coherence (TC)
learning follow Jaskowski (2018), and restarts Matsuzaki (2017). Threads share the weights and
take no locks: now and then an update is lost, which costs less than a lock would.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, F64, I64, U32, Struct, Structs, signed, unsigned
from plyforge.core.clock import now
from plyforge.core.intrinsics import claim, fetch_add
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.rng import fraction, next_bits, stream_start
from plyforge.core.simd import VECTOR_WIDTH, load_vector, store_vector
from plyforge.tiles.mechanics import (
    BOARD_BYTES,
    ILLEGAL,
    RANKS,
    Mechanics,
    copy_board,
    deal,
    spawn,
    top_rank,
)
from plyforge.tiles.ntuple.lanes import (
    INDEX_ROW,
    ROUNDS_BETWEEN_CHECKS,
    any_busy,
    best_move,
    look_ahead,
    make_slide,
)
from plyforge.tiles.ntuple.lookup import (
    Lookup,
    for_features,
    has_usual_shape,
    prefetch_features,
    promoted_weight,
    value_at,
    with_usual_shape,
)
from plyforge.tiles.scoreboard import IDLE
from plyforge.tiles.search.root import evil_spawn
from plyforge.tiles.search.state import Side

MAX_HORIZON = 31
MAX_BURST = 128

_RING = MAX_HORIZON + 1
_TINY = np.float32(1e-20)  # makes an untouched weight's coherence 1, with no branch
_CLAIM_AHEAD = 3  # updates of a burst
_SHORTEST_RESTART = 16  # slides; an episode that ends sooner is not restarted again


class Method(NamedTuple):
    """How to learn. All threads share one."""

    alphas: F64  # the learning rate at even steps from the run's start to its end
    decay: float  # lambda
    horizon: int  # how many slides an afterstate waits for its update; 1 is TD(0)
    ring_mask: int  # one less than a power of two above `horizon`
    shares: F32  # [feature]: its part of an update
    coherence: F32  # [stage, index, 2]: TC's sums of errors and of their sizes; empty for TD
    restarts: float  # the chance that a lost game goes on from one of its own positions
    seed: int
    next_game: I64  # [1]
    game_limit: int
    burst: int  # how many updates a lane saves up, under TD with the usual shape; 0 for none


# A lane's recent afterstates, in a ring, and what its games have come to.
TRAIL = np.dtype(
    [
        ("indices", np.uint32, (_RING, INDEX_ROW)),
        ("stages", np.uint64, (_RING,)),
        ("rewards", np.float64, (_RING,)),  # of the slide that followed the afterstate
        ("targets", np.float64, (_RING,)),  # that reward plus the next afterstate's value
        ("saved_indices", np.uint32, (MAX_BURST, VECTOR_WIDTH)),
        ("saved_changes", np.float32, (MAX_BURST,)),
        ("saved", np.int64),
        ("bookmark", np.uint8, (BOARD_BYTES,)),  # where a restart would begin
        ("next_bookmark", np.int64),  # the slide at which to take another
        ("restarted", np.int64),
        ("slides", np.int64),
        ("errors", np.float64),  # the sum of their sizes
        ("episodes", np.int64),
        ("scores", np.int64),  # this and the next count only games played from the opening
        ("by_top_rank", np.int64, (RANKS,)),
        ("padding", np.uint8, (8,)),  # to whole cache lines
    ],
    align=True,
)


@kernel
def learn(
    game: Mechanics,
    network: Lookup,
    method: Method,
    lanes: Structs,
    trails: Structs,
    adversary: Side | None,
    time_used: float,
    deadline: float,
) -> None:
    """Play and learn until the deadline, or until no game is left.

    `time_used` is the share of a time budget that has gone; a budget of games is counted here.
    """
    busy = True
    while busy and now() < deadline:
        used = min(max(time_used, method.next_game[0] / method.game_limit), 1.0)
        alpha = method.alphas[int(used * (len(method.alphas) - 1))]
        if has_usual_shape(network):
            _learn_rounds(game, with_usual_shape(network), method, alpha, lanes, trails, adversary)
        else:
            _learn_rounds(game, network, method, alpha, lanes, trails, adversary)
        busy = any_busy(lanes) or method.next_game[0] < method.game_limit
    for turn in range(len(trails)):
        _apply_burst(network.weights[0], method.shares, trails[turn])


@inline
def _learn_rounds(
    game: Mechanics,
    network: Lookup,
    method: Method,
    alpha: float,
    lanes: Structs,
    trails: Structs,
    adversary: Side | None,
) -> None:
    for _ in range(ROUNDS_BETWEEN_CHECKS if adversary is None else 1):
        for turn in range(len(lanes)):
            lane, trail = lanes[turn], trails[turn]
            if lane.number == IDLE:
                _start_episode(game, network, method, lane, trail)
            else:
                _step(game, network, method, alpha, lane, trail, adversary)


@inline
def _step(
    game: Mechanics,
    network: Lookup,
    method: Method,
    alpha: float,
    lane: Struct,
    trail: Struct,
    adversary: Side | None,
) -> None:
    """Make the best move, and update the afterstate that has waited `horizon` slides."""
    latest = lane.moves - 1
    move, target = best_move(network, lane)
    over = move == ILLEGAL
    _note_outcome(method, trail, latest, lane.rewards[unsigned(move & 3)], target)
    if over:
        _end_episode(lane, trail)
    else:
        _remember(network, method, lane, trail, unsigned(move))
        make_slide(lane, unsigned(move))
        if adversary is None:  # decided at compile time, so plain training compiles no search
            spawn(game, lane.board, next_bits(lane.stream))
        else:
            evaluator, search, space = adversary
            evil_spawn(game, evaluator, search, space, lane.board, next_bits(lane.stream))
        look_ahead(game, network, lane)
    # The update comes last, so that it runs while the next weights are on their way.
    due = latest + 1 - method.horizon
    for step in range(max(due, 0), (latest if over else due) + 1):
        slot = unsigned(step & method.ring_mask)
        stage, indices = trail.stages[slot], trail.indices[slot]
        goal = _lambda_return(method, trail, step, latest, target)
        error = goal - value_at(network, stage, indices)
        if method.burst:
            _save_up(network, method, trail, indices, alpha * error)
        else:
            _update(network, method, alpha, stage, indices, error)
        trail.errors += abs(error)


@inline
def _note_outcome(method: Method, trail: Struct, step: int, reward: int, target: float) -> None:
    slot = unsigned(step & method.ring_mask)
    trail.rewards[slot] = reward
    trail.targets[slot] = target


@inline
def _lambda_return(method: Method, trail: Struct, step: int, latest: int, target: float) -> float:
    """The lambda-return of one afterstate, cut off at the latest, whose own is `target`."""
    for earlier in range(latest - 1, step - 1, -1):
        slot = unsigned(earlier & method.ring_mask)
        followed = trail.rewards[slot] + target
        target = (1 - method.decay) * trail.targets[slot] + method.decay * followed
    return target


@inline
def _update(
    network: Lookup, method: Method, alpha: float, stage: int, indices: U32, error: float
) -> None:
    """Move a board's value by `alpha * error`; under TC, each weight by its coherence of that."""
    if stage > 0:
        _promote(network.weights, signed(stage), indices, network.features)
    weights, shares = network.weights[stage], method.shares
    change = np.float32(alpha * error)
    if len(method.coherence) == 0:
        for_features(_td_step, network.features, change, (weights, indices, shares))
    else:
        sums = method.coherence[stage]
        single = np.float32(error)
        for_features(_tc_step, network.features, change, (weights, indices, shares, sums, single))


@inline
def _td_step(feature: int, change: float, weights: F32, indices: U32, shares: F32) -> float:
    weights[indices[feature]] += change * shares[feature]
    return change


@inline
def _tc_step(
    feature: int, change: float, weights: F32, indices: U32, shares: F32, sums: F32, error: float
) -> float:
    index = indices[feature]
    net, gross = sums[index, 0], sums[index, 1]
    sums[index, 0], sums[index, 1] = net + error, gross + abs(error)
    weights[index] += change * shares[feature] * (abs(net) + _TINY) / (gross + _TINY)
    return change


@inline
def _save_up(network: Lookup, method: Method, trail: Struct, indices: U32, change: float) -> None:
    """Cores that write the same weights take turns at them. A burst needs fewer turns."""
    store_vector(trail.saved_indices[trail.saved], 0, load_vector(indices, 0))
    trail.saved_changes[trail.saved] = change
    trail.saved += 1
    if trail.saved == method.burst:
        _apply_burst(network.weights[0], method.shares, trail)


@routine
def _apply_burst(weights: F32, shares: F32, trail: Struct) -> None:
    for place in range(trail.saved):
        coming = trail.saved_indices[min(place + _CLAIM_AHEAD, trail.saved - 1)]
        for_features(_claim_weight, VECTOR_WIDTH, None, (weights, coming))
        indices, change = trail.saved_indices[place], trail.saved_changes[place]
        for_features(_td_step, VECTOR_WIDTH, change, (weights, indices, shares))
    trail.saved = 0


@inline
def _claim_weight(feature: int, state: None, weights: F32, indices: U32) -> None:
    claim(weights, indices[feature])


@routine
def _promote(weights: F32, stage: int, indices: U32, features: int) -> None:
    for feature in range(features):
        weights[stage, indices[feature]] = promoted_weight(weights, stage, indices[feature])


@inline
def _remember(network: Lookup, method: Method, lane: Struct, trail: Struct, move: int) -> None:
    """Put the chosen afterstate on the trail."""
    slot = unsigned(lane.moves & method.ring_mask)
    chosen, kept = lane.indices[move], trail.indices[slot]
    for block in range(len(network.terms)):
        store_vector(kept, block * VECTOR_WIDTH, load_vector(chosen, block * VECTOR_WIDTH))
    trail.stages[slot] = lane.stages[move]
    trail.slides += 1
    if len(method.coherence):
        prefetch_features(method.coherence[lane.stages[move]], chosen, network.features, 2)
    if lane.moves == trail.next_bookmark:
        # Reservoir sampling: whenever the episode ends, each of its positions is as likely.
        copy_board(lane.board, trail.bookmark)
        trail.next_bookmark = int((lane.moves + 1) / fraction(next_bits(lane.stream)))


@routine
def _end_episode(lane: Struct, trail: Struct) -> None:
    trail.episodes += 1
    if not trail.restarted:
        trail.scores += lane.score
        trail.by_top_rank[top_rank(lane.board)] += 1
    lane.number = IDLE


@routine
def _start_episode(
    game: Mechanics, network: Lookup, method: Method, lane: Struct, trail: Struct
) -> None:
    """Take the run's next game, if any is left."""
    if method.next_game[0] >= method.game_limit:
        return
    number = fetch_add(method.next_game, 0, 1)
    if number >= method.game_limit:  # another thread took the last
        return
    lane.number = number
    # Negative stream numbers keep training games apart from test games of the same seed.
    lane.stream[0] = stream_start(method.seed, -1 - number)
    trail.restarted = (
        lane.moves >= _SHORTEST_RESTART and fraction(next_bits(lane.stream)) <= method.restarts
    )
    if trail.restarted:
        copy_board(trail.bookmark, lane.board)
    else:
        deal(game, lane.board, lane.stream)
    trail.next_bookmark = 0 if method.restarts > 0 else -1
    lane.score = lane.moves = 0
    look_ahead(game, network, lane)
