"""Finding a position's text."""

import os
import re
import sys
from typing import BinaryIO

from plyforge.core.errors import InputError
from plyforge.core.textio import read_text


def position_text(position: str, limit: int) -> str:
    """The argument itself, unless it names a file or standard input of at most `limit` bytes."""
    if position == "-":
        return _contents(sys.stdin.buffer, "Standard input", limit)
    if not os.path.exists(position) and not re.search(r"\w\.[a-zA-Z]{2,4}$", position):
        return position
    try:
        with open(position, "rb") as file:
            return _contents(file, position, limit)
    except OSError as error:
        raise InputError(f"Cannot read {position}: {error.strerror}. Check the path.") from None


def _contents(stream: BinaryIO, name: str, limit: int) -> str:
    if not (text := read_text(stream, name, limit)).strip():
        raise InputError(f"{name} is empty. It should hold a position.")
    return text
