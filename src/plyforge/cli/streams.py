"""Writing to streams that may close, fill or block. None of that may stop work from being saved."""

import contextlib
import errno
import os
import select
import sys
from collections.abc import Iterator
from typing import IO, Any

from plyforge.core.errors import ResourceError
from plyforge.core.interrupts import LISTENERS

# The reader has gone, which is no error. A closed terminal gives EIO, and on Windows a pipe EINVAL.
_CLOSED = (errno.EPIPE, errno.EIO, errno.EINVAL, errno.ECONNRESET)

_failures: list[OSError] = []  # of standard output


class Forgiving:
    """A stream that turns into the null device at its first error."""

    def __init__(self, stream: IO[str], holds_result: bool = False) -> None:
        self._stream, self._holds_result = stream, holds_result

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            if self._holds_result and error.errno not in _CLOSED:
                _failures.append(error)
            _silence(self._stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def watched_streams() -> Iterator[None]:
    """Free blocked streams on a signal, and report at the end a result that was not written."""
    _failures.clear()
    LISTENERS.append(_free_blocked_streams)
    try:
        yield
    except SystemExit as ending:
        if _failures and not ending.code:
            cause = _failures[0].strerror
            raise ResourceError(f"Cannot write the result to standard output: {cause}.") from None
        raise
    finally:
        LISTENERS.remove(_free_blocked_streams)


def _free_blocked_streams() -> None:
    """After a signal Python tries a blocked write again, and then it goes to the null device."""
    if sys.platform != "win32":  # which cannot poll a pipe
        for descriptor in (1, 2):
            if not select.select([], [descriptor], [], 0.2)[1]:
                _silence(descriptor)


def _silence(descriptor: int) -> None:
    with open(os.devnull, "wb") as null:
        os.dup2(null.fileno(), descriptor)
