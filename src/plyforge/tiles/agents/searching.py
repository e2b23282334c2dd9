"""The agents that look ahead: expectimax and minimax."""

import functools
import math
import threading
import time as clock

from plyforge.core.checks import real_number, whole_number
from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.pickling import Picklable
from plyforge.core.threads import CHUNK_SECONDS, run_together
from plyforge.core.units import parse_duration
from plyforge.tiles.agents.simple import Analysis, BuiltInAgent
from plyforge.tiles.board import Board, from_bytes, to_bytes
from plyforge.tiles.mechanics import ILLEGAL, RANKS
from plyforge.tiles.models import ModelLike, search_model
from plyforge.tiles.rules import Game, GameLike, Move, as_game, require_same_board
from plyforge.tiles.search.parallel import SharedSearch
from plyforge.tiles.search.root import search_moves
from plyforge.tiles.search.sides import evaluator_for, plain_search
from plyforge.tiles.search.state import (
    ADAPTIVE,
    EXPECTIMAX,
    MAX_DEPTH,
    MINIMAX,
    Evaluator,
    Search,
    Side,
    new_workspace,
)
from plyforge.tiles.tables import mechanics

_MINIMAX_DEPTH = 5
_QUICK_LEAVES = 2e7  # a search with fewer, even on an empty board, needs no interrupting
_SLOW_DEPTH = {EXPECTIMAX: 8, MINIMAX: 13}  # on 4x4; a quarter less on larger boards
_SHARED_FROM_DEPTH, _SHARED_FROM_SECONDS = 5, 0.03  # below these, more threads cost more than gain


class _SearchAgent(BuiltInAgent, Picklable):
    def __init__(self, game: Game, model: ModelLike, search: Search, table: bool) -> None:
        self._game, self._search = game, search
        self._model = search_model(game, model, search.algorithm)
        self._table_bits = _table_bits(search) if table else 0
        slow_depth = _SLOW_DEPTH[search.algorithm] * (0.75 if game.cells > 16 else 1)
        if not search.seconds and search.depth >= slow_depth:
            notify(
                f"Depth {search.depth} can take hours for one move; Ctrl-C stops it. "
                "A clock, such as time=1s, searches as deep as it can."
            )
        # Both compile or load their kernels here, off any clock.
        self._run(Board(game), search)
        Board(game).afterstates()

    @functools.cached_property
    def _evaluator(self) -> Evaluator:
        return evaluator_for(self._model, self._game, resident=False)

    @functools.cached_property
    def _threads_own(self) -> threading.local:
        return threading.local()

    def choose(self, board: Board) -> Move:
        move = self._run(board, self._search)
        return super().choose(board) if move == ILLEGAL else Move(move)

    def move_values(self, board: Board) -> dict[Move, float]:
        return self._analyse(board, threads=1).values

    def _analyse(self, board: Board, threads: int) -> Analysis:
        search, began = self._search, clock.perf_counter()
        shared = (
            threads > 1
            and search.algorithm == EXPECTIMAX
            and search.depth >= _SHARED_FROM_DEPTH
            and (search.seconds == 0 or search.seconds >= _SHARED_FROM_SECONDS)
        )
        self._run(board, search._replace(depth=3 if shared else search.depth, value_all=True))
        side = self._own_side()
        own = side.space.own[0]
        values = {move: float(own["values"][move]) for move in Move if own["rewards"][move] >= 0}
        analysis = Analysis(values, int(own["depth"]))
        if shared and values:
            root = from_bytes(self._game, own["root"])
            deeper = SharedSearch(mechanics(self._game), side, root, threads)
            deadline = began + (search.seconds or math.inf)
            for depth in range(4 if search.seconds else search.depth, search.depth + 1):
                if (found := deeper.values(depth, deadline)) is None:
                    break
                analysis = Analysis(found, depth)
        return analysis

    def _side(self, game: Game) -> Side:
        require_same_board("This agent", self._game, game)
        evaluator = self._evaluator
        if len(evaluator.terms.weights) == 0:  # a heuristic's table of lines is kept, and shared
            self._evaluator = evaluator = evaluator_for(self._model, game, resident=True)
        return Side(evaluator, self._search, new_workspace(self._table_bits))

    def _own_side(self) -> Side:
        if not hasattr(self._threads_own, "space"):
            self._threads_own.space = new_workspace(self._table_bits)
        return Side(self._evaluator, self._search, self._threads_own.space)

    def _run(self, board: Board, search: Search) -> int:
        require_same_board("This agent", self._game, board.game)
        evaluator, _, space = self._own_side()
        space.stop.fill(0)
        job = functools.partial(
            search_moves,
            mechanics(board.game),
            evaluator,
            search,
            space,
            to_bytes(board),
        )
        branches = 4.0 * board.game.cells * len(board.game.spawn)
        leaves = 4 * branches ** ((4 if search.depth == ADAPTIVE else search.depth) - 1)
        if leaves <= _QUICK_LEAVES or 0 < search.seconds <= CHUNK_SECONDS:
            return job()
        return run_together([job], cancel=lambda: space.stop.fill(1))[0]


class Expectimax(_SearchAgent):
    """Searches for the best expected value, against random spawns.

    `depth` counts slides; "auto", the default, adapts it to the board. With `time`, the search
    deepens until the clock runs out. `model` values the leaves: a network or a heuristic, its
    path, "best", or a function that Numba can compile; by default, the bundled heuristic.
    Positions less likely than `cutoff` are not searched; only a fixed depth has none by default.
    `downgrade` is the tile from which on tiles are downgraded. `table` is the transposition table.
    """

    def __init__(
        self,
        game: GameLike,
        *,
        depth: int | str | None = None,
        time: float | str | None = None,
        model: ModelLike = None,
        cutoff: float | None = None,
        downgrade: int | None = None,
        table: bool = True,
    ) -> None:
        game = as_game(game)
        search = _limits(EXPECTIMAX, None if depth == "auto" else depth, time, ADAPTIVE)
        if cutoff is not None:
            search = search._replace(cutoff=real_number("cutoff", cutoff, 0, 1))
        elif search.seconds or search.depth == ADAPTIVE:
            search = search._replace(cutoff=float(ADAPTIVE))
        if downgrade is not None:
            rank = game.rules.rank(whole_number("downgrade", downgrade, 0))
            search = search._replace(downgrade_rank=rank or RANKS)
        super().__init__(game, model, search, table)


class Minimax(_SearchAgent):
    """Searches by alpha-beta for the best value against the worst spawns.

    The arguments are those of `Expectimax`. With neither `depth` nor `time`, the depth is 5.
    """

    def __init__(
        self,
        game: GameLike,
        *,
        depth: int | str | None = None,
        time: float | str | None = None,
        model: ModelLike = None,
        table: bool = True,
    ) -> None:
        super().__init__(as_game(game), model, _limits(MINIMAX, depth, time, _MINIMAX_DEPTH), table)


def _limits(
    algorithm: int, depth: int | str | None, time: float | str | None, usual: int
) -> Search:
    seconds = 0.0 if time is None else parse_duration(time)
    if depth is None:
        depth = MAX_DEPTH if seconds else usual
    else:
        try:
            depth = whole_number("depth", depth, 1, MAX_DEPTH)
        except InputError as error:
            raise InputError(
                f"{error} Depth 3 is quick, and time=1s goes as deep as it can."
            ) from None
    return plain_search(algorithm, depth)._replace(seconds=seconds)


def _table_bits(search: Search) -> int:
    """Room for about as many positions as a search meets; a larger table only misses the cache."""
    if search.seconds:
        return min(max(round(math.log2(search.seconds * 4e6)), 12), 23)
    depth = 5 if search.depth == ADAPTIVE else search.depth
    return 0 if depth <= 2 else min(3 * depth + 2, 23)
