"""The course framework's weight files: a count, then each table's length and floats."""

from pathlib import Path

from plyforge.core.arrays import U8
from plyforge.core.errors import ModelError

_MOST_TABLES = 4096


def refuse_course_weights(path: Path, data: U8) -> None:
    """Raise a specific error if the data is such a file, since it cannot be played."""
    for width in (4, 8):  # the count's size differs between the course's years
        tables, place = _number(data[:width]), width
        if 0 < tables <= _MOST_TABLES:
            for _ in range(tables):
                place += 8 + 4 * _number(data[min(place, len(data)) :][:8])
            if place == len(data):
                raise ModelError(
                    f"{path} holds {tables} weight table(s) of the course framework. Such a file "
                    "does not say which patterns they are for, or how its program indexes them, so "
                    'only that program can use it. Train one here: --play="alpha=0.0025 save=NEW".'
                )


def _number(data: U8) -> int:
    return int.from_bytes(data.tobytes(), "little")
