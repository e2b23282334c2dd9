"""Reviewing a game of any kind."""

from typing import Any

from plyforge import amazons, tiles
from plyforge.amazons.review import DEFAULT_AGENT, review_amazons
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError, quote
from plyforge.core.progress import ignore_progress
from plyforge.core.reviews import Review
from plyforge.core.threads import thread_count
from plyforge.records.reading import AnyRecord
from plyforge.tiles.formations.loading import Tables
from plyforge.tiles.records.review import default_reviewer, review_tiles


@takes_progress
def review(
    record: AnyRecord,
    agent: Any = None,
    *,
    table: Tables = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressOption = ignore_progress,
) -> Review:
    """Let an agent of the record's game value every move. By default it is `perfect` on a small
    board, and else `best`, which in Amazons gets 200 ms for each search. An endgame `table`, or
    several, grades the moves where it applies. An exception from `progress` stops the review."""
    options = choose_seed(seed), thread_count(threads), progress
    if isinstance(record, tiles.Record):
        return review_tiles(
            record, default_reviewer(record) if agent is None else agent, table, *options
        )
    if isinstance(record, amazons.Record):
        if table:
            raise InputError("An endgame table is for 2048 and 2584.", "Leave out --table.")
        return review_amazons(record, DEFAULT_AGENT if agent is None else agent, *options)
    raise InputError(f"{quote(record)} is not a game's record. read_game(file) gives one.")
