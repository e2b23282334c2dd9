"""Games as the course framework stores them: lists of actions, many games to an array.

Actions 0 to 3 are slides, and `rank << 4 | cell` is a spawn. A game is two spawns, then a slide
and a spawn in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.core.arrays import I64, Structs

I16 = NDArray[np.int16]

CELL_BITS = 4
MOST_CELLS = 1 << CELL_BITS
MOST_ACTIONS = 20_000_000  # in a game; more than the longest game of 2584 on 4x4
BATCH_ACTIONS = 1 << 19  # about how many to handle at a time
NOT_RECORDED = -1

ENTRY = np.dtype(
    [
        ("start", np.int64),  # the game is `actions[start:end]`
        ("end", np.int64),
        ("began", np.uint64),  # in ms since 1970
        ("ended", np.uint64),
        ("milliseconds", np.float64),  # the duration; fractional if we played the game
        ("label", np.int64),
        # Playing or replaying fills in the rest.
        ("legal", np.int64),  # how many actions come before any fault
        ("fault", np.int64),
        ("score", np.int64),
        ("top_rank", np.int64),
    ]
)


class Label(NamedTuple):
    player: str = "player"
    spawner: str = "spawner"
    winner: str = "spawner"
    damage: str = ""  # why the game's text cannot be read


class Batch(NamedTuple):
    actions: I16
    entries: Structs  # [game], of ENTRY
    labels: Sequence[Label] = (Label(),)
    rewards: I64 = np.zeros(0, np.int64)  # [action]: as recorded, or NOT_RECORDED; or empty
    durations: I64 = np.zeros(0, np.int64)  # [action], in ms; or empty
    fraction: float = 1.0  # of the file that has been read so far

    def only(self, games: slice | NDArray[np.bool_]) -> "Batch":
        return self._replace(entries=self.entries[games])


def new_entries(starts: Sequence[int], ends: Sequence[int], times: Sequence[object]) -> Structs:
    """`times` holds each game's start and end."""
    entries = np.zeros(len(starts), ENTRY)
    entries["start"], entries["end"] = starts, ends
    began, ended = np.asarray(times, np.uint64).reshape(-1, 2).T
    entries["began"], entries["ended"] = began, ended
    entries["milliseconds"] = np.maximum(began, ended) - began
    return entries


def joined(games: Sequence[tuple[I16, I64, I64, Label, tuple[int, int]]]) -> Batch:
    """From each game's actions, rewards, durations, label and times."""
    actions, rewards, durations, labels, times = zip(*games, strict=True)
    bounds = np.cumsum([0, *map(len, actions)]).tolist()
    entries = new_entries(bounds[:-1], bounds[1:], times)
    entries["label"] = range(len(games))
    by_action = np.concatenate(rewards), np.concatenate(durations)
    return Batch(np.concatenate(actions), entries, labels, *by_action)


def slides_of(entries: Structs) -> int:
    """How many legal slides the games have."""
    return int((np.maximum(entries["legal"] - 1, 0) // 2).sum())
