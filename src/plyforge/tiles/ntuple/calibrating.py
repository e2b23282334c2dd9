"""Measuring a survival network's calibration, by letting it play.

Whole games would leave few boards in the late stretches. So a population of games plays one stretch
at a time, and copies of the survivors replace the lost ones (multilevel splitting).
"""

import functools
from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F32, F64, I64, U8, Structs
from plyforge.core.jit import kernel
from plyforge.core.rng import next_bits, stream_start
from plyforge.core.threads import run_together
from plyforge.tiles.episode import make_slide, new_episodes
from plyforge.tiles.mechanics import ILLEGAL, RANKS, Mechanics, copy_board, deal, spawn, top_rank
from plyforge.tiles.ntuple.calibration import UNCALIBRATED, points_to_build
from plyforge.tiles.ntuple.lifetable import episode_moves
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.policy import LOOK_AHEAD_FIELDS, NetworkPolicy
from plyforge.tiles.tables import blank_boards, mechanics

_RAREST = 1e-4  # the chance of reaching a stretch, below which it is left out
_MOST_STRETCHES = 1024
# Values fall quickly as the empty board fills, so the first stretches are short.
_FIRST, _GROWTH = 1 / 16, 1 / 3
_SEED = 0x5EED << 40  # no user's

# What one game did in a stretch.
_OUTCOME = np.dtype(
    [
        ("values", np.float64, (RANKS,)),  # [top rank]: the sum over its moves
        ("moves", np.int64, (RANKS,)),  # [top rank]
        ("earned", np.float64),  # summed over its moves, as is the next
        ("scored", np.float64),  # since the stretch began
        ("score", np.int64),
        ("first_rank", np.int64),
        ("last_rank", np.int64),
        ("survived", np.bool_),
    ],
    align=True,
)


class Measurement(NamedTuple):
    calibration: F32
    mean_score: float  # of whole games
    reach: F64  # [rank]: the chance that one makes this tile


def calibrate(network: Network, games: int, threads: int) -> Measurement:
    """With `games` games in each stretch, which takes a few times as long as so many whole ones."""
    game = network.game
    width = episode_moves(game) * sum(face * odds for face, odds in game.spawn)
    play = functools.partial(_play_stretch, mechanics(game), points_to_build(game.rules))
    players = [(network.policy(game), new_episodes(1, LOOK_AHEAD_FIELDS)) for _ in range(threads)]
    shares = np.linspace(0, games, threads + 1).astype(int).tolist()
    stretches: list[tuple[int, Structs]] = []
    boards, reach, end = blank_boards(games), 1.0, 0
    while reach >= _RAREST and len(stretches) < _MOST_STRETCHES:
        end += int(min(max(end * _GROWTH, width * _FIRST, 1), width))
        outcomes = np.zeros(games, _OUTCOME)
        first = games * len(stretches)
        run_together(
            [
                functools.partial(play, *player, boards[a:b], end, first + a, outcomes[a:b])
                for player, a, b in zip(players, shares, shares[1:], strict=False)
            ]
        )
        stretches.append((end, outcomes))
        reach *= outcomes["survived"].mean()
        boards = np.resize(boards[outcomes["survived"]], boards.shape)
    return _rows(stretches)


def _rows(stretches: list[tuple[int, Structs]]) -> Measurement:
    """Work backwards: what a survivor can expect is what the next stretch's games got."""
    rows, ranks = [], np.arange(RANKS)
    later_points, later_chances = 0.0, np.zeros(RANKS)
    for end, games in reversed(stretches):
        points = games["score"] + games["survived"] * later_points
        made = np.maximum(
            games["last_rank"][:, None] >= ranks, games["survived"][:, None] * later_chances
        )
        lacking = games["first_rank"][:, None] < ranks
        later_points = float(points.mean())
        later_chances = (made * lacking).sum(axis=0) / np.maximum(lacking.sum(axis=0), 1)
        moves = games["moves"].sum(axis=1)
        if not moves.any():
            continue
        value = max(games["values"].sum() / moves.sum(), 1.0)
        to_come = (moves @ points - games["scored"].sum()) / moves.sum()
        # [game, rank]: over the moves made before that tile was there.
        before, worth = (games[key].cumsum(axis=1) - games[key] for key in ("moves", "values"))
        slopes = (before * made).sum(axis=0) / np.maximum(worth.sum(axis=0), 1.0)
        # A board that lacks a tile which all these games have needs only to survive.
        slopes[~before.any(axis=0)] = 1 / value
        rows.append([end, value, to_come, games["earned"].sum() / moves.sum(), *slopes])
    calibration = np.array(rows[::-1], np.float32) if rows else UNCALIBRATED
    return Measurement(calibration, later_points, later_chances)


@kernel
def _play_stretch(
    game: Mechanics,
    points_to_build: I64,
    policy: NetworkPolicy,
    episodes: Structs,
    boards: U8,
    end: int,
    first: int,
    outcomes: Structs,
) -> None:
    """Play each board on, or a new game for an empty one, until its tiles add up to `end`."""
    episode = episodes[0]
    for number in range(len(boards)):
        outcome = outcomes[number]
        episode.stream[0], episode.score = stream_start(_SEED, first + number), 0
        copy_board(boards[number], episode.board)
        if top_rank(episode.board) == 0:
            deal(game, episode.board, episode.stream)
        outcome.first_rank = top_rank(episode.board)
        while True:
            policy.look_ahead(game, episode)
            total = earned = 0
            for cell in range(game.cells):
                total += game.faces[episode.board[cell]]
                earned += points_to_build[episode.board[cell]]
            move, value = policy.best_move(episode)
            if move == ILLEGAL or total >= end:
                break
            outcome.values[top_rank(episode.board)] += max(value, 1.0)
            outcome.moves[top_rank(episode.board)] += 1
            outcome.earned += earned
            outcome.scored += episode.score
            make_slide(episode, move)
            spawn(game, episode.board, next_bits(episode.stream))
        outcome.score, outcome.survived = episode.score, move != ILLEGAL
        outcome.last_rank = top_rank(episode.board)
        copy_board(episode.board, boards[number])
