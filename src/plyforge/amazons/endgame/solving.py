"""Solve an ending: by how many moves it is won, and how.

The margin is the fewest spare moves that would make the opponent the winner; below 0, they go to
the mover. Unlike a count of the moves played, it adds up over regions that are worth whole numbers.
"""

import contextlib
import itertools
import math
import time
from dataclasses import dataclass

from plyforge.amazons.endgame.bitboards import Board, bitboard_of, flood
from plyforge.amazons.endgame.movegen import decoded
from plyforge.amazons.endgame.prover import OutOfBudget, Prover, after
from plyforge.amazons.moves import Move, Side
from plyforge.amazons.position import Position
from plyforge.core.checks import whole_number

_LINE_MOVES = 8
_LINE_NODES = 500
# The minimum budget, which is enough to fill the rooms of an ending once.
_MIN_NODES = 400
_MIN_SECONDS = 0.0001


@dataclass(frozen=True)
class Ending:
    """The mover wins if, and only if, a proven margin is above 0."""

    margin: int  # the mover's moves to come, less the opponent's
    proven: bool  # otherwise the margin is that of the best fillings found
    move: Move | None  # None if the game is over
    line: tuple[Move, ...]  # `move`, and the next few of both sides


class EndgameSolver:
    """A solver that keeps what it has proven. It serves one thread at a time."""

    def __init__(self) -> None:
        self._prover = Prover()

    def warm_up(self) -> None:
        """Compile or load the kernel and page the table in, before any time limit starts."""
        self.solve(Position.start(4), nodes=1)
        self.winner(Position(4, ["a1"], []), nodes=1)
        self._prover.touch_memory()
        self.clear()

    def clear(self) -> None:
        """Clear the transposition table, so that results under a node budget repeat."""
        self._prover.clear()

    def solve(
        self, position: Position, *, nodes: int, deadline: float | None = None
    ) -> Ending | None:
        """The proven ending; or else the best filling found, if filling is all that is left."""
        board = _board_of(position)
        if not self._begin(board, nodes, deadline):
            return None
        try:
            margin = self._margin(board)
            move, kept = next(self._prover.ranked(board, margin), (None, margin))
        except OutOfBudget:
            return self._unproven(board)
        if move is None:
            return Ending(margin, True, None, ())
        line = self._line(board, move, kept)
        return Ending(margin, True, line[0], line)

    def margin(self, position: Position, *, nodes: int) -> int | None:
        """The margin of `solve` alone, which is quicker than finding the moves too."""
        board = _board_of(position)
        if not self._begin(board, nodes, None):
            return None
        try:
            return self._margin(board)
        except OutOfBudget:
            ending = self._unproven(board)
            return ending.margin if ending else None

    def rank(
        self, position: Position, count: int, *, nodes: int, deadline: float | None = None
    ) -> list[Ending]:
        """The best `count` moves, each as a proven ending, or as many as the budget allows."""
        board, found = _board_of(position), []
        if self._begin(board, nodes, deadline):
            with contextlib.suppress(OutOfBudget):
                ranked = self._prover.ranked(board, self._margin(board))
                for pair in itertools.islice(ranked, count):
                    found.append(pair)
        lines = [(margin, self._line(board, move, margin)) for move, margin in found]
        return [Ending(margin, True, line[0], line) for margin, line in lines]

    def winner(self, position: Position, *, nodes: int) -> Side | None:
        """Who wins with best play, which is often known long before the margin is."""
        board, prover = _board_of(position), self._prover
        if not self._begin(board, nodes, None):
            return None
        with prover.sub_budget(prover.nodes_left // 2):
            return position.turn if prover.wins(board) else position.turn.other
        with prover.sub_budget(prover.nodes_left // 2):
            prover.fill_rooms(board)
            prover.solve_regions(board)
        with prover.sub_budget(prover.nodes_left):
            return position.turn if prover.wins(board) else position.turn.other
        return None

    def _begin(self, board: Board, nodes: int, deadline: float | None) -> bool:
        """Set the budget, unless it plainly cannot be enough."""
        nodes = max(nodes, _MIN_NODES)
        if _shared_squares(board) > _max_shared(nodes):
            return False
        soonest = time.perf_counter() + _MIN_SECONDS
        self._prover.set_budget(nodes, math.inf if deadline is None else max(deadline, soonest))
        return True

    def _margin(self, board: Board) -> int:
        self._prover.fill_rooms(board)
        self._prover.solve_regions(board)
        return self._prover.margin(board)

    def _line(self, board: Board, move: int, margin: int) -> tuple[Move, ...]:
        """A move that keeps `margin`, and the best moves after it that a small budget finds."""
        line = [move]
        with self._prover.sub_budget(_LINE_NODES):
            while len(line) < _LINE_MOVES:
                board = after(board, line[-1])
                best = next(self._prover.ranked(board, 1 - margin), None)
                if best is None:
                    break
                move, margin = best
                line.append(move)
        return tuple(map(decoded, line))

    def _unproven(self, board: Board) -> Ending | None:
        """The best filling found, unless play around the blockers could change the winner."""
        prover = self._prover
        if _shared_squares(board):
            return None
        margin, _ = prover.bounds(board)
        regions = prover.open_regions(board)
        if margin <= 0 and any(mine and theirs for _, mine, theirs in regions):
            return None
        for region in regions:
            if not region[1]:  # count the opponent's rooms too by the fillings found
                low, high = prover.bounds(region)
                margin += high - low
        line = tuple(map(decoded, (prover.suggestions(board) or prover.moves(board))[:1]))
        return Ending(margin, False, line[0] if line else None, line)


def solve(position: Position | str, *, nodes: int = 1_000_000) -> Ending | None:
    """Solve a position, or a FEN, within a budget of nodes.

    If that is too little, a sealed position gets an ending that is not proven, and any other None.
    """
    position = Position.parse(position)
    return EndgameSolver().solve(position, nodes=whole_number("nodes", nodes, 1))


def contested_squares(position: Position) -> int:
    """How many empty squares both sides can reach."""
    return _shared_squares(_board_of(position))


def _board_of(position: Position) -> Board:
    mine, theirs = position.white, position.black
    if position.turn is Side.BLACK:
        mine, theirs = theirs, mine
    return bitboard_of(position.empty), bitboard_of(mine), bitboard_of(theirs)


def _shared_squares(board: Board) -> int:
    empty, mine, theirs = board
    return flood(theirs, flood(mine, empty)).bit_count()


def _max_shared(nodes: int) -> int:
    """With more shared squares, endings of real games are seldom proven within this many nodes."""
    return 2 * nodes.bit_length()
