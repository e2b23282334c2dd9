"""Text that people typed or saved, and text that is shown to them."""

import io
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from plyforge.core.errors import InputError, quote

PathLike = str | os.PathLike[str]

# A few names are too little text to choose among more than these.
USUAL_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
DETECTED_BYTES = 200_000  # of a file's start

_LONGEST_LINE = 1 << 16
# Controls but the line end, those that reorder a line, and halves of a UTF-16 pair.
_UNPRINTABLE = re.compile(r"[\x00-\t\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def charset(name: str) -> str:
    """Check the name of an encoding."""
    try:
        b"\xff\0\0\0".decode(name, "replace")
    except (LookupError, ValueError):
        raise InputError(
            f"{quote(name)} is not an encoding.", "Give one such as utf-8, gbk, big5 or cp1251."
        ) from None
    return name


def encoding_of(data: bytes, encoding: str | None) -> str:
    import chardet  # here, so that only reading a file pays for it

    return charset(
        encoding
        or chardet.detect(data, max_bytes=DETECTED_BYTES, include_encodings=USUAL_ENCODINGS)[
            "encoding"
        ]
        or "utf-8"  # it names none for binary data
    )


def decoded(data: bytes, encoding: str | None = None) -> str:
    """An invalid byte becomes U+FFFD."""
    return data.decode(encoding_of(data, encoding), "replace").removeprefix("\ufeff")


def read_limited(stream: BinaryIO, name: str, limit: int) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name} is longer than the limit of {limit:,} bytes.")
    return data


def read_lines(
    stream: io.BufferedReader, name: str, encoding: str | None = None, longest: int = _LONGEST_LINE
) -> Iterator[tuple[int, str]]:
    """Numbered lines, each as soon as it arrives; by default, in UTF-8."""
    text = io.TextIOWrapper(stream, charset(encoding or "utf-8-sig"), errors="replace")
    try:
        for number, line in enumerate(iter(lambda: text.readline(longest), ""), 1):
            if len(line) == longest:
                raise InputError(f"Line {number} of {name} is over {longest:,} characters long.")
            yield number, line
    except UnicodeError as error:  # such as UTF-16 with no byte-order mark
        raise InputError(f"Cannot read {name} as {encoding}: {error}.") from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close the caller's stream, with a ResourceWarning


def printable(text: object) -> str:
    """Escape the characters with which text could drive a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def one_line(text: str) -> str:
    """A name made safe for a line of a file or of a table."""
    return printable(" ".join(text.split()))
