"""How lucky a spawn was, compiled."""

import math

from plyforge.core.arrays import U8, Struct, Structs
from plyforge.core.jit import kernel, routine
from plyforge.tiles.evaluator import Evaluator, value_of
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, slide_all, with_tile


@kernel
def share_worse(
    game: Mechanics, evaluator: Evaluator, scratch: Structs, after: U8, board: U8
) -> float:
    """The chance that a fair spawn on `after` is worse than the one that made `board`. An equal
    one counts half, so that fair spawns average one half."""
    episode = scratch[0]
    actual, share, empties = _worth(game, evaluator, episode, board), 0.0, 0
    for cell in range(game.cells):
        if after[cell] == 0:
            empties += 1
            for choice in range(len(game.spawn_ranks)):
                with_tile(after, cell, game.spawn_ranks[choice], episode.board)
                other = _worth(game, evaluator, episode, episode.board)
                share += game.spawn_odds[choice] * ((other < actual) + 0.5 * (other == actual))
    return share / empties


@routine
def _worth(game: Mechanics, evaluator: Evaluator, episode: Struct, board: U8) -> float:
    """The best slide's value."""
    slide_all(game, board, episode.afters, episode.rewards)
    best = -math.inf
    for move in range(4):
        if episode.rewards[move] != ILLEGAL:
            value = value_of(game, evaluator, episode.afters[move])
            best = max(best, evaluator.move_value(episode.rewards[move], value))
    return best
