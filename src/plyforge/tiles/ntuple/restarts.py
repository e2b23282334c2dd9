"""Whole games, and restarts (Matsuzaki, 2017): a lost game may go on from one of its positions."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import Struct
from plyforge.core.jit import inline, routine
from plyforge.core.rng import fraction, next_bits
from plyforge.tiles.episode import Fields
from plyforge.tiles.mechanics import BOARD_BYTES, Mechanics, copy_board, deal
from plyforge.tiles.ntuple.lifetable import count_game
from plyforge.tiles.ntuple.starts import Curriculum, Starts

RESTART_FIELDS: Fields = [
    ("bookmark", np.uint8, (BOARD_BYTES,)),  # where a restart would begin
    ("next_bookmark", np.int64),  # the slide at which to take another
    ("restarted", np.int64),
]

_SHORTEST_RESTART = 16  # slides; an episode that ends sooner is not restarted again


class _Chance(NamedTuple):
    chance: float


class Restarts(Starts, _Chance):
    @inline
    def begin(self, game: Mechanics, curriculum: Curriculum, episode: Struct) -> bool:
        number = curriculum.take_game()
        if number < 0:
            return False
        curriculum.seed_episode(episode, number)
        long_enough = episode.moves >= _SHORTEST_RESTART
        episode.restarted = long_enough and fraction(next_bits(episode.stream)) <= self.chance
        if episode.restarted:
            copy_board(episode.bookmark, episode.board)
        else:
            deal(game, episode.board, episode.stream)
        episode.next_bookmark = 0 if self.chance > 0 else -1
        episode.score = episode.moves = 0
        curriculum.enter_phase(episode, 0)
        return True

    @inline
    def visit(self, episode: Struct) -> None:
        """Reservoir sampling: whenever the episode ends, each of its positions is as likely."""
        if episode.moves == episode.next_bookmark:
            copy_board(episode.board, episode.bookmark)
            episode.next_bookmark = int((episode.moves + 1) / fraction(next_bits(episode.stream)))

    @routine
    def end_phase(self, curriculum: Curriculum, episode: Struct, died: bool) -> bool:
        if not episode.restarted:  # a restart is not a fair sample: its game has been lost once
            curriculum.count_phase(episode, died)
            if died:
                count_game(curriculum.life[0])
        curriculum.enter_phase(episode, episode.phase + 1)
        episode.games += died
        return died
