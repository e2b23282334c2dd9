"""Finding a position's text."""

import os
import re
import sys
from typing import BinaryIO

from plyforge.core.errors import InputError
from plyforge.core.textio import read_limited


def position_data(position: str, limit: int) -> bytes | None:
    """The bytes of the file or the standard input that it names. None if it is the text itself."""
    if position == "-":
        return _contents(sys.stdin.buffer, "Standard input", limit)
    if not os.path.exists(position) and not re.fullmatch(r".*\w\.[a-zA-Z]{2,5}", position):
        return None
    try:
        with open(position, "rb") as file:
            return _contents(file, position, limit)
    except OSError as error:
        raise InputError(f"Cannot read {position}: {error.strerror}. Check the path.") from None


def _contents(stream: BinaryIO, name: str, limit: int) -> bytes:
    if not (data := read_limited(stream, name, limit)).strip():
        raise InputError(f"{name} is empty. It should hold a position.")
    return data
