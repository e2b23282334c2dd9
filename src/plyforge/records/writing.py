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
from plyforge.core.storage import prepare_output, refuse_to_overwrite, replacing
from plyforge.core.textio import PathLike
from plyforge.core.verdicts import Faults, Problem
from plyforge.records.reading import AMAZONS, AmazonsFile, AnyRecord, open_records
from plyforge.tiles.formats.actions import Batch
from plyforge.tiles.records import files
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


def to_bytes(records: Iterable[AnyRecord], format: str) -> bytes:
    """The file that holds some records of one game. The format is `binary` or `text` for tiles,
    and `sgf`, `little-golem`, `championship` or `moves` for Amazons."""
    records = list(records)
    of_amazons = [record for record in records if isinstance(record, amazons.Record)]
    of_tiles = [record for record in records if isinstance(record, tiles.Record)]
    if records and len(of_amazons) == len(records):
        write = collection.WRITERS[one_of(_OF_AMAZONS, format, collection.WRITERS)]
        return "".join(map(write, of_amazons)).encode()
    if len(of_tiles) < len(records) or len({record.game for record in of_tiles}) != 1:
        raise InputError("Give one or more records, all of the same game.")
    file, batches = io.BytesIO(), (as_batch(record, at) for at, record in enumerate(of_tiles, 1))
    files.write_batches(file, one_of(_OF_TILES, format, files.FORMATS), of_tiles[0].game, batches)
    return file.getvalue()


def convert(
    source: Source | SourceLike,
    out: PathLike,
    game: GameLike | None = None,
    *,
    to: str | None = None,
    size: str | None = None,
    spawn: str | None = None,
    force: bool = False,
) -> Conversion:
    """Write a file's games in the format `to`, or in the one that the name `out` suggests. A game
    that is bad, or that the format cannot hold, is left out and reported."""
    path, left_out = Path(out), Faults()
    refuse_to_overwrite(path, force)
    file = open_records(source, game, size, spawn)
    if isinstance(file, AmazonsFile):
        good = (entry for entry in file.records() if isinstance(entry, amazons.Record))
        format = to or collection.format_for(path, good, file.format)
        name, format = AMAZONS, one_of(_OF_AMAZONS, format, collection.WRITERS)
    else:
        format = to or files.format_for(path)
        name, format = file.game.name, one_of(_OF_TILES, format, files.FORMATS)
    prepare_output(path)
    with replacing(path) as (draft,), draft.open("wb") as stream:
        if isinstance(file, AmazonsFile):
            games = _write_amazons(file, stream, format, left_out)
        else:
            games = _write_tiles(file, stream, format, left_out)
        if not games:
            raise InputError(f"No game of {file.name} can be written. {left_out.problems[0]}")
    left_out.report_left_out()
    return Conversion(name, format, games, left_out.count, tuple(left_out.problems))


def _write_amazons(file: AmazonsFile, stream: BinaryIO, format: str, left_out: Faults) -> int:
    number = 0
    for number, entry in enumerate(file.records(), 1):
        if isinstance(entry, Problem):
            left_out.add(1, [entry])
            continue
        try:
            stream.write(collection.WRITERS[format](entry).encode())
        except InputError as error:
            left_out.add(1, [Problem(number, None, str(error))])
    return number - left_out.count


def _write_tiles(file: files.TileFile, stream: BinaryIO, format: str, left_out: Faults) -> int:
    games = 0

    def counted() -> Iterator[Batch]:
        nonlocal games
        for batch in file.readable_batches(left_out):
            games += len(batch.entries)
            yield batch

    files.write_batches(stream, format, file.game, counted())
    return games
