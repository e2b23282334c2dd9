"""Text that people typed or saved, and text that is shown to them."""

import codecs
import os
import unicodedata
from typing import BinaryIO

from plyforge.core.errors import InputError

PathLike = str | os.PathLike[str]


def read_text(stream: BinaryIO, name: str, limit: int) -> str:
    """Read up to `limit` bytes of UTF-8 or UTF-16, with or without a byte-order mark."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name} is longer than the limit of {limit:,} bytes.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif 0 in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise InputError(f"{name} is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None


def printable(text: object) -> str:
    """Escape control characters other than line ends, so that text cannot drive a terminal."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char)[0] == "C" else char
        for char in str(text)
    )
