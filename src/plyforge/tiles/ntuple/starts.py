"""Where a learner's episodes begin, and what counts as a game of its budget."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, Struct, Structs
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import inline
from plyforge.core.rng import stream_start
from plyforge.tiles.episode import Fields
from plyforge.tiles.mechanics import Mechanics, top_rank
from plyforge.tiles.ntuple.lifetable import LAST_PHASE, count_phase

PHASE_FIELDS: Fields = [
    ("phase", np.int64),
    ("phase_ends", np.int64),  # after this many of the episode's moves
    ("score_before", np.int64),  # the phase began
    ("had_goal", np.int64),
    ("games", np.int64),  # finished in this place, until the trainer takes the count
]


class Curriculum(NamedTuple):
    """What all threads of a run share."""

    seed: int
    games: I64  # [1]: that the budget has been charged for
    game_limit: int
    phase_moves: int
    goal_rank: int
    life: Structs  # [1]: the life table

    @inline
    def seed_episode(self, episode: Struct, number: int) -> None:
        episode.number = number
        # Negative stream numbers keep training games apart from test games of the same seed.
        episode.stream[0] = stream_start(self.seed, -1 - number)

    @inline
    def is_spent(self) -> bool:
        return bool(self.games[0] >= self.game_limit)

    @inline
    def take_game(self) -> int:
        """The number of the budget's next game, or -1 if none is left."""
        if self.is_spent():
            return -1
        number: int = fetch_add(self.games, 0, 1)
        return number if number < self.game_limit else -1  # another thread took the last

    @inline
    def enter_phase(self, episode: Struct, phase: int) -> None:
        episode.phase = min(phase, LAST_PHASE)
        episode.phase_ends, episode.score_before = episode.moves + self.phase_moves, episode.score
        episode.had_goal = top_rank(episode.board) >= self.goal_rank

    @inline
    def count_phase(self, episode: Struct, died: bool) -> None:
        moves = episode.moves - episode.phase_ends + self.phase_moves
        goal = top_rank(episode.board) >= self.goal_rank and not episode.had_goal
        points = episode.score - episode.score_before
        count_phase(self.life[0], episode.phase, died, moves, points, goal)


class Starts:
    """A named tuple with compiled methods."""

    def begin(self, game: Mechanics, curriculum: Curriculum, episode: Struct) -> bool:
        """Set up the next episode in the place of one that has ended, if the budget allows."""
        raise NotImplementedError

    @inline
    def is_ending(self, curriculum: Curriculum) -> bool:
        """Whether the budget is spent, with a few moves still to play. The clock must not cut
        those short, or a seed would not repeat."""
        return False

    @inline
    def visit(self, episode: Struct) -> None:
        """The episode is about to slide."""

    @inline
    def steer(self, game: Mechanics, episode: Struct) -> None:
        """It may strike some of the episode's legal moves from the list."""

    @inline
    def final_target(self, value: float) -> float:
        """What to learn from, if an episode is cut short where the network sees this value."""
        return value

    def end_phase(self, curriculum: Curriculum, episode: Struct, died: bool) -> bool:
        """Whether the episode ends with its phase."""
        raise NotImplementedError
