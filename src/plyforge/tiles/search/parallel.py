"""One position's expectimax on several threads, which share out the boards two slides down."""

import functools
import math
import time

import numpy as np

from plyforge.core.threads import run_together
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.mechanics import BOARD_BYTES, Mechanics
from plyforge.tiles.rules import Move
from plyforge.tiles.search.root import cutoff_at, share_expectimax
from plyforge.tiles.search.state import DELAY, Side, new_workspace

# For each spawn after a move: its odds, and each reply's reward and place among the tasks.
_Spawns = list[tuple[float, list[tuple[int, int]]]]


class SharedSearch:
    """Deepens a search that `side` has begun on `root`, reusing its floor and its table."""

    def __init__(self, tables: Mechanics, side: Side, root: Board, threads: int) -> None:
        self._tables, self._side = tables, side
        self._spaces = [
            new_workspace(0)._replace(table=side.space.table, stop=side.space.stop)
            for _ in range(threads)
        ]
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

    def values(self, depth: int, deadline: float) -> dict[Move, float] | None:
        """The moves' values at one depth, or None if the deadline came first."""
        evaluator, search, space = self._side
        if time.perf_counter() >= deadline:
            return None
        own = space.own
        own["epoch"] += np.uint64(0x2545F4914F6CDD1D)
        found, taken = np.zeros(len(self._afters)), np.zeros(1, np.int64)
        jobs = []
        for helper in self._spaces:
            helper.own["epoch"], helper.own["floor"] = own["epoch"], own["floor"]
            helper.own["deadline"], helper.own["cutoff"] = deadline, cutoff_at(search.cutoff, depth)
            tasks = self._afters, self._probabilities, depth - 2, taken, found
            jobs.append(
                functools.partial(share_expectimax, self._tables, evaluator, helper, *tasks)
            )
        run_together(jobs, cancel=lambda: space.stop.fill(1))
        if math.isnan(found.sum()):
            return None
        dead, below = float(own["floor"][0]) - DELAY * (depth - 1), found.tolist()
        return {
            move: int(own["true_rewards"][0, move])
            + sum(
                odds * max((reward + below[place] for reward, place in replies), default=dead)
                for odds, replies in spawns
            )
            for move, spawns in self._spawns.items()
        }
