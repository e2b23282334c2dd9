"""A tile board as a picture."""

import functools
from collections.abc import Sequence

from PIL import Image, ImageDraw

from plyforge.core.drawing import HEADER, INK, OVERSAMPLING, canvas, fitted
from plyforge.tiles.rules import Game

_TILE, _GAP = 80, 8
_FRAME, _EMPTY = "#cdc2b1", "#ded5c7"
# By rank. The pale ones take dark digits.
_PALE = ("#fbf7ef", "#f8e9c6", "#f7cf7c", "#f3ae4e", "#ee8c43")
_DEEP = ("#cd4a22", "#bb3047", "#9f2d6e", "#7a3aa0", "#4d48b5", "#1f68bd", "#0d7b91", "#0e7f60")


def draw_tiles(game: Game, ranks: Sequence[int], caption: str) -> Image.Image:
    pitch = _TILE + _GAP
    image = canvas(game.columns * pitch + _GAP, game.rows * pitch + _GAP, _FRAME, caption)
    for cell, rank in enumerate(ranks):
        row, column = divmod(cell, game.columns)
        image.paste(
            _tile(rank, game.rules.face(rank)), (_GAP + column * pitch, HEADER + _GAP + row * pitch)
        )
    return image


@functools.lru_cache(maxsize=128)
def _tile(rank: int, face: int) -> Image.Image:
    if rank <= len(_PALE):
        colour, ink = (_EMPTY, *_PALE)[rank], INK
    else:
        colour, ink = _DEEP[(rank - len(_PALE) - 1) % len(_DEEP)], "white"
    span = _TILE * OVERSAMPLING
    image = Image.new("RGB", (span, span), _FRAME)
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, span - 1, span - 1), span // 10, colour)
    if face:
        digits = fitted(str(face), 0.85 * span, span * 9 // 20)
        pen.text((span / 2, span / 2), str(face), ink, digits, "mm")
    return image.reduce(OVERSAMPLING)
