"""A file to read, given by its path or as the bytes of an upload."""

import contextlib
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from plyforge.core.errors import InputError
from plyforge.core.textio import DETECTED_BYTES, PathLike, charset, decoded, encoding_of, read_lines
from plyforge.core.units import format_bytes

SourceLike = PathLike | bytes

LARGEST_IN_MEMORY = 128 << 20

_HEAD_BYTES = 2 * DETECTED_BYTES  # so that a letter which is cut in two is not examined


@dataclass(frozen=True)
class Source:
    """It can be opened any number of times."""

    name: str
    size: int
    _data: bytes | None  # None for a file on disk
    encoding: str | None = None  # if the user gave one

    @classmethod
    def of(cls, source: "Source | SourceLike", encoding: str | None = None) -> "Source":
        encoding = encoding and charset(encoding)
        if isinstance(source, Source):
            return source
        if isinstance(source, bytes | bytearray):
            return cls("The file", len(source), bytes(source), encoding)
        name = os.fspath(source)
        with _reading(name), open(name, "rb") as file:
            if os.path.isfile(name):
                return cls(name, os.path.getsize(name), None, encoding)
            data = file.read(LARGEST_IN_MEMORY + 1)  # a pipe can be read only once
        _require_small(name, len(data))
        return cls(name, len(data), data, encoding)

    @contextlib.contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with _reading(self.name):
            raw = io.FileIO(self.name) if self._data is None else io.BytesIO(self._data)
            with io.BufferedReader(cast(Any, raw)) as stream:
                yield stream

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def text_head(self) -> str:
        return decoded(self.head(_HEAD_BYTES), self.encoding)

    def lines(self, longest: int) -> Iterator[tuple[int, str, float]]:
        """Each line's number and text, and the share of the file that has been read."""
        encoding = encoding_of(self.head(_HEAD_BYTES), self.encoding)
        with self.open() as stream:
            for number, line in read_lines(stream, self.name, encoding, longest):
                yield number, line, stream.tell() / self.size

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
