"""Exact solutions of small boards, by dynamic programming over the sum of the tiles.

A slide keeps that sum and a spawn raises it, so the boards fall into layers that depend only on
higher ones. One pass upwards lists the boards that games can reach, and one downwards values them.
"""

import collections
import functools
import itertools
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.arrays import F64, U64
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.errors import InputError, ResourceError
from plyforge.core.memory import available_memory, require_memory
from plyforge.core.progress import Progress, ProgressCallback, ignore_progress
from plyforge.core.threads import CHUNK_SECONDS, run_together, thread_count
from plyforge.core.units import format_bytes
from plyforge.tiles.board import Board
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.rules import (
    Game,
    GameLike,
    as_game,
    highest_rank,
    keeps_the_sum,
    require_same_board,
    symmetries,
)
from plyforge.tiles.search import retrograde
from plyforge.tiles.search.retrograde import KEY_BITS, MOST_CELLS, NO_KEY
from plyforge.tiles.tables import general_mechanics

_BYTES_PER_STATE = 28  # with its share of the afterstates, their values, and a copy of those keys
_REACHABLE_SHARE = 0.2  # of all boards with possible tiles, as measured on 2x4 and 3x3
_AT_ONCE, _SOON = 1_000_000, 6_000_000  # states; a million are about a second's work
_SMALLEST_SHARE = 4000  # boards for a thread, below which starting one costs more than it saves
_NOTHING = np.zeros(0, np.uint64)


class Solution:
    """Perfect play on one board, from `solve`."""

    def __init__(self, game: Game, states: dict[int, U64], table: retrograde.Values) -> None:
        self.game = game
        self.states: int = sum(map(len, states.values()))  # boards to slide on, up to symmetry
        self._states, self.table = states, table
        openings = _openings(game).items()
        self.value: float = sum(odds * (self.state_value(b) or 0) for b, odds in openings)

    def state_value(self, board: Board) -> float | None:
        """The score still to come on a board to slide on, or None if no game reaches it."""
        if self._place(self._states.get(sum(board.faces), _NOTHING), board) is None:
            return None
        outcomes = board.afterstates().values()
        return max((gain + (self.afterstate_value(a) or 0) for a, gain in outcomes), default=0.0)

    def afterstate_value(self, board: Board) -> float | None:
        """The same for a board that has just been slid."""
        table, total = self.table, sum(board.faces)
        layer = min(int(np.searchsorted(table.sums, total)), len(table.sums) - 1)
        first, end = table.starts[layer : layer + 2]
        place = self._place(table.keys[first:end], board)
        return None if place is None else float(table.values[first + place])

    def _place(self, keys: U64, board: Board) -> int | None:
        require_same_board("This solution", self.game, board.game)
        if max(board.ranks) >> KEY_BITS:
            return None
        key = np.uint64(_key(self.table.shifts, board))
        place = int(np.searchsorted(keys, key))
        return place if place < len(keys) and keys[place] == key else None


@takes_progress
def solve(
    game: GameLike, *, threads: int | None = None, progress: ProgressOption = ignore_progress
) -> Solution:
    """Find the value of every board that a game can reach. Large boards are refused at once."""
    game = as_game(game)
    check_solvable(game)
    return _Solver(game, thread_count(threads), progress).run()


def solves_at_once(game: Game) -> bool:
    return solves_soon(game) and _estimated_states(game) <= _AT_ONCE


def solves_soon(game: Game) -> bool:
    return keeps_the_sum(game.rules) and _fits_a_key(game) and _estimated_states(game) <= _SOON


class _Solver:
    def __init__(self, game: Game, threads: int, progress: ProgressCallback) -> None:
        self.game, self.tables, self.progress = game, general_mechanics(game), progress
        self.shifts = KEY_BITS * np.array(symmetries(game.rows, game.columns), np.uint64)
        self.spawns = [(face, game.rules.rank(face), odds) for face, odds in game.spawn]
        self.scratch = [new_episodes() for _ in range(threads)]
        self.states: dict[int, U64] = {}
        self.afters: dict[int, U64] = {}
        self.began = self.reported = time.perf_counter()
        self.listed = 0

    def run(self) -> Solution:
        self._list_upwards()
        sums = list(self.states)
        starts = np.cumsum([0, *(len(self.afters[total]) for total in sums)])
        keys = np.concatenate([self.afters.pop(total) for total in sums])
        table = retrograde.Values(self.shifts, np.array(sums), starts, keys, np.zeros(len(keys)))
        self._value_downwards(table)
        return Solution(self.game, self.states, table)

    def _list_upwards(self) -> None:
        arriving: dict[int, list[U64]] = collections.defaultdict(list)
        for board in _openings(self.game):
            arriving[sum(board.faces)].append(np.array([_key(self.shifts, board)], np.uint64))
        expected = _estimated_states(self.game)
        while arriving:
            total = min(arriving)
            states = self.states[total] = _distinct(np.concatenate(arriving.pop(total)))
            found = np.empty((len(states), 4), np.uint64)
            self._share(retrograde.list_afterstates, (self.tables, self.shifts), states, found)
            afters = self.afters[total] = _distinct(found)
            for face, rank, _ in self.spawns if len(afters) else []:
                found = np.empty((len(afters), self.game.cells), np.uint64)
                self._share(retrograde.list_spawns, (self.shifts, rank), afters, found)
                arriving[total + face].append(found[found != NO_KEY])
            self.listed += len(states)
            self._report("Listing boards", min(self.listed / expected, 0.99), self.listed)

    def _value_downwards(self, table: retrograde.Values) -> None:
        above: dict[int, F64] = {}  # the states' values, for as long as a spawn can reach them
        self.began, valued = time.perf_counter(), 0
        for layer, total in reversed(list(enumerate(self.states))):
            span = slice(*table.starts[layer : layer + 2])
            afters, values = table.keys[span], table.values[span]
            for face, rank, odds in self.spawns if len(afters) else []:
                means = np.empty(len(afters))
                landed = self.shifts, rank, self.states[total + face], above[total + face]
                self._share(retrograde.mean_over_spawns, landed, afters, means)
                values += odds * means
            above = {key: kept for key, kept in above.items() if key < total + self.spawns[-1][0]}
            states = self.states[total]
            above[total] = np.empty(len(states))
            slid = self.tables, self.shifts, afters, values
            self._share(retrograde.best_over_slides, slid, states, above[total])
            valued += len(states)
            self._report("Valuing boards", valued / self.listed, valued)

    def _share(self, work: Callable[..., None], fixed: Any, keys: U64, out: NDArray[Any]) -> None:
        """Run a kernel over a layer, with a slice of it for each thread."""
        count = max(1, min(len(self.scratch), len(keys) // _SMALLEST_SHARE))
        parts = zip(
            np.array_split(keys, count), self.scratch, np.array_split(out, count), strict=False
        )
        jobs = [functools.partial(work, *fixed, *part) for part in parts]
        if count == 1:
            jobs[0]()
        else:
            run_together(jobs)

    def _report(self, task: str, fraction: float, states: int) -> None:
        if (now := time.perf_counter()) - self.reported >= CHUNK_SECONDS:
            self.reported = now
            require_memory(8 * self.listed, f"Solving {self.game}", "Choose a smaller board.")
            self.progress(Progress(task, fraction, now - self.began, {"states": states}))


def _distinct(keys: U64) -> U64:
    """Sorted, without repeats or NO_KEY. `np.unique` hashes first, and is several times slower."""
    ordered = np.sort(keys, axis=None)
    kept: U64 = ordered[np.diff(ordered, prepend=np.uint64(NO_KEY)) != 0]
    return kept


def _key(shifts: U64, board: Board) -> int:
    return min(sum(map(int.__lshift__, board.ranks, image)) for image in shifts.tolist())


def _openings(game: Game) -> dict[Board, float]:
    odds: dict[Board, float] = collections.defaultdict(float)
    pairs = list(itertools.permutations(range(game.cells), 2))
    for (first, second), (one, p), (other, q) in itertools.product(pairs, game.spawn, game.spawn):
        odds[Board(game).place(first, one).place(second, other)] += p * q / len(pairs)
    return odds


def _estimated_states(game: Game) -> float:
    contents = highest_rank(game) - game.rules.rank(game.spawn[0][0]) + 2
    return (
        _REACHABLE_SHARE * math.pow(contents, game.cells) / len(symmetries(game.rows, game.columns))
    )


def _fits_a_key(game: Game) -> bool:
    return game.cells <= MOST_CELLS and highest_rank(game) < 1 << KEY_BITS


def check_solvable(game: Game) -> None:
    if not keeps_the_sum(game.rules):
        raise InputError("The solver needs rules under which two tiles merge into their sum.")

    def fits(candidate: Game) -> bool:
        size = _BYTES_PER_STATE * _estimated_states(candidate)
        return _fits_a_key(candidate) and size <= available_memory()

    if not fits(game):
        sizes = ("2x2", "2x3", "2x4", "3x3", "2x5")
        smaller = [size for size in sizes if fits(Game(game.rules, size, game.spawn))]
        states = _estimated_states(game)
        raise ResourceError(
            f"{game} is too large to solve: about {states:.0e} boards, in "
            f"{format_bytes(_BYTES_PER_STATE * states)}. "
            f"The sizes that this machine can solve: {', '.join(smaller) or 'none'}."
        )
