"""Margins and best moves from repeated win-or-loss searches, within a budget."""

import contextlib
import time
from collections.abc import Iterator

from plyforge.amazons.endgame.bitboards import BITS, Board, flood, swap_sides, without
from plyforge.amazons.endgame.movegen import NO_MOVE, RATING, moved, squares_of
from plyforge.amazons.endgame.search import (
    BOUND,
    CHECK,
    LIST,
    LOST,
    PAUSED,
    RESUME,
    SEARCH,
    SUGGEST,
    UNKNOWN,
    WON,
    run,
)
from plyforge.amazons.endgame.workspace import clear, new_workspace
from plyforge.core.cancelling import check_cancelled

# Nodes for one attempt to fill a room.
_MIN_EFFORT = 100  # enough to fill any room once
_DEFAULT_EFFORT = 200
_MAX_EFFORT = 50_000  # an attempt cannot be paused
_WIDTH = BITS // 8


class OutOfBudget(Exception):
    """The budget ran out before the answer was known."""


def after(board: Board, move: int) -> Board:
    return swap_sides(moved(board, *(1 << square for square in squares_of(move))))


def _regions(board: Board) -> Iterator[Board]:
    while amazons := board[1] | board[2]:
        inside = flood(amazons & -amazons, board[0] | amazons)
        region = board[0] & inside, board[1] & inside, board[2] & inside
        board = without(board, region)
        yield region


class Prover:
    """Proves facts about boards. Its methods share one budget and one transposition table."""

    def __init__(self) -> None:
        self._space = new_workspace()
        self._control, self._root = self._space.control[0], self._space.frames[0]
        self._board = self._root["board"].data.cast("B")
        self._control["effort"] = _DEFAULT_EFFORT

    def clear(self) -> None:
        clear(self._space)

    def touch_memory(self) -> None:
        self._space.table.view("u1").fill(0)

    @property
    def nodes(self) -> int:
        """Nodes searched since the table was cleared."""
        return int(self._control["nodes"])

    @property
    def nodes_left(self) -> int:
        """0 once the deadline has passed."""
        in_time = time.perf_counter() < self._control["deadline"]
        return int(self._control["limit"]) - self.nodes if in_time else 0

    def set_budget(self, nodes: int, deadline: float) -> None:
        control = self._control
        control["limit"], control["deadline"] = self.nodes + nodes, deadline
        check_cancelled(lambda: control.__setitem__("deadline", 0))

    @contextlib.contextmanager
    def sub_budget(self, nodes: int) -> Iterator[None]:
        """Limit a block to `nodes` of the budget. If they run out, the block ends silently."""
        held_back = max(self.nodes_left - nodes, 0)
        self._control["limit"] -= held_back
        try:
            with contextlib.suppress(OutOfBudget):
                yield
        finally:
            self._control["limit"] += held_back

    def bounds(self, board: Board) -> tuple[int, int]:
        """The least and the most that the margin can be, from fillings and the table."""
        self._run(BOUND, board)
        spare = int(self._root["spare"])
        return int(self._root["low"]) + spare, int(self._root["high"]) + spare

    def open_regions(self, board: Board) -> list[Board]:
        """The regions not known to be worth a whole number of moves, smallest first."""
        self._run(BOUND, board)
        empty, mine, theirs = (
            int.from_bytes(self._board[start : start + _WIDTH], "little")
            for start in range(0, 3 * _WIDTH, _WIDTH)
        )
        return sorted(_regions((empty, mine, theirs)), key=lambda region: region[0].bit_count())

    def fill_rooms(self, board: Board) -> None:
        """Retry the rooms with growing effort, until all are proven or half the budget is gone.

        An early mistake can doom a long search, so several short ones do better.
        """
        control, effort, reserve = self._control, _MIN_EFFORT, self.nodes_left // 2
        try:
            while True:
                control["effort"], control["unsettled"] = effort, 0
                self._run(BOUND, board)
                effort += effort // 4
                if not control["unsettled"] or effort > min(self.nodes_left - reserve, _MAX_EFFORT):
                    return
        finally:
            control["effort"] = _DEFAULT_EFFORT

    def solve_regions(self, board: Board) -> None:
        """Solve each region alone, for either side to start. That bounds their sum tightly."""
        regions = self.open_regions(board)
        for region in regions if len(regions) > 1 else ():
            self._require_nodes()
            self.margin(region)
            self.margin(swap_sides(region))

    def wins(self, board: Board, spare: int = 0) -> bool:
        """Whether the mover wins with `spare` more moves than the opponent elsewhere."""
        verdict = self._run(SEARCH, board, spare)
        while verdict == PAUSED:
            verdict = run(*self._space, RESUME, 0)
        if verdict == UNKNOWN:
            raise OutOfBudget
        return verdict == WON

    def margin(self, board: Board) -> int:
        low, high = self.bounds(board)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.wins(board, 1 - middle) else (low, middle - 1)
        return low

    def suggestions(self, board: Board) -> list[int]:
        """The moves that give the lower bound, as far as the table still holds them."""
        listed = self._space.moves[: self._run(SUGGEST, board)].tolist()
        return [move for move in dict.fromkeys(listed) if move != NO_MOVE]

    def moves(self, board: Board) -> list[int]:
        """Every move, the most promising first."""
        rated = self._space.moves[: self._run(LIST, board)].tolist()
        return [move % RATING for move in sorted(rated, reverse=True)]

    def ranked(self, board: Board, margin: int) -> Iterator[tuple[int, int]]:
        """The moves with their margins, best first, given the board's margin."""
        given = set()
        for move in self.suggestions(board):
            if self._keeps(after(board, move), margin, search=False):
                given.add(move)
                yield move, margin
        self._require_nodes()
        left = [move for move in self.moves(board) if move not in given]
        while left:
            # A wrong move can be far harder to refute than a right one is to confirm.
            for search in (False, True):
                for move in left.copy():
                    if self._keeps(after(board, move), margin, search):
                        left.remove(move)
                        yield move, margin
            margin -= 1

    def _require_nodes(self) -> None:
        if self.nodes_left <= 0:
            raise OutOfBudget

    def _keeps(self, child: Board, margin: int, search: bool) -> bool:
        self._require_nodes()
        if search:
            return not self.wins(child, margin - 1)
        return self._run(CHECK, child, margin - 1) == LOST

    def _run(self, job: int, board: Board, spare: int = 0) -> int:
        empty, mine, theirs = board
        self._board[:] = (empty | mine << BITS | theirs << 2 * BITS).to_bytes(3 * _WIDTH, "little")
        return run(*self._space, job, spare)
