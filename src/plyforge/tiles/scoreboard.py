"""A batch of games, and what each came to."""

from typing import NamedTuple

import numpy as np

from plyforge.core.arrays import I64, U8
from plyforge.core.memory import zeros
from plyforge.tiles.mechanics import BOARD_BYTES, RANKS

BYTES_PER_GAME = 17
TAKEN, FINISHED, STUCK = range(3)


class Scoreboard(NamedTuple):
    seed: int
    first: int  # the number of its first game, among all those of the seed
    start: U8  # the board that every game goes on from
    spawns: int  # on it, before the first move
    stop_rank: int  # a game ends as won on making this tile
    counts: I64  # TAKEN and FINISHED games, and those in which the player got STUCK
    scores: I64  # [game]
    moves: I64  # [game]
    top_ranks: U8  # [game]

    def part(self, games: range) -> "Scoreboard":
        """A blank one for some games of this seed, start and end."""
        blank = new_scoreboard(len(games), self.seed, self.start, self.stop_rank, self.spawns)
        return blank._replace(first=games.start)

    def add(self, part: "Scoreboard") -> None:
        rows = slice(part.first, part.first + len(part.scores))
        self.scores[rows], self.moves[rows] = part.scores, part.moves
        self.top_ranks[rows] = part.top_ranks
        self.counts[FINISHED] += len(part.scores)
        self.counts[STUCK] += part.counts[STUCK]


def new_scoreboard(
    games: int, seed: int, start: U8 | None = None, stop_rank: int = RANKS, spawns: int = 2
) -> Scoreboard:
    totals = np.zeros(games, np.int64), np.zeros(games, np.int64), np.zeros(games, np.uint8)
    start = np.zeros(BOARD_BYTES, np.uint8) if start is None else start
    return Scoreboard(seed, 0, start, spawns, stop_rank, zeros(3, np.int64), *totals)
