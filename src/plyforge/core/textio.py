"""Text that people typed or saved, and text that is shown to them."""

import codecs
import contextlib
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from typing import BinaryIO

from plyforge.core.errors import InputError

PathLike = str | os.PathLike[str]

_LONGEST_LINE = 1 << 16
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def read_text(stream: BinaryIO, name: str, limit: int) -> str:
    """Read up to `limit` bytes of text, in any encoding that `decoded` knows."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name} is longer than the limit of {limit:,} bytes.")
    if not is_text(data):
        raise InputError(f"{name} is not text. Save it as plain text, in UTF-8.")
    return decoded(data)


def is_text(data: bytes) -> bool:
    return not _CONTROL.search(decoded(data))


def decoded(data: bytes, claimed: str = "") -> str:
    """Unicode if the bytes are that; else the encoding that they claim, GBK or Windows-1252."""
    encoding = _encoding(data)
    with contextlib.suppress(UnicodeError):
        return data.decode(encoding, "strict" if encoding == "utf-8-sig" else "replace")
    with contextlib.suppress(LookupError, ValueError):
        if b"([a])".decode(claimed) == "([a])":  # or the claim could not have been read
            return data.decode(claimed, "replace")
    if _mostly(rb"[\xe0-\xef][\x80-\xbf]{2}|[\xc2\xc3][\x80-\xbf]", data, 0.9):
        return data.decode(encoding, "replace")  # damaged, or cut within a letter
    # Chinese comes in pairs of high bytes, and a Western accent mostly alone.
    return data.decode("gb18030" if _mostly(rb"[\x81-\xfe]{2}", data, 0.5) else "cp1252", "replace")


def _mostly(letter: bytes, data: bytes, share: float) -> bool:
    """Whether letters of one kind account for more than a share of the high bytes."""
    high = len(data) - len(data.translate(None, bytes(range(128, 256))))
    return len(data) - len(re.sub(letter, b"", data)) > share * high


def read_lines(
    stream: io.BufferedReader, name: str, longest: int = _LONGEST_LINE
) -> Iterator[tuple[int, str]]:
    """Numbered lines, each as soon as it arrives. An invalid byte becomes U+FFFD."""
    encoding = _encoding(stream.peek(2))
    by_line = encoding == "utf-8-sig"  # or GBK, which only a later line may show
    text = io.TextIOWrapper(stream, "latin-1" if by_line else encoding, errors="replace")
    try:
        for number, line in enumerate(iter(lambda: text.readline(longest), ""), 1):
            if len(line) == longest:
                raise InputError(f"Line {number} of {name} is over {longest:,} characters long.")
            if by_line and not line.isascii():
                line = decoded(line.encode("latin-1"))
            yield number, line
    finally:
        if not stream.closed:
            text.detach()  # or it would close the caller's stream, with a ResourceWarning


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


def one_line(text: str) -> str:
    """A name made safe for a line of a file or of a table."""
    return printable(" ".join(text.split()))
