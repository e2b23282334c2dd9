"""What `convert` is to draw: a recorded game, or a position of any game."""

import os

from plyforge import amazons, records, tiles
from plyforge.amazons.formats.collection import Collection
from plyforge.cli.games import AMAZONS, GAMES, any_game
from plyforge.cli.positions.amazons import read_position
from plyforge.cli.positions.tiles import read_board
from plyforge.core.errors import InputError
from plyforge.core.sources import Source
from plyforge.records.reading import AnyRecord
from plyforge.tiles.records.files import format_of


def drawn_subject(
    given: str,
    index: int | None,
    game: str | None,
    size: str | None,
    spawn: str | None,
    encoding: str | None,
) -> AnyRecord | tiles.Board | amazons.Position:
    """A position that fits several games is taken for the first of them."""
    if index is not None or (os.path.isfile(given) and _holds_games(Source.of(given, encoding))):
        number = 1 if index is None else index
        return records.read_game(given, number, game, size=size, spawn=spawn, encoding=encoding)

    def read(name: str) -> tiles.Board | amazons.Position:
        if name == AMAZONS:
            return read_position(given, size, encoding=encoding)
        return read_board(name, given, size, spawn, False, encoding)

    if game is not None or given == "-":
        return read(any_game(game or GAMES[0]))
    faults = {}
    for name in GAMES:
        try:
            return read(name)
        except InputError as error:
            faults[error.cause] = name
    said = (f"As {name}: {cause}" if len(faults) > 1 else cause for cause, name in faults.items())
    raise InputError(" ".join(said))


def _holds_games(source: Source) -> bool:
    return bool(format_of(source) or Collection(source.whole(), source.encoding).format)
