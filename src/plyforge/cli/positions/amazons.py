"""An Amazons position: a FEN, the start or a saved game, and the moves played from there."""

import re
import unicodedata

from plyforge.amazons import Position
from plyforge.amazons.agents.names import required_size
from plyforge.amazons.formats.sgf import read_sgf
from plyforge.amazons.moves import board_size
from plyforge.cli.positions.text import position_text
from plyforge.core.errors import InputError

_LONGEST = 64 << 10  # bytes
# Three squares, or four where the landing is named twice. `Move.parse` checks the rest.
_MOVE = re.compile(r"(?i)[a-z]\d+[\Wx]*([a-z]\d+)(?:[\Wx]*\1(?!\d))?[\Wx]*[a-z]\d+\)?")
_BETWEEN_MOVES = re.compile(r"[\s,;]*(?:\d+[.)]*\s*)?")  # perhaps with a move's number


def read_position(
    position: str, size: str | None, moves: str | None = None, agent: str = "best"
) -> Position:
    """Without `size`, the start is 10x10, unless the agent plays on one other size only."""
    if position.strip().lower() == "start":
        found = Position.start((required_size(agent) or 10) if size is None else board_size(size))
    elif position.lower().endswith(".sgf"):
        found = _end_of_record(position)
    else:
        found = Position.parse(position_text(position, _LONGEST))
    if size is not None and board_size(size) != found.size:
        raise InputError(f"The position is {found.size}x{found.size}. Leave out --size {size}.")
    for number, move in enumerate(_split(moves or ""), 1):
        try:
            found = found.play(move)
        except InputError as error:
            raise InputError(f"Move {number} of --moves: {error}") from None
    return found


def _end_of_record(path: str) -> Position:
    record, *others = read_sgf(path)
    if others:
        raise InputError(f"{path} holds {len(others) + 1:,} games. Give a file with one, or a FEN.")
    return record.final


def _split(moves: str) -> list[str]:
    """Each move's text, and any stray text between them, which is then refused as a move."""
    text, parts, end = unicodedata.normalize("NFKC", moves), [], 0
    for move in _MOVE.finditer(text):
        parts += [text[end : move.start()], move[0]]
        end = move.end()
    return [part.strip() for part in (*parts, text[end:]) if not _BETWEEN_MOVES.fullmatch(part)]
