"""An Amazons board as a picture."""

import functools
from collections.abc import Collection

import numpy as np
from PIL import Image, ImageDraw

from plyforge.amazons.moves import FILES, Square
from plyforge.core.drawing import HEADER, INK, OVERSAMPLING, PAPER, canvas, font

_SQUARE, _MARGIN = 48, 24
_DARK, _LIGHT, _MARKED, _ARROW = "#c9a877", "#ecd9b4", "#8fd16b", "#962806"


def draw_amazons(
    size: int,
    white: Collection[Square],
    black: Collection[Square],
    arrows: Collection[Square],
    marked: Collection[Square],
    caption: str,
) -> Image.Image:
    span = size * _SQUARE
    image = canvas(span + 2 * _MARGIN, span + _MARGIN, PAPER, caption)
    pieces = {"white": white, "black": black, "arrow": arrows}
    for file, rank in np.ndindex(size, size):
        square = Square(file, rank)
        ground = _MARKED if square in marked else _LIGHT if (file + rank) % 2 else _DARK
        piece = next((name for name, squares in pieces.items() if square in squares), None)
        corner = _MARGIN + file * _SQUARE, HEADER + (size - 1 - rank) * _SQUARE
        image.paste(_square(ground, piece), corner)
    pen = ImageDraw.Draw(image)
    for line in range(size):
        middle = (line + 0.5) * _SQUARE
        pen.text((_MARGIN + middle, HEADER + span + 11), FILES[line], INK, font(14), "mm")
        pen.text((_MARGIN / 2, HEADER + span - middle), str(line + 1), INK, font(14), "mm")
    return image


@functools.cache
def _square(ground: str, piece: str | None) -> Image.Image:
    span = _SQUARE * OVERSAMPLING
    image = Image.new("RGB", (span, span), ground)
    pen = ImageDraw.Draw(image)
    if piece == "arrow":
        near, far = 0.27 * span, 0.73 * span
        for ends in ((near, near, far, far), (near, far, far, near)):
            pen.line(ends, _ARROW, span // 8)
    elif piece:
        pen.ellipse((0.14 * span, 0.14 * span, 0.86 * span, 0.86 * span), piece, INK, span // 30)
    return image.reduce(OVERSAMPLING)
