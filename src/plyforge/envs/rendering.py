"""The render modes that the environments share."""

import sys
import time
from collections.abc import Callable, Collection
from typing import Any

import gymnasium

from plyforge.core.arrays import U8
from plyforge.core.checks import one_of

Frame = str | U8


def checked_mode(mode: str | None, modes: Collection[str]) -> str | None:
    return None if mode is None else one_of("render mode", mode, modes)


def render(
    mode: str | None, metadata: dict[str, Any], text: str, picture: Callable[[], U8]
) -> Frame | None:
    if mode == "ansi":
        return text
    if mode == "rgb_array":
        return picture()
    if mode == "human":  # the one place where the library writes to the terminal, when asked to
        sys.stdout.write(f"{text}\n\n")
        if sys.stdout.isatty():
            time.sleep(1 / metadata["render_fps"])
    else:
        gymnasium.logger.warn("Nothing is rendered: give the environment a render_mode.")
    return None
