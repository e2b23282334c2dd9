"""The course framework's binary records, `stat.bin`.

Little-endian: u64 games; then for each, u64 n, n actions as i16, and u64 start and end in ms.
"""

import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NoReturn

import numpy as np

from plyforge.core.errors import InputError
from plyforge.core.sources import Source
from plyforge.tiles.formats.actions import BATCH_ACTIONS, MOST_ACTIONS, Batch, new_entries

_COUNT, _TIMES = struct.Struct("<Q"), struct.Struct("<QQ")
_ACTION_BYTES = 2
_EMPTY_GAME = _COUNT.size + _TIMES.size


def is_binary(head: bytes) -> bool:
    """The high half of the game count is four zero bytes, which text does not contain."""
    return head[4:8] == bytes(4)


def trim_to_whole_games(start: bytes) -> bytes:
    """Make the start of a binary file a valid file. Other data is returned unchanged."""
    if not is_binary(start):
        return start
    (declared,), games = _COUNT.unpack_from(start), start[_COUNT.size :]
    bounds = _whole_games(games, declared)
    whole = len(bounds) - 1
    return _COUNT.pack(whole) + games[: bounds[-1]] if 0 < whole < declared else start


def read_binary(source: Source) -> Iterator[Batch]:
    """The whole file's lengths are checked before the first batch comes."""
    for _ in _chunks(source):
        pass
    done = _COUNT.size
    for chunk, bounds in _chunks(source):
        done += bounds[-1]
        actions = np.frombuffer(bytearray(chunk), "<i2", bounds[-1] // _ACTION_BYTES)
        edges = np.array(bounds)
        starts = (edges[:-1] + _COUNT.size) // _ACTION_BYTES
        ends = (edges[1:] - _TIMES.size) // _ACTION_BYTES
        times = actions[ends[:, None] + np.arange(_TIMES.size // _ACTION_BYTES)].view("<u8")
        yield Batch(actions, new_entries(starts, ends, times), fraction=done / source.size)


def _chunks(source: Source) -> Iterator[tuple[bytes, list[int]]]:
    """Runs of whole games, each with the offsets at which its games start, and then its end."""

    def refuse(cause: str) -> NoReturn:
        raise InputError(
            f"{source.name} is cut short, damaged, or not a record file: {cause}. Copy it again."
        )

    with source.open() as stream:
        (games,), place, done = _COUNT.unpack(stream.read(_COUNT.size)), _COUNT.size, 0
        while done < games:
            stream.seek(place)
            actions = int.from_bytes(stream.read(_COUNT.size), "little")
            needed, left = _EMPTY_GAME + _ACTION_BYTES * actions, source.size - place
            if needed > left:
                refuse(f"game {done + 1:,} of {games:,} needs {needed:,} bytes, but has {left:,}")
            if actions > MOST_ACTIONS:
                refuse(f"game {done + 1:,} has over {MOST_ACTIONS:,} actions")
            stream.seek(place)
            chunk = stream.read(max(needed, _ACTION_BYTES * BATCH_ACTIONS))
            bounds = _whole_games(chunk, games - done)
            if len(bounds) == 1:
                refuse("it changed while it was read")
            yield chunk, bounds
            place, done = place + bounds[-1], done + len(bounds) - 1
        if place != source.size:
            refuse(f"{source.size - place:,} bytes follow its {games:,} games")


def _whole_games(chunk: bytes, most: int) -> list[int]:
    bounds, end, size, count_at = [0], 0, len(chunk), _COUNT.unpack_from
    for _ in range(most):
        if end + _EMPTY_GAME > size:
            break
        end += _EMPTY_GAME + _ACTION_BYTES * count_at(chunk, end)[0]
        if end > size:
            break
        bounds.append(end)
    return bounds


def write_binary(file: BinaryIO, batches: Iterable[Batch]) -> None:
    """The count comes first and is known last, so the file must be able to seek."""
    head, games = file.tell(), 0
    file.write(_COUNT.pack(games))
    for batch in batches:
        actions = batch.actions.astype("<i2", copy=False).data
        for start, end, *times in batch.entries[["start", "end", "began", "ended"]].tolist():
            file.write(
                b"".join((_COUNT.pack(end - start), actions[start:end], _TIMES.pack(*times)))
            )
        games += len(batch.entries)
    tail = file.tell()
    file.seek(head)
    file.write(_COUNT.pack(games))
    file.seek(tail)
