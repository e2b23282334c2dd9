"""The agents that look ahead: expectimax and minimax."""

import functools
import math
import threading
import time as clock
from collections.abc import Mapping

from plyforge.core.arrays import I64, U8
from plyforge.core.checks import real_number, whole_number
from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.pickling import Picklable
from plyforge.core.threads import CHUNK_SECONDS, run_together
from plyforge.core.units import parse_duration
from plyforge.tiles.agent import Analysis, BuiltInAgent, CompiledAgent
from plyforge.tiles.agents.leaves import ModelLike, leaf_model
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.evaluator import LeafModel
from plyforge.tiles.mechanics import ILLEGAL, RANKS
from plyforge.tiles.rules import Game, GameLike, Move, as_game, require_same_board
from plyforge.tiles.search.expectimax import ADAPTIVE, ExpectimaxSearch
from plyforge.tiles.search.minimax import AlphaBetaSearch
from plyforge.tiles.search.parallel import SharedSearch
from plyforge.tiles.search.root import Searcher, SearchParams, search_moves
from plyforge.tiles.search.selective import least_doubt
from plyforge.tiles.search.workspace import MAX_DEPTH, new_workspace
from plyforge.tiles.tables import mechanics

_MINIMAX_DEPTH = 5
_QUICK_LEAVES = 2e7  # a search with fewer, even on an empty board, needs no interrupting
_SLOW_DEPTH = {"expectimax": 8, "minimax": 13}  # on 4x4; a quarter less on larger boards
_SHARED_FROM_DEPTH, _SHARED_FROM_SECONDS = 5, 0.03  # below these, more threads cost more than gain


class _SearchAgent(BuiltInAgent, Picklable):
    def __init__(
        self, search: str, game: Game, model: LeafModel, params: SearchParams, table: bool
    ) -> None:
        self._game, self._params, self._model = game, params, model
        self._table_bits = _table_bits(params) if table else 0
        slow_depth = _SLOW_DEPTH[search] * (0.75 if game.cells > 16 else 1)
        if not params.seconds and params.depth >= slow_depth:
            notify(
                f"Depth {params.depth} can take hours for one move; Ctrl-C stops it. "
                "A clock, such as time=1s, searches as deep as it can."
            )
        # Both compile or load their kernels here, off any clock.
        self._run(Board(game), params)
        Board(game).afterstates()

    def choose(self, board: Board) -> Move:
        move = self._run(board, self._params)
        return super().choose(board) if move == ILLEGAL else Move(move)

    def move_values(self, board: Board) -> dict[Move, float]:
        return _SearchAgent.analyse(self, board, threads=1).values  # a subclass may reuse the name

    def analyse(self, board: Board, threads: int) -> Analysis:
        values, depth, *_ = self._search_all(board, threads)
        return Analysis.of(self._searcher().evaluator, board, values, depth)

    def leaf_model(self) -> LeafModel:
        return self._model

    def serves_many_threads(self) -> bool:
        _, depth, seconds, *_ = self._params
        return not seconds and depth < _SHARED_FROM_DEPTH and self._game.cells <= 16

    def limit_time(self, seconds: float) -> None:
        self._params = self._params._replace(seconds=min(self._params.seconds or math.inf, seconds))

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        require_same_board("This agent", self._game, game)
        self._model.preload()
        return CompiledAgent(self._new_searcher(stop), new_episodes())

    def _search_all(self, board: Board, threads: int) -> Analysis:
        """Every move's value, on the evaluator's own scale."""
        return self._search_alone(board, self._params.depth)

    def _search_alone(self, board: Board, depth: int) -> Analysis:
        # A downgraded copy's values would be another board's.
        self._run(board, self._params._replace(depth=depth, downgrade_rank=RANKS, value_all=True))
        state = self._searcher().space.state[0]
        legal = [move for move in Move if state["rewards"][move] != ILLEGAL]
        return Analysis({move: float(state["values"][move]) for move in legal}, int(state["depth"]))

    def _new_searcher(self, stop: I64 | None = None) -> Searcher:
        space = new_workspace(self._table_bits, stop)
        return Searcher(self._model.evaluator(self._game), self._params, space)

    @functools.cached_property
    def _thread_local(self) -> threading.local:
        return threading.local()

    def _searcher(self) -> Searcher:
        """The calling thread's."""
        own = self._thread_local
        if getattr(own, "version", None) != self._model.version:
            own.searcher, own.version = self._new_searcher(), self._model.version
        searcher: Searcher = own.searcher
        return searcher

    def _run(self, board: Board, params: SearchParams) -> int:
        require_same_board("This agent", self._game, board.game)
        searcher = self._searcher()._replace(params=params)
        searcher.space.stop.fill(0)
        job = functools.partial(search_moves, mechanics(board.game), searcher, to_bytes(board))
        branches = 4.0 * board.game.cells * len(board.game.spawn)
        leaves = 4 * branches ** ((4 if params.depth == ADAPTIVE else params.depth) - 1)
        is_quick = leaves <= _QUICK_LEAVES or 0 < params.seconds <= CHUNK_SECONDS
        if is_quick and not self._model.calls_python:
            move = job()
        else:
            (move,) = run_together([job], cancel=lambda: searcher.space.stop.fill(1))
        self._model.check()
        return move


class Expectimax(_SearchAgent):
    """Searches for the best expected value, against random spawns.

    `depth` counts slides; "auto", the default, adapts it to the board. With `time`, the search
    deepens until the clock runs out. `model` values the leaves: a network or a heuristic, its
    path, "best", a function that Numba can compile, or an object with `value_batch`. By default it
    is the bundled heuristic.
    Positions less likely than `cutoff` are not searched; only a fixed depth has none by default.
    `downgrade` is the tile from which it chooses its moves on a downgraded copy of the board.
    A `selective` search goes deep only where the move is in doubt, within `depth` and `time`.
    `table` is the transposition table. `weights` replace some of a heuristic's. Without `rewards`,
    a line of play is worth its leaf's value alone.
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
        selective: bool = False,
        table: bool = True,
        rewards: bool = True,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        game = as_game(game)
        limit, seconds = _limits(None if depth == "auto" else depth, time, ADAPTIVE)
        if cutoff is not None:
            self._algorithm = ExpectimaxSearch(real_number("cutoff", cutoff, 0, 1))
        else:
            self._algorithm = ExpectimaxSearch(
                float(ADAPTIVE if seconds or selective or limit == ADAPTIVE else 0)
            )
        rank = game.rules.rank(whole_number("downgrade", downgrade or 0, 0))
        doubt = least_doubt(seconds) if selective else 0.0
        params = SearchParams(self._algorithm, limit, seconds, rank or RANKS, doubt)
        leaves = leaf_model(game, model, "expectimax", rewards, weights)
        super().__init__("expectimax", game, leaves, params, table)

    def _search_all(self, board: Board, threads: int) -> Analysis:
        _, limit, seconds, *_ = self._params
        if threads == 1 or limit < _SHARED_FROM_DEPTH or 0 < seconds < _SHARED_FROM_SECONDS:
            return self._search_alone(board, limit)
        deadline = clock.perf_counter() + (seconds or math.inf)
        analysis = self._search_alone(board, 3)
        if self._searcher().space.state[0]["is_settled"]:
            return analysis
        evaluators = [self._model.evaluator(self._game) for _ in range(threads)]
        shared = SharedSearch(self._game, evaluators, self._searcher().space)
        for depth in range(4 if seconds else limit, limit + 1):
            if not (found := shared.values(depth, self._algorithm.cutoff_at(depth), deadline)):
                break
            analysis = Analysis(found, depth)
        self._model.check()
        return analysis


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
        rewards: bool = True,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        params = SearchParams(AlphaBetaSearch(), *_limits(depth, time, _MINIMAX_DEPTH))
        leaves = leaf_model(as_game(game), model, "minimax", rewards, weights)
        super().__init__("minimax", as_game(game), leaves, params, table)


def _limits(depth: int | str | None, time: float | str | None, usual: int) -> tuple[int, float]:
    seconds = 0.0 if time is None else parse_duration(time)
    if depth is None:
        return MAX_DEPTH if seconds else usual, seconds
    try:
        return whole_number("depth", depth, 1, MAX_DEPTH), seconds
    except InputError as error:
        advice = "Depth 3 is quick, and time=1s goes as deep as it can."
        raise InputError(error.cause, advice) from None


def _table_bits(params: SearchParams) -> int:
    """Room for about as many positions as a search meets; a larger table only misses the cache."""
    if params.seconds:
        return min(max(round(math.log2(params.seconds * 4e6)), 12), 23)
    depth = 5 if params.depth == ADAPTIVE else params.depth
    return 0 if depth <= 2 else min(3 * depth + 2, 23)
