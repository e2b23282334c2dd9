"""Minimax with alpha-beta (Knuth and Moore, 1975): the slider maximises, the spawner minimises."""

import math

from plyforge.core.arrays import U8, Struct, unsigned
from plyforge.core.jit import inline, routine
from plyforge.tiles.evaluator import Evaluator, value_of
from plyforge.tiles.mechanics import (
    ILLEGAL,
    Mechanics,
    copy_board,
    hash_board,
    slide_all,
    with_tile,
)
from plyforge.tiles.policies import Stateless
from plyforge.tiles.search.workspace import (
    DELAY,
    MAX_DEPTH,
    Workspace,
    above_floor,
    list_empty_cells,
    must_stop,
)

ANY_TILE = -1

_UNKNOWN = math.nan
# The table holds a board's two bounds under different tags.
_LOWER, _UPPER = 0, MAX_DEPTH + 1


class AlphaBetaSearch(Stateless):
    @inline
    def value(
        self,
        game: Mechanics,
        evaluator: Evaluator,
        space: Workspace,
        after: U8,
        depth: int,
        alpha: float,
    ) -> float:
        """A root afterstate's value. If that is at most `alpha`, some value below `alpha`."""
        value = alpha_beta(game, evaluator, space, after, depth - 1, alpha, ANY_TILE, ANY_TILE)
        return value - 1.0 if value <= alpha else value  # a mere bound must not tie with the best


@routine
def alpha_beta(
    game: Mechanics,
    evaluator: Evaluator,
    space: Workspace,
    after: U8,
    slides: int,
    alpha: float,
    first_tile: int,
    later_tile: int,
) -> float:
    """An afterstate's value against the worst spawns, or NaN if the search had to stop.

    A result of at most `alpha` is only an upper bound. The spawner's first tile and its later
    ones are each a place in the spawn table, or ANY_TILE. `frames[0].killer` is left at its best
    first placement, as cell + 32 * tile.
    """
    state, frames = space.state[0], space.frames
    if slides == 0:
        return above_floor(state, value_of(game, evaluator, after))
    level = 0
    copy_board(after, frames[0].board)
    frames[0].alpha, frames[0].beta = alpha, math.inf
    while True:
        # Enter the afterstate in frames[level], which the table may settle without a search.
        frame = frames[unsigned(level)]
        frame.key = hash_board(frame.board)
        value = _settled_value(space, frame, slides - level) if level else _UNKNOWN
        if math.isnan(value):
            if slides - level > 1 and must_stop(space):
                return _UNKNOWN
            _open(game, frame)
        # Hand finished values up, until a frame has another afterstate to enter.
        while True:
            if not math.isnan(value):
                if level == 0:
                    return value
                level -= 1
                frame = frames[unsigned(level)]
                reward = frame.rewards[frame.order[frame.turn]]
                frame.best = max(frame.best, evaluator.move_value(reward, value))
                frame.turn += 1
            tile = later_tile if level else first_tile
            if _next_slide(game, evaluator, state, frame, slides - level, tile):
                break
            value = frame.value
            if value > frame.alpha:
                space.table.store(frame.key, _LOWER + slides - level, min(value, frame.beta))
            if value < frame.beta:
                space.table.store(frame.key, _UPPER + slides - level, value)
        move = frame.order[frame.turn]
        level += 1
        child = frames[unsigned(level)]
        copy_board(frame.afters[move], child.board)
        child.alpha = evaluator.value_needed(frame.rewards[move], max(frame.alpha, frame.best))
        child.beta = evaluator.value_needed(frame.rewards[move], min(frame.beta, frame.value))


@inline
def _settled_value(space: Workspace, frame: Struct, slides: int) -> float:
    lower = space.table.probe(frame.key, _LOWER + slides)
    if lower >= frame.beta:
        return lower
    upper = space.table.probe(frame.key, _UPPER + slides)
    return upper if upper <= frame.alpha or upper == lower else _UNKNOWN


@inline
def _open(game: Mechanics, frame: Struct) -> None:
    list_empty_cells(game.cells, frame)
    # The killer heuristic: the cell that last hurt most at this level is tried first.
    for place in range(frame.empties):
        if frame.cells[place] == frame.killer & 31:
            frame.cells[place], frame.cells[0] = frame.cells[0], frame.cells[place]
    frame.value, frame.best, frame.spawn, frame.turn = math.inf, math.inf, 0, 4


@inline
def _next_slide(
    game: Mechanics, evaluator: Evaluator, state: Struct, frame: Struct, slides: int, tile: int
) -> bool:
    """Move on to a slide worth searching, after a further spawn if need be; False if none is."""
    tiles = len(game.spawn_ranks) if tile == ANY_TILE else 1
    while True:
        ceiling = min(frame.beta, frame.value)
        # Once one slide reaches the ceiling, the spawner will not choose this spawn.
        if frame.turn < 4 and frame.best < ceiling and frame.guesses[frame.turn] > -math.inf:
            return True
        if frame.best < frame.value:
            frame.value, frame.killer = frame.best, frame.placement
        if frame.value <= frame.alpha or frame.spawn == frame.empties * tiles:
            return False
        place, choice = divmod(unsigned(frame.spawn), unsigned(tiles))
        if tile != ANY_TILE:
            choice = unsigned(tile)
        frame.placement = frame.cells[place] + unsigned(32) * choice
        with_tile(frame.board, frame.cells[place], game.spawn_ranks[choice], state.scratch)
        slide_all(game, state.scratch, frame.afters, frame.rewards)
        frame.spawn, frame.best = frame.spawn + 1, state.floor - DELAY * slides
        _order_slides(game, evaluator, state, frame, slides == 1, min(frame.beta, frame.value))


@inline
def _order_slides(
    game: Mechanics, evaluator: Evaluator, state: Struct, frame: Struct, last: bool, ceiling: float
) -> None:
    """Sort the slides by their values one slide deep. At the last level, those are final."""
    frame.turn = 4 if last else 0
    for move in range(4):
        guess = -math.inf
        if frame.rewards[move] != ILLEGAL:
            value = evaluator.value(game, frame.afters[move])
            guess = evaluator.move_value(frame.rewards[move], above_floor(state, value))
        if last:
            frame.best = max(frame.best, guess)
            if frame.best >= ceiling:
                return
            continue
        place = move
        while place > 0 and frame.guesses[place - 1] < guess:
            frame.guesses[place], frame.order[place] = (
                frame.guesses[place - 1],
                frame.order[place - 1],
            )
            place -= 1
        frame.guesses[place], frame.order[place] = guess, move
