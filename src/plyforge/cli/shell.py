"""Undoing what a shell may do to a command: split a FEN, or close a stream or the console."""

import functools
import os
import re
import sys
from typing import Any

from typer.core import TyperGroup

_FEN_SO_FAR = re.compile(r"(?:--\w+=)?[\dQqxXpPwb*]++(?:/[\dQqxXpPwb*]++){3,}(?:\[[pP]*\])?( .*)?")
_CTRL_CLOSE_EVENT = 2
_TURN = re.compile(r"(?i)w|b|white|black")
_FURTHER_FIELD = re.compile(r"-|\d+")  # as in `w - - 0 1`


class FenJoiningGroup(TyperGroup):
    """Reads a FEN that was given without quotes as the one argument that it is."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            fen = _FEN_SO_FAR.fullmatch(words[-1]) if words else None
            if fen and (_FURTHER_FIELD if fen[1] else _TURN).fullmatch(word):
                words[-1] += f" {word}"
            else:
                words.append(word)
        return super().parse_args(ctx, words)


def open_closed_streams() -> None:
    """Python leaves a closed stream as None. Replace it with the null device."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115 (it lasts until the exit)


@functools.cache  # which also keeps the callback alive
def interrupt_when_console_closes() -> object:
    """Windows ends a process as soon as its handler for that returns, or after five seconds."""
    if sys.platform != "win32":
        return None
    import _thread
    import ctypes
    import signal
    import time

    @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)
    def handler(event: int) -> bool:
        if event == _CTRL_CLOSE_EVENT:
            _thread.interrupt_main(signal.SIGTERM)
            time.sleep(5)
        return False

    ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
    return handler
