"""Single key presses, from a terminal or from a pipe."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator

# Waits up to some seconds (None: for ever), and returns the keys pressed. The end of input is "q".
KeyReader = Callable[[float | None], list[str]]

_NAMES = {"\r": "enter", "\n": "enter", "\x7f": "backspace", "\b": "backspace", "\x04": "q"}
_ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
_WINDOWS_ARROWS = {"H": "up", "P": "down", "M": "right", "K": "left"}
_KEY = re.compile(r"\x1b[\[O][0-9;]*[@-~]|\r\n|.", re.DOTALL)


def parse_keys(text: str) -> list[str]:
    return [
        _ARROWS.get(key[-1], "unknown") if len(key) > 2 else _NAMES.get(key[0], key)
        for key in _KEY.findall(text)
    ]


@contextlib.contextmanager
def reading_keys() -> Iterator[KeyReader]:
    if not sys.stdin.isatty():
        yield _read_pipe
    elif sys.platform == "win32":
        yield _read_windows
    else:
        import termios
        import tty

        saved = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin)
            yield _read_terminal
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)


def _read_pipe(wait: float | None) -> list[str]:
    if wait is not None:
        return []  # an agent is playing, and a script has no reason to interrupt it
    return parse_keys(sys.stdin.buffer.readline().decode(errors="replace") or "q")


def _read_terminal(wait: float | None) -> list[str]:
    import select

    if not select.select([sys.stdin], [], [], wait)[0]:
        return []
    return parse_keys(os.read(sys.stdin.fileno(), 1024).decode(errors="replace") or "q")


if sys.platform == "win32":
    import msvcrt

    def _read_windows(wait: float | None) -> list[str]:
        deadline = None if wait is None else time.monotonic() + wait
        while not msvcrt.kbhit():
            if deadline is not None and time.monotonic() >= deadline:
                return []
            time.sleep(0.005)
        key = msvcrt.getwch()
        if key in "\x00\xe0":
            return [_WINDOWS_ARROWS.get(msvcrt.getwch(), "unknown")]
        return parse_keys(key)
