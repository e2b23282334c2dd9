"""How a learner's recent games went, phase by phase, as an actuary's life table would have it.

A phase is a fixed number of moves. Chaining the phases' death rates gives the mean score of games
from the opening, with no need to wait for whole games, and with no bias towards short or long ones.
"""

import numpy as np

from plyforge.core.arrays import F64, Struct, Structs
from plyforge.core.jit import inline, routine
from plyforge.core.memory import zeros
from plyforge.tiles.rules import Game

MAX_PHASES = 8192
LAST_PHASE = MAX_PHASES - 2  # stands for all later ones; the place after it stays empty
LONGEST_EPISODE = 256  # moves
# Counts fade to 1/e over a share of the games so far, within these bounds.
_MEMORY_SHARE, _SHORTEST_MEMORY, _LONGEST_MEMORY = 0.03, 150.0, 1000.0

# What the entrants of a phase did in it.
ENTRANTS, DEATHS, MOVES, POINTS, GOALS = COUNTS = range(5)

_TABLE = np.dtype(
    [
        ("counts", np.float64, (MAX_PHASES, len(COUNTS))),
        ("per_game", np.float64, (len(COUNTS),)),
        ("phases", np.int64),  # how many have been entered
        ("games", np.int64),  # that it rests on
    ],
    align=True,
)


def episode_moves(game: Game) -> int:
    """256 on 4x4, and fewer on smaller boards, whose games are far shorter."""
    return min(round(2 ** (game.cells / 2)), LONGEST_EPISODE)


def new_life_table() -> Structs:
    """All threads share one, and take no locks: a lost count does no harm."""
    return zeros(1, _TABLE)


def restore_life_table(table: Struct, counts: F64) -> None:
    table["counts"][: len(counts)], table["phases"] = counts, len(counts)
    if not (counts.min() >= 0 and counts.max() < 1e30):
        raise ValueError("its counts of games are out of range")


@inline
def count_phase(table: Struct, phase: int, died: bool, moves: int, points: int, goal: bool) -> None:
    counts = table.counts[phase]
    counts[ENTRANTS] += 1
    counts[DEATHS] += died
    counts[MOVES] += moves
    counts[POINTS] += points
    counts[GOALS] += goal
    table.phases = max(table.phases, phase + 1)


@routine
def count_game(table: Struct) -> None:
    """After a game, or as many moves as make one: work out the means, and let the past fade."""
    table.games += 1
    memory = min(max(_MEMORY_SHARE * table.games, _SHORTEST_MEMORY), _LONGEST_MEMORY)
    reach, moves, points, goals = 1.0, 0.0, 0.0, 0.0
    for phase in range(table.phases):
        counts = table.counts[phase]
        share = reach / max(counts[ENTRANTS], 1e-100)
        if phase == LAST_PHASE:  # a game enters it again and again, until it is lost
            share = reach / max(counts[DEATHS], 1.0)
        moves += share * counts[MOVES]
        points += share * counts[POINTS]
        goals += share * counts[GOALS]
        reach = max(reach - share * counts[DEATHS], 0.0)
        for count in range(len(counts)):
            counts[count] *= 1 - 1 / memory
    table.per_game[MOVES], table.per_game[POINTS], table.per_game[GOALS] = moves, points, goals
