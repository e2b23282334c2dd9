"""Games as lists of actions, many games to an array.

Actions 0 to 3 are slides. A spawn is `rank << 4 | cell`, as in the course framework, with a fifth
bit of the cell above the rank. A game is two spawns, or those that set its start up; then a slide
and a spawn in turn.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plyforge.core.arrays import I64, Structs
from plyforge.core.jit import inline

I16 = NDArray[np.int16]

COURSE_CELLS = 16  # the most that the course's formats have room for
OPENING_TILES = 2
MOST_ACTIONS = 20_000_000  # in a game; more than the longest game of 2584 on 4x4
BATCH_ACTIONS = 1 << 19  # about how many to handle at a time
NOT_RECORDED = -1

_MOST_GATHERED = 4096  # games in a batch

ENTRY = np.dtype(
    [
        ("start", np.int64),  # the game is `actions[start:end]`
        ("end", np.int64),
        ("began", np.uint64),  # in ms since 1970
        ("ended", np.uint64),
        ("milliseconds", np.float64),  # the duration; fractional if we played the game
        ("label", np.int64),
        ("number", np.int64),  # among the games of its seed, from 0; or NOT_RECORDED
        ("set_up", np.int64),  # how many tiles its start has; 0 for an ordinary opening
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
    damage: str = ""  # why the game's text cannot be read, beyond the actions that it has
    seed: int | None = None


class GameActions(NamedTuple):
    """One game, on its way into a batch."""

    actions: I16
    label: Label = Label()
    times: tuple[int, int] = (0, 0)
    rewards: I64 | None = None
    durations: I64 | None = None
    set_up: int = 0
    number: int = NOT_RECORDED


def damaged(line: int, cause: object) -> GameActions:
    """A game with no actions, whose label says why."""
    return GameActions(np.zeros(0, np.int16), Label(damage=f"line {line} cannot be read: {cause}"))


@inline
def spawn_action(cell: Any, rank: Any) -> Any:
    """This and the next two take numbers or arrays."""
    return (cell & 15) | rank << 4 | (cell >> 4) << 10


@inline
def spawn_cell(action: Any) -> Any:
    return (action & 15) | (action >> 10) << 4


@inline
def spawn_rank(action: Any) -> Any:
    return (action >> 4) & 63


def interleaved(spawns: ArrayLike, moves: ArrayLike, opening: int = OPENING_TILES) -> I16:
    """A spawn follows each move, though the last one's may be missing."""
    spawns, moves = np.asarray(spawns, np.int16), np.asarray(moves, np.int16)
    actions = np.zeros(len(spawns) + len(moves), np.int16)
    actions[:opening], actions[opening::2] = spawns[:opening], moves
    actions[opening + 1 :: 2] = spawns[opening:]
    return actions


def parted(actions: I16, opening: int) -> tuple[I16, I16]:
    """The inverse of `interleaved`."""
    return np.concatenate([actions[:opening], actions[opening + 1 :: 2]]), actions[opening::2]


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
    entries["start"], entries["end"], entries["number"] = starts, ends, NOT_RECORDED
    began, ended = np.asarray(times, np.uint64).reshape(-1, 2).T
    entries["began"], entries["ended"] = began, ended
    entries["milliseconds"] = np.maximum(began, ended) - began
    return entries


def joined(games: Sequence[GameActions]) -> Batch:
    actions, labels, times, rewards, durations, set_ups, numbers = zip(*games, strict=True)
    bounds = np.cumsum([0, *map(len, actions)]).tolist()
    entries = new_entries(bounds[:-1], bounds[1:], times)
    entries["label"], entries["set_up"], entries["number"] = range(len(games)), set_ups, numbers

    def by_action(arrays: Sequence[I64 | None], absent: int) -> I64:
        pairs = zip(actions, arrays, strict=True)
        return np.concatenate([np.full(len(a), absent) if own is None else own for a, own in pairs])

    extras = by_action(rewards, NOT_RECORDED), by_action(durations, 0)
    return Batch(np.concatenate(actions), entries, labels, *extras)


def in_batches(games: Iterable[tuple[GameActions, float]]) -> Iterator[Batch]:
    """From games, each with the share of its file that has been read."""
    gathered, actions = [], 0
    for game, fraction in games:
        gathered.append(game)
        actions += len(game.actions)
        if actions >= BATCH_ACTIONS or len(gathered) == _MOST_GATHERED:
            yield joined(gathered)._replace(fraction=fraction)
            gathered, actions = [], 0
    if gathered:
        yield joined(gathered)


def openings_of(entries: Structs) -> I64:
    """How many spawns come before each game's first slide."""
    return np.where(entries["set_up"], entries["set_up"], OPENING_TILES)


def slides_of(entries: Structs) -> int:
    """How many legal slides the games have."""
    return int((np.maximum(entries["legal"] - openings_of(entries) + 1, 0) // 2).sum())
