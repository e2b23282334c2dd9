"""Writing games in any of their formats, and converting files."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from plyforge import amazons, tiles
from plyforge.amazons.formats import collection
from plyforge.core.checks import one_of
from plyforge.core.errors import InputError
from plyforge.core.sources import Source, SourceLike
from plyforge.core.storage import claimed, refuse_to_overwrite, replacing
from plyforge.core.textio import PathLike
from plyforge.core.verdicts import Faults, Problem, report_dropped
from plyforge.records.reading import AMAZONS, AmazonsFile, AnyRecord, open_records
from plyforge.tiles.formats.actions import Batch
from plyforge.tiles.records import writing
from plyforge.tiles.records.files import TileFile
from plyforge.tiles.records.record import as_batch
from plyforge.tiles.rules import GameLike

_OF_TILES, _OF_AMAZONS = "format for tile games", "format for Amazons"


@dataclass(frozen=True)
class Conversion:
    game: str
    format: str  # the one written
    games: int  # written
    bad_games: int  # left out
    problems: tuple[Problem, ...]
    dropped: tuple[str, ...]  # what the written games had, and the format has no place for


def to_bytes(records: Iterable[AnyRecord], format: str) -> bytes:
    """The file that holds some records of one game. The format is `jsonl`, `binary` or `text` for
    tiles, and `sgf`, `little-golem`, `championship` or `moves` for Amazons."""
    records = list(records)
    of_amazons = [record for record in records if isinstance(record, amazons.Record)]
    of_tiles = [record for record in records if isinstance(record, tiles.Record)]
    if records and len(of_amazons) == len(records):
        write = collection.WRITERS[one_of(_OF_AMAZONS, format, collection.WRITERS)]
        return b"".join(map(write, of_amazons))
    if len(of_tiles) < len(records) or len({record.game for record in of_tiles}) != 1:
        raise InputError("Give one or more records, all of the same game.")
    game, file = of_tiles[0].game, io.BytesIO()
    format = one_of(_OF_TILES, format, writing.FORMATS)
    batches = [as_batch(record, at) for at, record in enumerate(of_tiles, 1)]
    for at, batch in enumerate(batches):
        for problem in writing.start_problems(writing.unfit_starts(game, format, batch), at):
            raise InputError(str(problem))
    writing.write_batches(file, format, game, batches)
    return file.getvalue()


def dropped_from(record: AnyRecord, format: str) -> set[str]:
    """What a format has no place for, in words."""
    if isinstance(record, amazons.Record):
        return collection.dropped(record, format)
    return writing.dropped(record.game, format, as_batch(record))


def convert(
    source: Source | SourceLike,
    out: PathLike,
    game: GameLike | None = None,
    *,
    to: str | None = None,
    size: str | None = None,
    spawn: str | None = None,
    encoding: str | None = None,
    force: bool = False,
) -> Conversion:
    """Write a file's games in the format `to`, or in the one that the name `out` suggests. A game
    that is bad, or that the format cannot hold, is left out and reported."""
    path, left_out, dropped = Path(out), Faults(), set[str]()
    refuse_to_overwrite(path, force)
    file = open_records(source, game, size, spawn, encoding)
    if isinstance(file, AmazonsFile):
        good = (entry for entry in file.records() if isinstance(entry, amazons.Record))
        format = to or collection.format_for(path, good, file.format)
        name, format = AMAZONS, one_of(_OF_AMAZONS, format, collection.WRITERS)
    else:
        format = to or writing.format_for(path)
        name, format = file.game.name, one_of(_OF_TILES, format, writing.FORMATS)
    with claimed(path, force), replacing(path) as (draft,), draft.open("wb") as stream:
        if isinstance(file, AmazonsFile):
            games = _write_amazons(file, stream, format, left_out, dropped)
        else:
            games = _write_tiles(file, stream, format, left_out, dropped)
        if not games:
            raise InputError(f"No game of {file.name} can be written. {left_out.problems[0]}")
    left_out.report_left_out()
    report_dropped(lost := tuple(sorted(dropped)), format)
    return Conversion(name, format, games, left_out.count, tuple(left_out.problems), lost)


def _write_amazons(
    file: AmazonsFile, stream: BinaryIO, format: str, left_out: Faults, dropped: set[str]
) -> int:
    number = 0
    for number, entry in enumerate(file.records(), 1):
        if isinstance(entry, Problem):
            left_out.add(1, [entry])
            continue
        try:
            stream.write(collection.WRITERS[format](entry))
            dropped |= collection.dropped(entry, format)
        except InputError as error:
            left_out.add(1, [Problem(number, None, str(error))])
    return number - left_out.count


def _write_tiles(
    file: TileFile, stream: BinaryIO, format: str, left_out: Faults, dropped: set[str]
) -> int:
    games = 0

    def counted() -> Iterator[Batch]:
        nonlocal games
        for batch in file.batches_for(format, left_out):
            games += len(batch.entries)
            dropped.update(writing.dropped(file.game, format, batch))
            yield batch

    writing.write_batches(stream, format, file.game, counted())
    return games
