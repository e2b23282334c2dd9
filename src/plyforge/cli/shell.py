"""Undoing what a shell may do to a command: split a FEN into words, or close a stream."""

import os
import re
import sys
from typing import Any

from typer.core import TyperGroup

_FEN_SO_FAR = re.compile(r"(?:--\w+=)?[\dQqxX*]++(?:/[\dQqxX*]++){3,}( .*)?")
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
