"""A recorded game as an animated GIF, and a position as a picture."""

from pathlib import Path

import numpy as np

from plyforge import amazons, tiles
from plyforge.core.errors import InputError, quote
from plyforge.core.notices import notify
from plyforge.core.storage import claimed, replacing
from plyforge.core.textio import PathLike
from plyforge.records.reading import AnyRecord

SUFFIXES = (".png", ".gif")

_MOST_FRAMES = 500
_TILE_MILLISECONDS, _AMAZONS_MILLISECONDS, _LAST_MILLISECONDS = 120, 700, 3000


def draw(
    subject: AnyRecord | tiles.Board | amazons.Position, out: PathLike, *, force: bool = False
) -> Path:
    """Write a .png or a .gif. A game is animated in a .gif, and a .png has its last position."""
    if (suffix := (path := Path(out)).suffix.lower()) not in SUFFIXES:
        raise InputError(f"Cannot draw {path}: end its name in .png or .gif.")
    frames: list[tuple[tiles.Board | amazons.Position, str | None]]
    if isinstance(subject, tiles.Record):
        scores = np.cumsum([0, *subject.rewards])
        frames = [(b, f"Move {at:,}, score {scores[at]:,}") for at, b in enumerate(subject.boards)]
    elif isinstance(subject, amazons.Record):
        named = (f"{number}. {move}" for number, move in enumerate(subject.moves, 1))
        frames = [*zip(subject.positions, [None, *named], strict=True)]
    elif isinstance(subject, tiles.Board | amazons.Position):
        frames = [(subject, None)]
    else:
        raise InputError(f"{quote(subject)} is neither a position nor a game's record.")
    with claimed(path, force), replacing(path) as (draft,):
        if suffix == ".png":
            frames[-1][0].picture(frames[-1][1]).save(draft, "png")
            return path
        if len(frames) > _MOST_FRAMES:
            notify(f"The animation shows {_MOST_FRAMES} of the game's {len(frames):,} positions.")
            frames = [frames[at] for at in np.linspace(0, len(frames) - 1, _MOST_FRAMES, dtype=int)]
        pause = _TILE_MILLISECONDS if isinstance(subject, tiles.Record) else _AMAZONS_MILLISECONDS
        images = (position.picture(caption) for position, caption in frames)
        pauses = [pause] * (len(frames) - 1) + [_LAST_MILLISECONDS]
        next(images).save(
            draft, "gif", save_all=True, append_images=images, duration=pauses, loop=0
        )
    return path
