"""Reviewing a game of any kind."""

from typing import Any

from plyforge import amazons, tiles
from plyforge.amazons.review import DEFAULT_AGENT, review_amazons
from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError, quote
from plyforge.core.progress import ProgressCallback, ignore_progress
from plyforge.core.reviews import Review
from plyforge.core.threads import thread_count
from plyforge.records.reading import AnyRecord
from plyforge.tiles.records.review import review_tiles


def review(
    record: AnyRecord,
    agent: Any = None,
    *,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Review:
    """Let an agent of the record's game value every move. By default it is `best`, which in
    Amazons gets 200 ms for each search. An exception from `progress` stops the review."""
    options = choose_seed(seed), thread_count(threads), progress
    if isinstance(record, tiles.Record):
        return review_tiles(record, "best" if agent is None else agent, *options)
    if isinstance(record, amazons.Record):
        return review_amazons(record, DEFAULT_AGENT if agent is None else agent, *options)
    raise InputError(f"{quote(record)} is not a game's record. read_game(file) gives one.")
