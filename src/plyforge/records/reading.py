"""Detecting a file's format from its contents, and reading its games."""

import itertools
from collections.abc import Iterator

from plyforge import amazons, tiles
from plyforge.amazons.formats.collection import Collection
from plyforge.core.checks import one_of, whole_number
from plyforge.core.errors import InputError
from plyforge.core.sources import Source, SourceLike
from plyforge.core.verdicts import MOST_PROBLEMS, Problem
from plyforge.tiles.formats.tdl import is_tdl
from plyforge.tiles.records.files import TileFile, format_of
from plyforge.tiles.rules import BUILT_IN, GameLike

AMAZONS = "amazons"

AnyRecord = tiles.Record | amazons.Record


class AmazonsFile:
    """An open file, whose games can be iterated any number of times."""

    def __init__(self, source: Source, size: str | None) -> None:
        self.name, self._size = source.name, size
        self._games = Collection(source.whole(), source.encoding)
        if (format := self._games.format) is None:
            raise InputError(
                f"{self.name} holds no games in a format that Plyforge knows. Those are its own "
                "records, the course framework's, and replays of 2048verse and 2048league; and for "
                "Amazons, SGF, PGN, Little Golem's, Botzone's, the championship's and plain lists."
            )
        self.format = format
        first = itertools.islice(self.records(), MOST_PROBLEMS)
        if all(isinstance(game, Problem) and game.move is None for game in first):
            raise InputError(f"{self.name} holds no whole game of Amazons. {next(self.records())}")

    def records(self, skip: int = 0) -> Iterator[amazons.Record | Problem]:
        return itertools.islice(self._games.games(self._size), skip, None)

    def legal_parts(self, skip: int = 0) -> Iterator[tuple[amazons.Record | None, Problem | None]]:
        """As for tile games, but nothing is kept of a faulty game."""
        return ((None, it) if isinstance(it, Problem) else (it, None) for it in self.records(skip))


def is_model(source: Source) -> bool:
    """Ours, or TDL2048+'s. Safetensors starts with its header's length, then JSON."""
    head = source.head(11)
    # A first game of 8,827 actions would start the same, but zeros would follow.
    return (head[4:10] == b'\0\0\0\0{"' and head[10:] != b"\0") or is_tdl(head)


def open_records(
    source: Source | SourceLike,
    game: GameLike | None,
    size: str | None,
    spawn: str | None,
    encoding: str | None = None,
) -> TileFile | AmazonsFile:
    source = Source.of(source, encoding)
    if isinstance(game, str):
        game = one_of("game", game.strip(), (*BUILT_IN, AMAZONS))
    if not source.size:
        raise InputError(f"{source.name} is empty.")
    if is_model(source):
        raise InputError(f"{source.name} is a model, not a file of games.")
    if format_of(source):
        if game == AMAZONS:
            raise InputError(f"{source.name} holds tile games, not Amazons.", "Leave out --game.")
        return TileFile(source, game, size, spawn)
    file = AmazonsFile(source, size)
    if game not in (None, AMAZONS) or spawn is not None:
        raise InputError(f"{source.name} holds games of Amazons.", "Leave out --game and --spawn.")
    return file


def read(
    source: SourceLike,
    game: GameLike | None = None,
    *,
    size: str | None = None,
    spawn: str | None = None,
    encoding: str | None = None,
) -> Iterator[AnyRecord | Problem]:
    """One entry for each game of a file, in order: its record, or else its `Problem`.

    `source` is a path or the file's bytes. `game`, `size`, `spawn` and `encoding` are needed only
    where the file does not show them. An unfinished game is a record like any other.
    """
    return open_records(source, game, size, spawn, encoding).records()


def read_game(
    source: SourceLike,
    index: int = 1,
    game: GameLike | None = None,
    *,
    size: str | None = None,
    spawn: str | None = None,
    encoding: str | None = None,
) -> AnyRecord:
    """One game of a file, counted from 1."""
    file = open_records(source, game, size, spawn, encoding)
    record, problem = legal_part(file, index)
    if problem:
        raise InputError(f"{file.name}: {problem}")
    return record


def legal_part(file: TileFile | AmazonsFile, index: int) -> tuple[AnyRecord, Problem | None]:
    """One game; or the moves before its first fault, with that problem."""
    index = whole_number("The game's number", index, 1)
    record, problem = next(file.legal_parts(skip=index - 1), (None, None))
    if record is None:
        raise InputError(
            f"{file.name}: {problem}" if problem else f"{file.name} has fewer than {index:,} games."
        )
    return record, problem
