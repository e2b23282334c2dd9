"""Boards as RGB arrays, [height, width, 3]. Both sizes are even, as video encoders need."""

import functools
from collections.abc import Collection

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from plyforge.amazons.moves import FILES, Square
from plyforge.core.arrays import U8
from plyforge.tiles.board import Board

_PAPER, _INK = "#f6f2ea", "#463d32"
_HEADER = 40

_TILE, _GAP = 80, 8
_FRAME, _EMPTY = "#cdc2b1", "#ded5c7"
# By rank. The pale ones take dark digits.
_PALE = ("#fbf7ef", "#f8e9c6", "#f7cf7c", "#f3ae4e", "#ee8c43")
_DEEP = ("#cd4a22", "#bb3047", "#9f2d6e", "#7a3aa0", "#4d48b5", "#1f68bd", "#0d7b91", "#0e7f60")

_SQUARE, _MARGIN = 48, 24
_DARK, _LIGHT, _MARKED, _ARROW = "#c9a877", "#ecd9b4", "#8fd16b", "#962806"
_OVERSAMPLING = 3  # Pillow draws curves with hard edges


def draw_tiles(board: Board, caption: str) -> U8:
    game, pitch = board.game, _TILE + _GAP
    image = _canvas(game.columns * pitch + _GAP, game.rows * pitch + _GAP, _FRAME, caption)
    for cell, (rank, face) in enumerate(zip(board.ranks, board.faces, strict=True)):
        row, column = divmod(cell, game.columns)
        image.paste(_tile(rank, face), (_GAP + column * pitch, _HEADER + _GAP + row * pitch))
    return np.array(image)


def draw_amazons(
    size: int,
    white: Collection[Square],
    black: Collection[Square],
    arrows: Collection[Square],
    marked: Collection[Square],
    caption: str,
) -> U8:
    span = size * _SQUARE
    image = _canvas(span + 2 * _MARGIN, span + _MARGIN, _PAPER, caption)
    pieces = {"white": white, "black": black, "arrow": arrows}
    for file, rank in np.ndindex(size, size):
        square = Square(file, rank)
        ground = _MARKED if square in marked else _LIGHT if (file + rank) % 2 else _DARK
        piece = next((name for name, squares in pieces.items() if square in squares), None)
        corner = _MARGIN + file * _SQUARE, _HEADER + (size - 1 - rank) * _SQUARE
        image.paste(_square(ground, piece), corner)
    pen = ImageDraw.Draw(image)
    for line in range(size):
        middle = (line + 0.5) * _SQUARE
        pen.text((_MARGIN + middle, _HEADER + span + 11), FILES[line], _INK, _font(14), "mm")
        pen.text((_MARGIN / 2, _HEADER + span - middle), str(line + 1), _INK, _font(14), "mm")
    return np.array(image)


def _canvas(width: int, height: int, colour: str, caption: str) -> Image.Image:
    """A blank area under a caption."""
    image = Image.new("RGB", (width, _HEADER + height), colour)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, width, _HEADER - 1), _PAPER)
    pen.text((width / 2, _HEADER / 2), caption, _INK, _fitted(caption, width - 16, 20), "mm")
    return image


@functools.lru_cache(maxsize=128)
def _tile(rank: int, face: int) -> Image.Image:
    if rank <= len(_PALE):
        colour, ink = (_EMPTY, *_PALE)[rank], _INK
    else:
        colour, ink = _DEEP[(rank - len(_PALE) - 1) % len(_DEEP)], "white"
    span = _TILE * _OVERSAMPLING
    image = Image.new("RGB", (span, span), _FRAME)
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, span - 1, span - 1), span // 10, colour)
    if face:
        font = _fitted(str(face), 0.85 * span, span * 9 // 20)
        pen.text((span / 2, span / 2), str(face), ink, font, "mm")
    return image.reduce(_OVERSAMPLING)


@functools.cache
def _square(ground: str, piece: str | None) -> Image.Image:
    span = _SQUARE * _OVERSAMPLING
    image = Image.new("RGB", (span, span), ground)
    pen = ImageDraw.Draw(image)
    if piece == "arrow":
        near, far = 0.27 * span, 0.73 * span
        for ends in ((near, near, far, far), (near, far, far, near)):
            pen.line(ends, _ARROW, span // 8)
    elif piece:
        pen.ellipse((0.14 * span, 0.14 * span, 0.86 * span, 0.86 * span), piece, _INK, span // 30)
    return image.reduce(_OVERSAMPLING)


def _fitted(text: str, width: float, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return _font(min(size, int(size * width / _font(size).getlength(text))))


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
