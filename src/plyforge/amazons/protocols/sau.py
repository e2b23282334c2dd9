"""The messages of SAUGamePlatform. Its Black moves first and from the bottom: our White."""

from plyforge.amazons.formats.points import write_points
from plyforge.amazons.moves import Move, Side

SIZE = 10
COLOURS = {Side.WHITE: "black", Side.BLACK: "white"}


def write_move(move: Move) -> str:
    return f"move {write_points(move, SIZE).upper()}"


def split_command(line: str) -> tuple[str, str]:
    """A line's first word, in lower case, and the rest."""
    word, rest, *_ = *line.split(maxsplit=1), "", ""
    return word.lower(), rest.strip()
