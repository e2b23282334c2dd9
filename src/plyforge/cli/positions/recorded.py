"""A position from a recorded game, by the game's number and a move's."""

import sys

from plyforge import amazons, records, tiles
from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError
from plyforge.core.sources import LARGEST_IN_MEMORY
from plyforge.core.textio import read_limited


def recorded_position(
    game: str, file: str, index: int | None, move: int | None, **reading: str | None
) -> amazons.Position | tiles.Board:
    """The position before that move; by default, the game's last."""
    source = (
        read_limited(sys.stdin.buffer, "Standard input", LARGEST_IN_MEMORY) if file == "-" else file
    )
    index = whole_number("--index", 1 if index is None else index, 1)
    record = records.read_game(source, index, game, **reading)
    positions = record.positions if isinstance(record, amazons.Record) else record.boards
    if move is not None and not 1 <= move <= len(positions):
        raise InputError(
            f"Game {index} has {len(record.moves):,} moves.",
            f"Give --move from 1 to {len(positions):,}.",
        )
    return positions[-1 if move is None else move - 1]
