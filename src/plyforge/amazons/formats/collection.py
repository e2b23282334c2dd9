"""A file of Amazons games in any format."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from plyforge.amazons.formats.championship import (
    championship_games,
    championship_text,
    is_championship,
)
from plyforge.amazons.formats.legality import CROSS
from plyforge.amazons.formats.movelist import DEFAULT_STARTS, list_games, list_text, lists_in
from plyforge.amazons.formats.record import Record
from plyforge.amazons.formats.sgf import is_little_golem, little_golem_text, sgf_games, sgf_text
from plyforge.amazons.formats.trees import main_lines
from plyforge.amazons.moves import board_size
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError
from plyforge.core.textio import decoded
from plyforge.core.verdicts import Problem

SGF, LITTLE_GOLEM, CHAMPIONSHIP, MOVES = "sgf", "little-golem", "championship", "moves"

# Each raises an `InputError` for a game that its format cannot hold.
WRITERS: dict[str, Callable[[Record], str]] = {
    SGF: sgf_text,
    LITTLE_GOLEM: little_golem_text,
    CHAMPIONSHIP: championship_text,
    MOVES: list_text,
}

_SGF_GAME = re.compile(r"\(\s*+;\s*+[A-Za-z;]++\s*+\[")


def format_of(data: bytes) -> str | None:
    """None for a file that holds no Amazons game."""
    text = decoded(data)
    found = _SGF_GAME.search(text)
    if is_championship(text[: found.start()] if found else text):
        return CHAMPIONSHIP
    if found and next(main_lines(data), None):
        first = next((game for game in main_lines(data) if isinstance(game, list)), None)
        return LITTLE_GOLEM if first and is_little_golem(first) else SGF
    return MOVES if any(lists_in(text)) else None


def games_in(data: bytes, format: str, size: str | None = None) -> Iterator[Record | Problem]:
    """At least one game. Only a plain list needs `size`, and only if that is not 6, 8 or 10."""
    if format == CHAMPIONSHIP:
        return championship_games(decoded(data))
    if format == MOVES:
        starts: tuple[Position, ...] = DEFAULT_STARTS
        if size is not None:
            start = Position.start(board_size(size))
            starts = (start, CROSS) if start.size == CROSS.size else (start,)
        return list_games(decoded(data), starts)
    return sgf_games(data)


def format_for(path: Path, games: Iterable[Record], source: str = SGF) -> str:
    """Text keeps its format. From SGF it is Little Golem's, if that can hold all the games."""
    suffix = path.suffix.lower()
    if suffix not in (".sgf", ".txt"):
        raise InputError(f"Cannot tell a format from {path}. End it in .sgf or .txt, or give --to.")
    if suffix == ".sgf" or source != SGF:
        return SGF if suffix == ".sgf" else source
    return LITTLE_GOLEM if all(game.start in (Position.start(), CROSS) for game in games) else MOVES
