"""A file to read, given by its path or as the bytes of an upload."""

import contextlib
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from plyforge.core.errors import InputError
from plyforge.core.textio import PathLike
from plyforge.core.units import format_bytes

SourceLike = PathLike | bytes

LARGEST_IN_MEMORY = 128 << 20


@dataclass(frozen=True)
class Source:
    """It can be opened any number of times."""

    name: str
    size: int
    _data: bytes | None  # None for a file on disk

    @classmethod
    def of(cls, source: "Source | SourceLike") -> "Source":
        if isinstance(source, Source):
            return source
        if isinstance(source, bytes | bytearray):
            return cls("The file", len(source), bytes(source))
        name = os.fspath(source)
        with _reading(name), open(name, "rb") as file:
            if os.path.isfile(name):
                return cls(name, os.path.getsize(name), None)
            data = file.read(LARGEST_IN_MEMORY + 1)  # a pipe can be read only once
        _require_small(name, len(data))
        return cls(name, len(data), data)

    @contextlib.contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with _reading(self.name):
            raw = io.FileIO(self.name) if self._data is None else io.BytesIO(self._data)
            with io.BufferedReader(cast(Any, raw)) as stream:
                yield stream

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def whole(self) -> bytes:
        _require_small(self.name, self.size)
        return self.head(self.size)


def _require_small(name: str, size: int) -> None:
    if size > LARGEST_IN_MEMORY:
        raise InputError(f"{name} is over {format_bytes(LARGEST_IN_MEMORY)}. Split it.")


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
