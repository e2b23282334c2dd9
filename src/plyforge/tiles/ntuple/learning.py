"""Temporal-difference learning of afterstate values (Szubert and Jaskowski, 2014), compiled."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F64, I64, Struct, Structs, unsigned
from plyforge.core.clock import now
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.rng import next_bits, stream_start
from plyforge.tiles.episode import IDLE, Fields, make_slide
from plyforge.tiles.mechanics import ILLEGAL, RANKS, Mechanics, top_rank
from plyforge.tiles.ntuple.policy import LOOK_AHEAD_FIELDS, NetworkPolicy
from plyforge.tiles.ntuple.restarts import RESTART_FIELDS, Restarts
from plyforge.tiles.ntuple.trace import TRACE_FIELDS, Trace
from plyforge.tiles.ntuple.update import UpdateRule, td_update
from plyforge.tiles.policies import SpawnPolicy

LEARNING_FIELDS: Fields = [
    *LOOK_AHEAD_FIELDS,
    *TRACE_FIELDS,
    *RESTART_FIELDS,
    # Totals over the episodes played in this place, until the trainer takes them.
    ("slides", np.int64),
    ("errors", np.float64),  # the sum of their sizes
    ("episodes", np.int64),
    ("scores", np.int64),  # this and the next count only games played from the opening
    ("by_top_rank", np.int64, (RANKS,)),
]


class Schedule(NamedTuple):
    """What all threads of a run share."""

    alphas: F64  # the learning rate at even steps from the run's start to its end
    seed: int
    next_game: I64  # [1]
    game_limit: int
    rounds: int  # of moves, between two looks at the clock


class Learner(NamedTuple):
    """One thread's."""

    policy: NetworkPolicy
    spawner: SpawnPolicy
    rule: UpdateRule
    trace: Trace
    starts: Restarts
    schedule: Schedule


@kernel
def learn(
    game: Mechanics, learner: Learner, episodes: Structs, time_used: float, deadline: float
) -> None:
    """Play and learn until the deadline, or until no game is left.

    `time_used` is the share of a time budget that has gone; a budget of games is counted here.
    """
    schedule, playing = learner.schedule, True
    while playing and now() < deadline:
        used = min(max(time_used, schedule.next_game[0] / schedule.game_limit), 1.0)
        alpha = schedule.alphas[int(used * (len(schedule.alphas) - 1))]
        for _ in range(schedule.rounds):
            for turn in range(len(episodes)):
                if episodes[turn].number == IDLE:
                    _begin_episode(game, learner, episodes[turn])
                else:
                    _step(game, learner, episodes[turn], alpha)
        playing = schedule.next_game[0] < schedule.game_limit
        for turn in range(len(episodes)):
            playing |= episodes[turn].number != IDLE
    learner.rule.flush(learner.policy.evaluator.lookup)


@inline
def _step(game: Mechanics, learner: Learner, episode: Struct, alpha: float) -> None:
    """Make the best move, and update the afterstate that has waited `horizon` slides."""
    policy, spawner, rule, trace, starts, _ = learner
    network, latest = policy.evaluator.lookup.fixed(), episode.moves - 1
    move, target = policy.best_move(episode)
    trace.note_outcome(episode, latest, episode.rewards[unsigned(move & 3)], target)
    if move == ILLEGAL:
        _end_episode(episode)
    else:
        trace.push(network, episode, unsigned(move))
        rule.prefetch(network, episode.stages[unsigned(move)], episode.indices[unsigned(move)])
        starts.visit(episode)
        make_slide(episode, move)
        episode.slides += 1
        spawner.place(game, episode.board, next_bits(episode.stream))
        policy.look_ahead(game, episode)
    # The update comes last, so that it runs while the next weights are on their way.
    due = latest + 1 - trace.horizon
    for step in range(max(due, 0), (latest if move == ILLEGAL else due) + 1):
        goal = trace.lambda_return(policy.evaluator, episode, step, latest, target)
        slot = trace.slot(step)
        stage, indices = episode.past_stages[slot], episode.past_indices[slot]
        episode.errors += abs(td_update(network, rule, stage, indices, goal, alpha))


@routine
def _end_episode(episode: Struct) -> None:
    episode.episodes += 1
    if not episode.restarted:
        episode.scores += episode.score
        episode.by_top_rank[top_rank(episode.board)] += 1
    episode.number = IDLE


@routine
def _begin_episode(game: Mechanics, learner: Learner, episode: Struct) -> None:
    """Take the run's next game, if any is left."""
    schedule = learner.schedule
    if schedule.next_game[0] >= schedule.game_limit:
        return
    number = fetch_add(schedule.next_game, 0, 1)
    if number >= schedule.game_limit:  # another thread took the last
        return
    episode.number = number
    # Negative stream numbers keep training games apart from test games of the same seed.
    episode.stream[0] = stream_start(schedule.seed, -1 - number)
    learner.starts.begin(game, episode)
    episode.score = episode.moves = 0
    learner.policy.look_ahead(game, episode)
