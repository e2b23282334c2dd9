"""One position's expectimax on several threads, which share out the boards two slides down."""

import functools
import math
import time
from collections.abc import Sequence

import numpy as np

from plyforge.core.arrays import F64, I64, U8
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import kernel
from plyforge.core.threads import run_together
from plyforge.tiles.board import Board, from_bytes, to_bytes
from plyforge.tiles.evaluator import Evaluator
from plyforge.tiles.mechanics import BOARD_BYTES, Mechanics
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.search.expectimax import expectimax
from plyforge.tiles.search.workspace import DELAY, Workspace, new_workspace
from plyforge.tiles.tables import mechanics

# For each spawn after a move: its odds, and each reply's reward and place among the tasks.
_Spawns = list[tuple[float, list[tuple[int, int]]]]


class SharedSearch:
    """Deepens a search that has begun in `space`, on a thread for each evaluator."""

    def __init__(self, game: Game, evaluators: Sequence[Evaluator], space: Workspace) -> None:
        self._tables, self._evaluators, self._space = mechanics(game), evaluators, space
        self._spaces = [
            new_workspace(0, space.stop)._replace(table=space.table) for _ in evaluators
        ]
        root = from_bytes(game, space.state[0]["root"])
        places: dict[Board, int] = {}
        probabilities: list[float] = []
        self._spawns: dict[Move, _Spawns] = {}
        for move, (after, _) in root.afterstates().items():
            self._spawns[move], empty = [], after.empty_cells()
            for face, odds in root.game.spawn:
                for cell in empty:
                    replies = []
                    for reply, reward in after.place(cell, face).afterstates().values():
                        if reply not in places:
                            places[reply] = len(places)
                            probabilities.append(0.0)
                        probabilities[places[reply]] += odds / len(empty)
                        replies.append((reward, places[reply]))
                    self._spawns[move].append((odds / len(empty), replies))
        self._afters = np.array([*map(to_bytes, places)], np.uint8).reshape(-1, BOARD_BYTES)
        self._probabilities = np.minimum(probabilities, 1.0)

    def values(self, depth: int, cutoff: float, deadline: float) -> dict[Move, float] | None:
        """The moves' values at one depth, or None if the deadline came first."""
        if time.perf_counter() >= deadline:
            return None
        root = self._space.state[0]
        self._space.table.clear()
        found, taken = np.zeros(len(self._afters)), np.zeros(1, np.int64)
        tasks = self._afters, self._probabilities, depth - 2, cutoff, taken, found
        jobs = []
        for evaluator, space in zip(self._evaluators, self._spaces, strict=True):
            space.state["floor"], space.state["deadline"] = root["floor"], deadline
            jobs.append(functools.partial(_value_some, self._tables, evaluator, space, *tasks))
        run_together(jobs, cancel=lambda: self._space.stop.fill(1))
        if math.isnan(found.sum()):
            return None
        dead, below = float(root["floor"]) - DELAY * (depth - 1), found.tolist()
        move_value = self._evaluators[0].move_value

        def mean(spawns: _Spawns) -> float:
            return sum(
                odds * max((move_value(gain, below[at]) for gain, at in replies), default=dead)
                for odds, replies in spawns
            )

        rewards = root["true_rewards"].tolist()
        return {move: move_value(rewards[move], mean(own)) for move, own in self._spawns.items()}


@kernel
def _value_some(
    game: Mechanics,
    evaluator: Evaluator,
    space: Workspace,
    afters: U8,
    probabilities: F64,
    slides: int,
    cutoff: float,
    taken: I64,
    values: F64,
) -> None:
    """One thread's part in valuing many afterstates: it takes the next until none is left."""
    number = fetch_add(taken, 0, 1)
    while number < len(afters):
        after, probability = afters[number], probabilities[number]
        values[number] = expectimax(game, evaluator, space, after, slides, probability, cutoff)
        number = fetch_add(taken, 0, 1)
