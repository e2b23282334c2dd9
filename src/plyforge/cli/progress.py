"""Progress on standard error."""

import contextlib
from collections.abc import Iterator

from plyforge.cli.output import messages, result_only, tell
from plyforge.core.bars import terminal_bar
from plyforge.core.progress import ProgressCallback


@contextlib.contextmanager
def showing_progress() -> Iterator[ProgressCallback]:
    with result_only(), terminal_bar(messages, tell) as callback:
        yield callback
