"""Temporal-difference learning of afterstate values (Szubert and Jaskowski, 2014), compiled."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import F64, Struct, Structs, unsigned
from plyforge.core.clock import now
from plyforge.core.jit import inline, kernel, routine
from plyforge.core.rng import next_bits
from plyforge.tiles.episode import IDLE, Fields, make_slide
from plyforge.tiles.mechanics import ILLEGAL, Mechanics
from plyforge.tiles.ntuple.lead import Lead
from plyforge.tiles.ntuple.policy import LOOK_AHEAD_FIELDS, NetworkPolicy
from plyforge.tiles.ntuple.practice import PRACTICE_FIELDS
from plyforge.tiles.ntuple.restarts import RESTART_FIELDS
from plyforge.tiles.ntuple.starts import PHASE_FIELDS, Curriculum, Starts
from plyforge.tiles.ntuple.trace import Trace
from plyforge.tiles.ntuple.update import UpdateRule
from plyforge.tiles.policies import SpawnPolicy

LEARNING_FIELDS: Fields = [
    *LOOK_AHEAD_FIELDS,
    *PHASE_FIELDS,
    *RESTART_FIELDS,
    *PRACTICE_FIELDS,
    # Totals over the episodes played in this place, until the trainer takes them.
    ("slides", np.int64),
    ("errors", np.float64),  # the sum of their sizes
]


class Learner(NamedTuple):
    """One thread's."""

    policy: NetworkPolicy
    spawner: SpawnPolicy
    rule: UpdateRule
    trace: Trace
    starts: Starts
    curriculum: Curriculum
    lead: Lead
    alphas: F64  # the learning rate at even steps from the run's start to its end
    rounds: int  # of moves, between two looks at the clock


@kernel
def learn(
    game: Mechanics, learner: Learner, episodes: Structs, time_used: float, deadline: float
) -> None:
    """Play and learn until the deadline, or until no game is left.

    `time_used` is the share of a time budget that has gone; a budget of games is counted here.
    """
    curriculum, playing = learner.curriculum, True
    while playing and (now() < deadline or learner.starts.is_ending(curriculum)):
        used = min(max(time_used, curriculum.games[0] / curriculum.game_limit), 1.0)
        alpha = learner.alphas[int(used * (len(learner.alphas) - 1))]
        learner.lead.advance(learner.rounds * len(episodes), used)
        for _ in range(learner.rounds):
            for turn in range(len(episodes)):
                if episodes[turn].number == IDLE:
                    _begin_episode(game, learner, episodes[turn])
                else:
                    _step(game, learner, episodes[turn], alpha)
        playing = not curriculum.is_spent()
        for turn in range(len(episodes)):
            playing |= episodes[turn].number != IDLE
    learner.rule.flush(learner.policy.evaluator.lookup)


@inline
def _step(game: Mechanics, learner: Learner, episode: Struct, alpha: float) -> None:
    """Make the best move, and learn from what it shows of the afterstates before."""
    policy, spawner, rule, trace, starts, curriculum, _, _, _ = learner
    network, latest = policy.evaluator.lookup.fixed(), episode.moves - 1
    starts.steer(game, episode)
    move, target = policy.best_move(episode)
    is_last = move == ILLEGAL
    if is_last or episode.moves == episode.phase_ends:
        is_last = starts.end_phase(curriculum, episode, is_last)
        if is_last and move != ILLEGAL:
            target = starts.final_target(target)
    trace.note_outcome(episode, latest, episode.rewards[unsigned(move & 3)], target)
    if is_last:
        episode.number = IDLE
    else:
        trace.push(network, episode, unsigned(move))
        starts.visit(episode)
        make_slide(episode, move)
        episode.slides += 1
        spawner.place(game, episode.board, next_bits(episode.stream))
        policy.look_ahead(game, episode)
    # The update comes last, so that it runs while the next weights are on their way.
    trace.learn(policy.evaluator, rule, episode, latest, is_last, alpha)


@routine
def _begin_episode(game: Mechanics, learner: Learner, episode: Struct) -> None:
    if learner.starts.begin(game, learner.curriculum, episode):
        learner.policy.look_ahead(game, episode)
