"""The two players as the kernels see them, and the baselines.

Each is a named tuple with compiled methods, and serves one thread.
"""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import U8, Struct
from plyforge.core.jit import inline
from plyforge.core.rng import below, scramble
from plyforge.tiles.mechanics import ILLEGAL, Mechanics, slide_all, spawn


class Policy:
    """Picks slides. Between its two calls for one game, the thread may work on other games."""

    @inline
    def look_ahead(self, game: Mechanics, episode: Struct) -> None:
        """Fill `episode.afters` and `episode.rewards`."""
        slide_all(game, episode.board, episode.afters, episode.rewards)

    def choose(self, game: Mechanics, episode: Struct) -> int:
        """A legal move, or a negative number to end the game."""
        raise NotImplementedError


class SpawnPolicy:
    """Places new tiles."""

    def place(self, game: Mechanics, board: U8, bits: np.uint64) -> None:
        raise NotImplementedError


class Stateless(NamedTuple):
    unused: bool = False  # Numba cannot call the methods of an empty tuple


class RandomPolicy(Policy, Stateless):
    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        """It leaves the stream alone, so that the spawns do not depend on it."""
        legal = 0
        for move in range(4):
            legal += episode.rewards[move] != ILLEGAL
        skip = below(scramble(~episode.stream[0]), legal)
        chosen = 0
        for move in range(3):
            skip -= episode.rewards[move] != ILLEGAL
            chosen += skip >= 0
        return chosen if legal else ILLEGAL


class GreedyPolicy(Policy, Stateless):
    @inline
    def choose(self, game: Mechanics, episode: Struct) -> int:
        best, most = ILLEGAL, ILLEGAL
        for move in range(4):
            if episode.rewards[move] > most:
                best, most = move, episode.rewards[move]
        return best


class RandomSpawns(SpawnPolicy, Stateless):
    @inline
    def place(self, game: Mechanics, board: U8, bits: np.uint64) -> None:
        spawn(game, board, bits)
