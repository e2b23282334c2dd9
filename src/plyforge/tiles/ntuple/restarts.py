"""Restarts (Matsuzaki, 2017): a lost game may go on from one of its own positions."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import Struct
from plyforge.core.jit import inline
from plyforge.core.rng import fraction, next_bits
from plyforge.tiles.episode import Fields
from plyforge.tiles.mechanics import BOARD_BYTES, Mechanics, copy_board, deal

RESTART_FIELDS: Fields = [
    ("bookmark", np.uint8, (BOARD_BYTES,)),  # where a restart would begin
    ("next_bookmark", np.int64),  # the slide at which to take another
    ("restarted", np.int64),
]

_SHORTEST_RESTART = 16  # slides; an episode that ends sooner is not restarted again


class Restarts(NamedTuple):
    chance: float

    @inline
    def begin(self, game: Mechanics, episode: Struct) -> None:
        """Set up the board of the episode that follows the one just ended."""
        long_enough = episode.moves >= _SHORTEST_RESTART
        episode.restarted = long_enough and fraction(next_bits(episode.stream)) <= self.chance
        if episode.restarted:
            copy_board(episode.bookmark, episode.board)
        else:
            deal(game, episode.board, episode.stream)
        episode.next_bookmark = 0 if self.chance > 0 else -1

    @inline
    def visit(self, episode: Struct) -> None:
        """Reservoir sampling: whenever the episode ends, each of its positions is as likely."""
        if episode.moves == episode.next_bookmark:
            copy_board(episode.board, episode.bookmark)
            episode.next_bookmark = int((episode.moves + 1) / fraction(next_bits(episode.stream)))
