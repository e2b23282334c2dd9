"""Expectimax (Michie, 1966): the best slide, averaged over the spawns, and so on down."""

import math

from plyforge.core.arrays import U8, Struct, unsigned
from plyforge.core.jit import inline, routine
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, copy_board, slide_all, with_tile
from plyforge.tiles.search.leaves import one_value, sum_of_best_slides
from plyforge.tiles.search.state import (
    DELAY,
    Evaluator,
    Workspace,
    above_floor,
    hash_board,
    list_empty_cells,
    must_stop,
    recall,
    remember,
)

_UNKNOWN = math.nan


@routine
def expectimax(
    game: Mechanics,
    evaluator: Evaluator,
    space: Workspace,
    after: U8,
    slides: int,
    probability: float,
) -> float:
    """An afterstate's expected value with `slides` more to search, or NaN if it had to stop."""
    own, frames = space.own[0], space.frames
    level = 0
    copy_board(after, frames[0].board)
    frames[0].probability = probability
    while True:
        # Enter the afterstate in frames[level], whose value may be known without a search.
        frame = frames[unsigned(level)]
        value = _direct_value(game, evaluator, space, frame, slides - level)
        if math.isnan(value):
            if must_stop(space):
                return _UNKNOWN
            frame.value, frame.spawn, frame.turn, frame.odds, frame.best = 0.0, 0, 4, 0.0, 0.0
        # Hand finished values up, until a frame has another afterstate to enter.
        while True:
            if not math.isnan(value):
                if level == 0:
                    return value
                level -= 1
                frame = frames[unsigned(level)]
                frame.best = max(frame.best, frame.rewards[unsigned(frame.turn)] + value)
                frame.turn += 1
            if _next_slide(game, own, frame, own.floor - DELAY * (slides - level)):
                break
            value = frame.value
            remember(space, frame.key, slides - level, value)
        level += 1
        copy_board(frame.afters[unsigned(frame.turn)], frames[unsigned(level)].board)
        frames[unsigned(level)].probability = frame.probability * frame.odds


@inline
def _direct_value(
    game: Mechanics, evaluator: Evaluator, space: Workspace, frame: Struct, slides: int
) -> float:
    """The value of a leaf, of a board met before, or of one a slide above the leaves; else NaN."""
    own = space.own[0]
    if slides == 0 or frame.probability < own.cutoff:
        return above_floor(own, one_value(game, evaluator, own, frame.board))
    frame.key = hash_board(frame.board)
    value = recall(space, frame.key, slides)
    if math.isnan(value):
        list_empty_cells(game.cells, frame)
        if slides == 1:
            value = _last_spawn(game, evaluator, own, frame)
            remember(space, frame.key, slides, value)
    return value


@inline
def _next_slide(game: Mechanics, own: Struct, frame: Struct, dead: float) -> bool:
    """Move on to a legal slide, after a further spawn if need be. False when none is left."""
    tiles = len(game.spawn_ranks)
    while True:
        while frame.turn < 4 and frame.rewards[unsigned(frame.turn)] == ILLEGAL:
            frame.turn += 1
        if frame.turn < 4:
            return True
        frame.value += frame.odds * frame.best
        if frame.spawn == frame.empties * tiles:
            return False
        tile, place = divmod(unsigned(frame.spawn), unsigned(frame.empties))
        with_tile(frame.board, frame.cells[place], game.spawn_ranks[tile], own.scratch)
        slide_all(game, own.scratch, frame.afters, frame.rewards)
        frame.odds = game.spawn_odds[tile] / frame.empties
        frame.spawn, frame.turn, frame.best = frame.spawn + 1, 0, dead


@inline
def _last_spawn(game: Mechanics, evaluator: Evaluator, own: Struct, frame: Struct) -> float:
    """The same sum for the last level, with the leaves under each kind of tile in one batch."""
    value = 0.0
    for tile in range(len(game.spawn_ranks)):
        for place in range(frame.empties):
            with_tile(frame.board, frame.cells[place], game.spawn_ranks[tile], own.scratch)
            slide_all(game, own.scratch, own.leaves[place], own.leaf_rewards[place])
        total = sum_of_best_slides(game, evaluator, own, frame.empties, own.floor - DELAY)
        value += game.spawn_odds[tile] * total / frame.empties
    return value
