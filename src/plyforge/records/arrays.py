"""Records of any game as arrays."""

import os
from collections.abc import Iterable
from typing import Any

from plyforge import amazons, tiles
from plyforge.amazons.arrays import amazons_arrays
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.errors import InputError, quote
from plyforge.core.progress import ignore_progress
from plyforge.core.sources import SourceLike
from plyforge.core.verdicts import Faults, Problem
from plyforge.records.reading import AnyRecord, read
from plyforge.tiles.records.arrays import tile_arrays
from plyforge.tiles.rules import GameLike


@takes_progress
def to_arrays(
    source: SourceLike | AnyRecord | Iterable[AnyRecord | Problem],
    game: GameLike | None = None,
    *,
    agent: Any = None,
    symmetries: bool = False,
    size: str | None = None,
    spawn: str | None = None,
    encoding: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressOption = ignore_progress,
) -> tiles.Arrays | amazons.Arrays:
    """A row for each move of a file's games, or of some records. Bad games are left out.

    `agent` values the positions, as labels. With `symmetries`, all the rows come again for each
    rotation and mirror image of the board.
    """
    entries: Iterable[Any]
    if isinstance(source, str | bytes | os.PathLike):
        entries = read(source, game, size=size, spawn=spawn, encoding=encoding)
    else:
        entries = source if isinstance(source, Iterable) else [source]
    kept: list[Any] = []
    left_out = Faults()
    for entry in entries:
        if not isinstance(entry, Problem | tiles.Record | amazons.Record):
            raise InputError(f"{quote(entry)} is not a game's record.")
        left_out.add(1, [entry]) if isinstance(entry, Problem) else kept.append(entry)
    if len({type(record) for record in kept}) != 1:
        cause = left_out.problems[0] if left_out.count and not kept else ""
        raise InputError(f"Give at least one good record, and all of one game. {cause}".strip())
    left_out.report_left_out()
    arrays = tile_arrays if isinstance(kept[0], tiles.Record) else amazons_arrays
    return arrays(kept, agent, symmetries, seed, threads, progress)
