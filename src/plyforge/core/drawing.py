"""What the pictures of boards share. Both their sizes are even, as video encoders need."""

import functools
import io

from PIL import Image, ImageDraw, ImageFont

PAPER, INK = "#f6f2ea", "#463d32"
HEADER = 40
OVERSAMPLING = 3  # Pillow draws curves with hard edges


def png_bytes(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "png")
    return file.getvalue()


def canvas(width: int, height: int, colour: str, caption: str) -> Image.Image:
    """A blank area under a caption."""
    image = Image.new("RGB", (width, HEADER + height), colour)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, width, HEADER - 1), PAPER)
    pen.text((width / 2, HEADER / 2), caption, INK, fitted(caption, width - 16, 20), "mm")
    return image


def fitted(text: str, width: float, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return font(min(size, int(size * width / max(font(size).getlength(text), 1))))


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
