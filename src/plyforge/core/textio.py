"""Text that people typed or saved, and text that is shown to them."""

import codecs
import io
import os
import unicodedata
from collections.abc import Iterator
from typing import BinaryIO

from plyforge.core.errors import InputError

PathLike = str | os.PathLike[str]

_LONGEST_LINE = 1 << 16


def read_text(stream: BinaryIO, name: str, limit: int) -> str:
    """Read up to `limit` bytes of UTF-8 or UTF-16, with or without a byte-order mark."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name} is longer than the limit of {limit:,} bytes.")
    try:
        return data.decode(_encoding(data))
    except UnicodeDecodeError:
        raise InputError(f"{name} is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None


def read_lines(stream: io.BufferedReader, name: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, each as soon as it arrives. A byte that is no text becomes U+FFFD."""
    text = io.TextIOWrapper(stream, _encoding(stream.peek(2)), errors="replace")
    for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"Line {number} of {name} is over {_LONGEST_LINE:,} characters long.")
        yield number, line


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if 0 in start[:2]:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def printable(text: object) -> str:
    """Escape control characters other than line ends, so that text cannot drive a terminal."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char)[0] == "C" else char
        for char in str(text)
    )
