"""Expectimax (Michie, 1966): the best slide, averaged over the spawns, and so on down."""

import math
from typing import NamedTuple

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
from plyforge.tiles.search.workspace import (
    DELAY,
    Workspace,
    above_floor,
    list_empty_cells,
    must_stop,
)

ADAPTIVE = -1  # as a depth or a cut-off: choose it for the board

_UNKNOWN = math.nan


class ExpectimaxSearch(NamedTuple):
    cutoff: float = 0.0  # a position less likely than this is evaluated, not searched

    @inline
    def cutoff_at(self, depth: int) -> float:
        """An adaptive cut-off falls with the depth, or searching deeper would soon add nothing."""
        return 0.1 * 0.3**depth if self.cutoff == ADAPTIVE else self.cutoff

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
        """The value of one of the root's afterstates. It is exact, whatever `alpha` is."""
        return expectimax(game, evaluator, space, after, depth - 1, 1.0, self.cutoff_at(depth))


@routine
def expectimax(
    game: Mechanics,
    evaluator: Evaluator,
    space: Workspace,
    after: U8,
    slides: int,
    probability: float,
    cutoff: float,
) -> float:
    """An afterstate's expected value with `slides` more to search, or NaN if it had to stop."""
    state, frames = space.state[0], space.frames
    level = 0
    copy_board(after, frames[0].board)
    frames[0].probability = probability
    while True:
        # Enter the afterstate in frames[level], whose value may be known without a search.
        frame = frames[unsigned(level)]
        value = _direct_value(game, evaluator, space, frame, slides - level, cutoff)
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
                reward = frame.rewards[unsigned(frame.turn)]
                frame.best = max(frame.best, evaluator.move_value(reward, value))
                frame.turn += 1
            if _next_slide(game, state, frame, state.floor - DELAY * (slides - level)):
                break
            value = frame.value
            space.table.store(frame.key, slides - level, value)
        level += 1
        copy_board(frame.afters[unsigned(frame.turn)], frames[unsigned(level)].board)
        frames[unsigned(level)].probability = frame.probability * frame.odds


@inline
def _direct_value(
    game: Mechanics,
    evaluator: Evaluator,
    space: Workspace,
    frame: Struct,
    slides: int,
    cutoff: float,
) -> float:
    """The value of a leaf, of a board met before, or of one a slide above the leaves; else NaN."""
    state = space.state[0]
    if slides == 0 or frame.probability < cutoff:
        return above_floor(state, value_of(game, evaluator, frame.board))
    frame.key = hash_board(frame.board)
    value = space.table.probe(frame.key, slides)
    if math.isnan(value):
        list_empty_cells(game.cells, frame)
        if slides == 1:
            value = _last_spawn(game, evaluator, state, frame)
            space.table.store(frame.key, slides, value)
    return value


@inline
def _next_slide(game: Mechanics, state: Struct, frame: Struct, dead: float) -> bool:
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
        with_tile(frame.board, frame.cells[place], game.spawn_ranks[tile], state.scratch)
        slide_all(game, state.scratch, frame.afters, frame.rewards)
        frame.odds = game.spawn_odds[tile] / frame.empties
        frame.spawn, frame.turn, frame.best = frame.spawn + 1, 0, dead


@inline
def _last_spawn(game: Mechanics, evaluator: Evaluator, state: Struct, frame: Struct) -> float:
    """The same sum for the last level, with the leaves under each kind of tile in one batch."""
    value, dead = 0.0, state.floor - DELAY
    for tile in range(len(game.spawn_ranks)):
        for place in range(frame.empties):
            with_tile(frame.board, frame.cells[place], game.spawn_ranks[tile], state.scratch)
            slide_all(game, state.scratch, state.leaves[place], state.leaf_rewards[place])
        evaluator.value_leaves(game, state, frame.empties)
        total = 0.0
        for place in range(frame.empties):
            best = dead
            for move in range(4):
                reward, leaf = state.leaf_rewards[place, move], state.leaf_values[place, move]
                worth = evaluator.move_value(reward, above_floor(state, leaf))
                best = max(best, dead if reward == ILLEGAL else worth)
            total += best
        value += game.spawn_odds[tile] * total / frame.empties
    return value
