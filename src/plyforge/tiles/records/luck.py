"""How lucky a spawn was, compiled."""

import math

from plyforge.core.arrays import U8, Struct, Structs
from plyforge.core.jit import inline, kernel
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, slide_all, with_tile
from plyforge.tiles.search.leaves import one_value
from plyforge.tiles.search.state import Evaluator


@kernel
def share_worse(
    game: Mechanics, evaluator: Evaluator, space: Structs, after: U8, board: U8
) -> float:
    """The chance that a fair spawn on `after` is worse than the one that made `board`. An equal
    one counts half, so that fair spawns average one half."""
    own = space[0]
    actual, share, empties = _worth(game, evaluator, own, board), 0.0, 0
    for cell in range(game.cells):
        if after[cell] == 0:
            empties += 1
            for choice in range(len(game.spawn_ranks)):
                with_tile(after, cell, game.spawn_ranks[choice], own.root)
                other = _worth(game, evaluator, own, own.root)
                share += game.spawn_odds[choice] * ((other < actual) + 0.5 * (other == actual))
    return share / empties


@inline
def _worth(game: Mechanics, evaluator: Evaluator, own: Struct, board: U8) -> float:
    """The best slide's reward plus value."""
    slide_all(game, board, own.afters, own.rewards)
    best = -math.inf
    for move in range(4):
        if own.rewards[move] != ILLEGAL:
            best = max(best, own.rewards[move] + one_value(game, evaluator, own, own.afters[move]))
    return best
