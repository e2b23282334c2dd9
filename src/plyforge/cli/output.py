"""Results go to standard output, and everything else to standard error."""

import contextlib
import json
import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from plyforge.cli.streams import Forgiving
from plyforge.core.notices import LOGGER
from plyforge.core.textio import printable


class _Messages(Console):
    @property  # type: ignore[misc]
    def file(self) -> Any:
        return Forgiving(super().file)


# Markup is off everywhere, so that a user's text stays text.
_PLAIN: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False}
messages = _Messages(stderr=True, **_PLAIN)


def say(text: str = "") -> None:
    say_verbatim(f"{printable(text)}\n", sys.stdout)


def tell(text: str) -> None:
    messages.print(printable(text), soft_wrap=True)


def say_json(result: Mapping[str, Any]) -> None:
    say_verbatim(f"{json.dumps(result, allow_nan=False)}\n", sys.stdout)


def say_verbatim(text: str, out: TextIO) -> None:
    """For text of our own, with its tabs and line ends."""
    Forgiving(out, holds_result=True).write(text)


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """Print a table whose first `left` columns are text, and the rest numbers."""
    table = Table(box=None, pad_edge=False, show_header=any(headers), header_style="bold")
    for number, header in enumerate(headers):
        table.add_column(header, justify="left" if number < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    say_drawing(table)


def say_drawing(drawing: Table | Text) -> None:
    """In a file or a pipe, nothing is coloured or wrapped."""
    screen = Console(width=None if sys.stdout.isatty() else 10_000, **_PLAIN)
    if screen.legacy_windows and screen.is_terminal:  # it takes colours by calls, not by escapes
        screen.print(drawing)
        return
    with screen.capture() as capture:
        screen.print(drawing)
    for line in capture.get().splitlines():
        say_verbatim(f"{line.rstrip()}\n", sys.stdout)


def shell_word(text: object) -> str:
    return subprocess.list2cmdline([str(text)]) if os.name == "nt" else shlex.quote(str(text))


@contextlib.contextmanager
def result_only() -> Iterator[None]:
    """Send whatever a user's agent prints to standard error, where it cannot spoil the result."""
    with contextlib.redirect_stdout(sys.stderr):
        yield


class _Notices(logging.Handler):
    """Shows each notice once."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, entry: logging.LogRecord) -> None:
        if (text := entry.getMessage()) not in self._shown:
            self._shown.add(text)
            tell(text)


def show_notices() -> None:
    LOGGER.handlers = [_Notices()]
    LOGGER.setLevel(logging.INFO)
