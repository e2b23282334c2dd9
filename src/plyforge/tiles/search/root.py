"""The top of a search: the depth, the clock and tile downgrading."""

import math
from typing import NamedTuple

from plyforge.core.arrays import U8, Struct, signed
from plyforge.core.clock import now
from plyforge.core.jit import inline, kernel, routine
from plyforge.tiles.evaluator import Evaluator, value_of
from plyforge.tiles.mechanics import ILLEGAL, RANKS, Mechanics, copy_board, slide_all, top_rank
from plyforge.tiles.policies import Policy
from plyforge.tiles.search.expectimax import ADAPTIVE, ExpectimaxSearch
from plyforge.tiles.search.minimax import AlphaBetaSearch
from plyforge.tiles.search.selective import DEEPEST, SHALLOWEST_ADVICE, narrow, note_doubt
from plyforge.tiles.search.workspace import Workspace

_SMALL_RANKS = 3  # how far above the spawned tiles downgrading must stay


class SearchParams(NamedTuple):
    algorithm: ExpectimaxSearch | AlphaBetaSearch
    depth: int  # slides; with a clock, the most
    seconds: float = 0.0  # for each move; 0 for none
    downgrade_rank: int = RANKS  # tiles are downgraded once this one is on the board
    least_doubt: float = 0.0  # above 0 for a selective search
    value_all: bool = False  # every move gets its exact value, even a forced or a hopeless one


class _Search(NamedTuple):
    evaluator: Evaluator
    params: SearchParams
    space: Workspace


class Searcher(Policy, _Search):
    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        return search_moves(game, self, episode.board)


@kernel
def search_moves(game: Mechanics, searcher: Searcher, board: U8) -> int:
    """The best move, or ILLEGAL. The workspace's state gets the moves' `values` and the `depth`."""
    params, state = searcher.params, searcher.space.state[0]
    state.deadline = now() + params.seconds if params.seconds else math.inf
    searcher.evaluator.forget()
    copy_board(board, state.root)
    _slide_root(game, state)
    for move in range(4):
        state.true_rewards[move] = state.rewards[move]
    if top_rank(board) >= params.downgrade_rank and _downgrade(game, state.root):
        _slide_root(game, state)
    choices, state.depth = _value_one_deep(game, searcher.evaluator, state), 1
    last, state.doubt, state.is_settled = params.depth, 0.0, False
    if last == ADAPTIVE:
        last = DEEPEST if params.least_doubt else _adaptive_depth(game, board)
    if choices > 1 or (choices == 1 and params.value_all):
        for depth in range(2 if params.seconds or params.least_doubt else max(last, 2), last + 1):
            if not _value_deeper(game, searcher, depth):
                break
            if params.least_doubt:
                state.is_settled = narrow(state, params.least_doubt, params.value_all)
                if state.is_settled and (depth >= SHALLOWEST_ADVICE or not params.value_all):
                    break
    return _best_move(state) if choices else ILLEGAL


@routine
def _slide_root(game: Mechanics, state: Struct) -> None:
    slide_all(game, state.root, state.afters, state.rewards)


@inline
def _value_one_deep(game: Mechanics, evaluator: Evaluator, state: Struct) -> int:
    """Value the moves with no search, set the floor, and return how many moves there are."""
    choices, lowest, highest = 0, math.inf, -math.inf
    for move in range(4):
        state.values[move] = -math.inf
        if state.rewards[move] != ILLEGAL:
            value = value_of(game, evaluator, state.afters[move])
            state.values[move] = evaluator.move_value(state.true_rewards[move], value)
            choices, lowest, highest = choices + 1, min(lowest, value), max(highest, value)
    state.floor = evaluator.death_value(game, state.root, lowest, highest)
    return choices


@inline
def _value_deeper(game: Mechanics, searcher: Searcher, depth: int) -> bool:
    """Search every move to one depth. False if it had to stop, which leaves the values alone."""
    evaluator, params, space = searcher
    state = space.state[0]
    space.table.clear()
    first, best = _best_move(state), -math.inf
    for turn in range(4):
        move = (first + turn) & 3
        reward, value = state.true_rewards[move], -math.inf
        is_dropped = params.least_doubt and state.values[move] == -math.inf
        if reward != ILLEGAL and not is_dropped:
            alpha = -math.inf if params.value_all else evaluator.value_needed(reward, best)
            value = params.algorithm.value(game, evaluator, space, state.afters[move], depth, alpha)
            if math.isnan(value):
                return False
            value = evaluator.move_value(reward, value)
        state.trial[move], best = value, max(best, value)
    if params.least_doubt:
        note_doubt(state)
    for move in range(4):
        state.values[move] = state.trial[move]
    state.depth = depth
    return True


@inline
def _best_move(state: Struct) -> int:
    best = ILLEGAL
    for move in range(4):
        if state.rewards[move] != ILLEGAL and (
            best == ILLEGAL or state.values[move] > state.values[best]
        ):
            best = move
    return best


@inline
def _adaptive_depth(game: Mechanics, board: U8) -> int:
    """A crowded board is both more dangerous and cheaper to search."""
    empties = 0
    for cell in range(game.cells):
        empties += board[cell] == 0
    return 5 if empties <= 2 else 4 if empties <= 5 else 3


@routine
def _downgrade(game: Mechanics, board: U8) -> bool:
    """Tile downgrading (Guei et al., 2022): close the highest gap in the board's ranks.

    A network has seen the smaller tiles far more often. A gap stays open if closing it would
    change which tiles merge, as it can in 2584.
    """
    top, present = top_rank(board), 0
    for cell in range(game.cells):
        present |= 1 << signed(board[cell])
    for gap in range(top - 1, signed(game.spawn_ranks[-1]) + _SMALL_RANKS, -1):
        usable = not present >> gap & 1
        for front in range(1, top + 1 if usable else 0):
            for back in range(1, top + 1):
                if present >> front & present >> back & 1:
                    lowered = game.merges[front - (front > gap), back - (back > gap)]
                    usable &= (lowered != 0) == (game.merges[front, back] != 0)
        if usable:
            for cell in range(game.cells):
                board[cell] -= board[cell] > gap
            return True
    return False
