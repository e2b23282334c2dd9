"""The top of a search: the depth, the clock and tile downgrading; and the adversary's choice."""

import math

import numpy as np

from plyforge.core.arrays import F64, I64, U8, Struct, signed
from plyforge.core.clock import now
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import inline, kernel, routine
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, copy_board, draw_tile, slide_all, top_rank
from plyforge.tiles.search.expectimax import expectimax
from plyforge.tiles.search.leaves import one_value
from plyforge.tiles.search.minimax import ANY_TILE, alpha_beta
from plyforge.tiles.search.state import (
    ADAPTIVE,
    EXPECTIMAX,
    FUNCTION,
    HEURISTIC,
    Evaluator,
    Search,
    Workspace,
    forget,
)

_SMALL_RANKS = 3  # how far above the spawned tiles downgrading must stay


@kernel
def search_moves(
    game: Mechanics,
    evaluator: Evaluator,
    search: Search,
    space: Workspace,
    board: U8,
) -> int:
    """The best move, or ILLEGAL. `own.values` gets the moves' values, and `own.depth` the depth."""
    own = space.own[0]
    own.deadline = now() + search.seconds if search.seconds else math.inf
    copy_board(board, own.root)
    slide_all(game, board, own.afters, own.rewards)
    for move in range(4):
        own.true_rewards[move] = own.rewards[move]
    if top_rank(board) >= search.downgrade_rank and _downgrade(game, own.root):
        slide_all(game, own.root, own.afters, own.rewards)
    choices, own.depth = _value_one_deep(game, evaluator, own), 1
    last = _adaptive_depth(game, board) if search.depth == ADAPTIVE else search.depth
    if choices > 1 or (choices == 1 and search.value_all):
        for depth in range(2 if search.seconds else max(last, 2), last + 1):
            if not _value_deeper(game, evaluator, search, space, depth):
                break
    return _best_move(own) if choices else ILLEGAL


@inline
def _value_one_deep(game: Mechanics, evaluator: Evaluator, own: Struct) -> int:
    """Value the moves with no search, set the floor, and return how many moves there are."""
    choices, lowest, highest = 0, math.inf, -math.inf
    for move in range(4):
        own.values[move] = -math.inf
        if own.rewards[move] != ILLEGAL:
            value = one_value(game, evaluator, own, own.afters[move])
            own.values[move] = own.true_rewards[move] + value
            choices, lowest, highest = choices + 1, min(lowest, value), max(highest, value)
    own.floor = _floor(game, evaluator, own.root, lowest, highest)
    return choices


@inline
def _floor(
    game: Mechanics, evaluator: Evaluator, board: U8, lowest: float, highest: float
) -> float:
    """The value of a lost game, given the range of the present afterstates' values."""
    if evaluator.kind == HEURISTIC:
        return lowest - evaluator.loss
    if evaluator.kind == FUNCTION:  # its scale is unknown, so survival comes first
        return lowest - (1e9 + 1e3 * abs(lowest))
    if highest >= 0:  # a network's values are scores to come
        return 0.0
    # Here they are not, so go below them by more than any one slide's reward.
    for cell in range(game.cells):
        lowest -= game.faces[board[cell]] / 2
    return 2 * lowest


@inline
def _value_deeper(
    game: Mechanics,
    evaluator: Evaluator,
    search: Search,
    space: Workspace,
    depth: int,
) -> bool:
    """Search every move to one depth. False if it had to stop, which leaves the values alone."""
    own = space.own[0]
    forget(space)
    own.cutoff = cutoff_at(search.cutoff, depth)
    first, best = _best_move(own), -math.inf
    for turn in range(4):
        move = (first + turn) & 3
        reward, after = own.true_rewards[move], own.afters[move]
        if reward == ILLEGAL:
            value = -math.inf
        elif search.algorithm == EXPECTIMAX:
            value = reward + expectimax(game, evaluator, space, after, depth - 1, 1.0)
        else:
            alpha = -math.inf if search.value_all else best - reward
            value = alpha_beta(game, evaluator, space, after, depth - 1, alpha, ANY_TILE, ANY_TILE)
            value = reward + value - (1.0 if value <= alpha else 0.0)  # a bound must not tie
        if math.isnan(value):
            return False
        own.trial[move], best = value, max(best, value)
    for move in range(4):
        own.values[move] = own.trial[move]
    own.depth = depth
    return True


@inline
def _best_move(own: Struct) -> int:
    best = ILLEGAL
    for move in range(4):
        if own.rewards[move] != ILLEGAL and (
            best == ILLEGAL or own.values[move] > own.values[best]
        ):
            best = move
    return best


@inline
def cutoff_at(cutoff: float, depth: int) -> float:
    """An adaptive cut-off falls with the depth, or searching deeper would soon add nothing."""
    return 0.1 * 0.3**depth if cutoff == ADAPTIVE else cutoff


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


@kernel
def share_expectimax(
    game: Mechanics,
    evaluator: Evaluator,
    space: Workspace,
    afters: U8,
    probabilities: F64,
    slides: int,
    taken: I64,
    values: F64,
) -> None:
    """One thread's part in valuing many afterstates: it takes the next until none is left."""
    number = fetch_add(taken, 0, 1)
    while number < len(afters):
        after, probability = afters[number], probabilities[number]
        values[number] = expectimax(game, evaluator, space, after, slides, probability)
        number = fetch_add(taken, 0, 1)


@kernel
def evil_spawn(
    game: Mechanics,
    evaluator: Evaluator,
    search: Search,
    space: Workspace,
    board: U8,
    bits: np.uint64,
) -> None:
    """Put a tile where it hurts the slider most."""
    own = space.own[0]
    own.deadline = math.inf
    present = one_value(game, evaluator, own, board)
    own.floor = _floor(game, evaluator, board, present, present)
    forget(space)
    first = later = ANY_TILE
    if not search.any_tile:
        first, later = draw_tile(game, bits), int(np.argmax(game.spawn_odds))
    for level in range(search.depth):
        space.frames[level].killer = 0  # equal placements must not be told apart by the past
    if math.isnan(alpha_beta(game, evaluator, space, board, search.depth, -math.inf, first, later)):
        space.frames[0].killer = np.argmin(board[: game.cells])  # stopped: any empty cell will do
    tile, cell = divmod(space.frames[0].killer, 32)
    board[cell] = game.spawn_ranks[tile]
