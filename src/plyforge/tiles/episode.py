"""A game in progress, as the kernels hold it."""

from typing import Any

import numpy as np

from plyforge.core.arrays import Struct, Structs, unsigned
from plyforge.core.jit import inline
from plyforge.core.memory import zeros
from plyforge.tiles.mechanics import BOARD_BYTES, copy_board

IDLE = -1

Fields = list[tuple[Any, ...]]

_CACHE_LINE = 64
_FIELDS: Fields = [
    ("afters", np.uint8, (4, BOARD_BYTES)),  # [move, cell]
    ("rewards", np.int64, (4,)),  # [move]
    ("board", np.uint8, (BOARD_BYTES,)),
    ("number", np.int64),  # of the game in its run, or IDLE
    ("stream", np.uint64, (1,)),
    ("score", np.int64),
    ("moves", np.int64),
]


def new_episodes(count: int = 1, own_fields: Fields | None = None) -> Structs:
    """A policy or a learner keeps what it needs for each game in `own_fields`."""
    # The largest fields first, so that rows of vectors begin on cache lines.
    fields = sorted([*_FIELDS, *(own_fields or [])], key=lambda field: -np.dtype([field]).itemsize)
    padding = _CACHE_LINE - np.dtype(fields, align=True).itemsize % _CACHE_LINE
    episodes = zeros(count, np.dtype([*fields, ("padding", np.uint8, (padding,))], align=True))
    episodes["number"] = IDLE
    return episodes


@inline
def make_slide(episode: Struct, move: int) -> None:
    episode.score += episode.rewards[unsigned(move)]
    episode.moves += 1
    copy_board(episode.afters[unsigned(move)], episode.board)
