"""Batches of games played in lockstep, and their training examples.

A game ends once no square is within reach of both sides, since the rest is only counting.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plyforge.amazons.endgame.solving import EndgameSolver
from plyforge.amazons.formats.record import Record
from plyforge.amazons.mechanics import MAX_REACH, can_move, random_move, shoot, square_code
from plyforge.amazons.position import Position
from plyforge.amazons.zero.examples import EXAMPLE, TARGET_MOVES
from plyforge.amazons.zero.planes import owners_of
from plyforge.amazons.zero.rankers import Ranker
from plyforge.amazons.zero.simulation import RANKED
from plyforge.amazons.zero.tree import relocate
from plyforge.core.arrays import F64, I64, U8, U64, Structs
from plyforge.core.elo import Pairs
from plyforge.core.jit import kernel

_LAMBDA = 0.75  # how far a value target looks ahead, past the search's own estimate
_LONGEST_OPENING = 3  # random moves
_MATCH_OPENING = 2
_ENDING_NODES = 500


class _Games(NamedTuple):
    states: Structs  # [game, ply], the last position included
    ranked: Structs  # [game, ply, move]
    lengths: I64
    margins: I64  # for the side to move in the last position

    @property
    def last(self) -> Structs:
        return self.states[np.arange(len(self.lengths)), self.lengths]


def self_play(
    ranker: Ranker, size: int, seeds: Sequence[Sequence[int]], sampled_plies: int
) -> Structs:
    """Play a game for each seed, and return the examples.

    The first `sampled_plies` moves are drawn from the search's policy; the rest are its best.
    """
    keys = _keys(seeds, size)
    openings = (keys[:, -1] % np.uint64(_LONGEST_OPENING + 1)).astype(np.int64)
    sides = np.zeros(len(keys), np.int64)
    games = _play((ranker, ranker), sides, size, keys, openings, sampled_plies)
    return _examples(games, size)


def recorded_examples(record: Record) -> Structs:
    """A game's moves are the policy, and its result the value. If it was resigned, the territory
    at its end stands in for the margin."""
    size, states = record.start.size, np.concatenate([p.to_state() for p in record.positions])
    is_open = owners_of(states, size)[1] > 0
    length = min(int(is_open.sum()), len(record.moves))
    margin = int(_final_margins(states[length : length + 1], size)[0])
    is_won = record.positions[length].turn is record.winner
    margin = max(margin, 1) if is_won else min(margin, 0)
    ranked = np.zeros((1, length, TARGET_MOVES), RANKED)
    ranked["log_weight"][..., 1:] = -np.inf
    for ply, move in enumerate(record.moves[:length]):
        own = margin if (length - ply) % 2 == 0 else 1 - margin
        ranked[0, ply, 0] = ([*map(square_code, move)], 0, 1, 0, 1 if own > 0 else -1, own)
    return _examples(_Games(states[None], ranked, np.array([length]), np.array([margin])), size)


def play_pairs(first: Ranker, second: Ranker, size: int, seeds: Sequence[Sequence[int]]) -> Pairs:
    """Play a random opening for each seed from both sides, and return how `first` did."""
    keys = _keys(seeds, size).repeat(2, axis=0)
    sides, openings = np.arange(len(keys)) % 2, np.full(len(keys), _MATCH_OPENING)
    games = _play((first, second), sides, size, keys, openings, 0)
    won = (games.last["turn"] == sides) == (games.margins > 0)
    return Pairs.of(dict(enumerate(won.tolist())))


def search_policy(ranked: Structs, temperature: float = 1.0) -> F64:
    logits = ranked["log_weight"] - ranked["log_weight"].max(axis=-1, keepdims=True)
    weights = np.exp(logits.astype(np.float64) / max(temperature, 1e-9))
    policy: F64 = weights / weights.sum(axis=-1, keepdims=True)
    return policy


def _keys(seeds: Sequence[Sequence[int]], size: int) -> U64:
    """[game, ply]: every RNG seed of the games. The last two are for the opening."""
    return np.array([np.random.SeedSequence(s).generate_state(size**2, np.uint64) for s in seeds])


def _play(
    rankers: tuple[Ranker, Ranker],
    sides: I64,
    size: int,
    keys: U64,
    openings: I64,
    sampled_plies: int,
) -> _Games:
    """`sides` is the side that the first ranker plays in each game."""
    count = len(keys)
    states = Position.start(size).to_state().repeat(count)
    _play_at_random(states, keys[:, -2:-1].copy(), openings, np.zeros(MAX_REACH, np.uint8))
    history = np.zeros((count, size**2), states.dtype)
    ranked = np.zeros((count, size**2, TARGET_MOVES), RANKED)
    lengths, live = np.zeros(count, np.int64), np.arange(count)
    for ply in range(size**2):
        history[live, ply], lengths[live] = states[live], ply
        live = live[owners_of(states[live], size)[1] > 0]
        if not len(live):
            break
        firsts = (states["turn"][live] == sides[live]) | (rankers[0] is rankers[1])
        for ranker, own in zip(rankers, (live[firsts], live[~firsts]), strict=True):
            if len(own):
                ranked[own, ply] = ranker(states[own], keys[own, ply])
        chosen: Any = 0
        if ply < sampled_plies:
            draws = (keys[live, ply] % np.uint64(1 << 20)) / (1 << 20)
            cumulative = search_policy(ranked[live, ply]).cumsum(axis=1)
            chosen = (cumulative > draws[:, None]).argmax(axis=1)
        _play_moves(states, live, ranked["move"][live, ply, chosen])
    return _Games(history, ranked, lengths, _final_margins(states, size))


def _final_margins(states: Structs, size: int) -> I64:
    """The solver's margins, which allow for defective rooms, or else counts of squares."""
    margins: I64 = owners_of(states, size)[0].sum(axis=1)
    endgame = EndgameSolver()
    for game, state in enumerate(states):
        endgame.clear()
        margin = endgame.margin(Position.from_state(state), nodes=_ENDING_NODES)
        margins[game] = margins[game] if margin is None else margin
    return margins


def _examples(games: _Games, size: int) -> Structs:
    """Value targets are lambda-returns: the searches' estimates, and last the true outcome."""
    examples = np.zeros((len(games.lengths), games.lengths.max()), EXAMPLE)
    margin = games.margins.astype(np.float64)
    result = np.where(margin > 0, 1.0, -1.0)
    owners = owners_of(games.last, size)[0]
    for ply in reversed(range(examples.shape[1])):
        live = games.lengths > ply
        ranked = games.ranked[live, ply]
        policy = search_policy(ranked)
        expected = {key: (policy * ranked[key]).sum(axis=1) for key in ("result", "margin")}
        result[live] = (1 - _LAMBDA) * expected["result"] - _LAMBDA * result[live]
        margin[live] = (1 - _LAMBDA) * expected["margin"] + _LAMBDA * (1 - margin[live])
        owners[live] *= -1
        made = examples[live, ply]
        made["state"], made["policy"] = games.states[live, ply], policy
        # A place with no weight repeats the best move, so that every one of them is legal.
        made["moves"] = np.where(policy[..., None] > 0, ranked["move"], ranked["move"][:, :1])
        made["win"], made["margin"] = (1 + result[live]) / 2, margin[live]
        made["owners"][:, : size**2] = owners[live]
        examples[live, ply] = made
    played: Structs = examples[np.arange(examples.shape[1]) < games.lengths[:, None]]
    return played


@kernel
def _play_at_random(states: Structs, streams: U64, plies: I64, squares: U8) -> None:
    for game in range(len(states)):
        for _ in range(plies[game]):
            if can_move(states[game]):
                random_move(states[game], streams[game], squares)


@kernel
def _play_moves(states: Structs, games: I64, moves: U8) -> None:
    for index in range(len(games)):
        relocate(states[games[index]], moves[index, 0], moves[index, 1])
        shoot(states[games[index]], moves[index, 2])
