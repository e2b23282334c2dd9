"""A file of Amazons games in any format."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from plyforge.amazons.diagrams import drawn_rows
from plyforge.amazons.formats import annotations
from plyforge.amazons.formats.botzone_logs import botzone_games, is_botzone
from plyforge.amazons.formats.championship import (
    CHARSET,
    championship_games,
    championship_text,
    is_championship,
)
from plyforge.amazons.formats.legality import CROSS
from plyforge.amazons.formats.movelist import DEFAULT_STARTS, list_games, list_text, lists_in
from plyforge.amazons.formats.record import RESIGNATION, Record
from plyforge.amazons.formats.sgf import is_little_golem, little_golem_text, sgf_games, sgf_text
from plyforge.amazons.formats.trees import game_trees, in_utf8, main_line
from plyforge.amazons.moves import board_size
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError, quote
from plyforge.core.textio import decoded
from plyforge.core.verdicts import Problem

SGF, LITTLE_GOLEM, CHAMPIONSHIP, MOVES = "sgf", "little-golem", "championship", "moves"
BOTZONE = "botzone"  # which is only read

# Each raises an `InputError` for a game that its format cannot hold.
WRITERS: dict[str, Callable[[Record], bytes]] = {
    SGF: lambda record: sgf_text(record).encode(),
    LITTLE_GOLEM: lambda record: little_golem_text(record).encode(),
    CHAMPIONSHIP: lambda record: championship_text(record).encode(CHARSET),
    MOVES: lambda record: list_text(record).encode(),
}

_SGF_GAME = re.compile(r"\(\s*+;\s*+[A-Za-z;]++\s*+\[")


class Collection:
    """`format` is None if the data holds no Amazons game."""

    def __init__(self, data: bytes, encoding: str | None = None) -> None:
        self.text = decoded(data, encoding)
        self.format: str | None = None
        found = _SGF_GAME.search(self.text)
        if is_championship(self.text[: found.start()] if found else self.text):
            self.format = CHAMPIONSHIP
        elif found:
            self._sgf = in_utf8(data, encoding)
            self.format = _dialect(self._sgf)
        if self.format is None:
            self.format = (
                BOTZONE if is_botzone(self.text) else MOVES if any(lists_in(self.text)) else None
            )

    def games(self, size: str | None = None) -> Iterator[Record | Problem]:
        """At least one. Only a plain list needs `size`, and only if that is not 6, 8 or 10."""
        if self.format == CHAMPIONSHIP:
            return championship_games(self.text)
        if self.format == BOTZONE:
            return botzone_games(self.text)
        if self.format == MOVES:
            starts: tuple[Position, ...] = DEFAULT_STARTS
            if size is not None:
                start = Position.start(board_size(size))
                starts = (start, CROSS) if start.size == CROSS.size else (start,)
            return list_games(self.text, starts)
        return sgf_games(self._sgf)

    def position(self, name: str, size: str | None = None) -> Position:
        """Where its only game ends; or else its FEN or its drawing."""
        if self.format is None:
            return Position.parse(self.text)
        if self.format == MOVES and (rows := drawn_rows(self.text)):
            _require_same_board(name, rows, next(lists_in(self.text)).fen)
        games = self.games(size)
        game = next(games)
        if others := sum(1 for _ in games):
            raise InputError(f"{name} holds {others + 1:,} games or positions. Give one.")
        if isinstance(game, Problem):
            raise InputError(
                f"Move {game.move} of {name}: {game.reason}" if game.move else game.reason
            )
        return game.final


def position_in(text: str, size: str | None = None) -> Position:
    """From text that a person typed or pasted: a FEN, a drawing or a game."""
    return Collection(text.encode(errors="replace"), "utf-8").position(quote(text), size)


def _require_same_board(name: str, rows: list[str], fen: str) -> None:
    """A drawing may illustrate a FEN. As the start of a list of moves, it would be lost."""
    if not fen:
        raise InputError(f"{name} has both a drawing and moves.", "Give the moves with --moves.")
    start = Position.parse(fen)
    try:
        drawn = Position.parse("\n".join([*rows, f"{start.turn} to move"]))
    except InputError:  # with marks or a legend, it is only a picture
        return
    if drawn != start:
        raise InputError(f"{name} has a FEN and a drawing that differ. Give one.")


def _dialect(data: bytes) -> str | None:
    format = None
    for tree in game_trees(data):
        if isinstance(tree, list):
            return LITTLE_GOLEM if is_little_golem(main_line(tree)) else SGF
        format = SGF
    return format


def dropped(record: Record, format: str) -> set[str]:
    """What a format has no place for, in words."""
    lost = set(record.unread)
    if format in (SGF, LITTLE_GOLEM):
        return lost
    facts = {"sources": record.source, "comments": record.comment}
    if format == MOVES:
        facts |= {"players' names": record.white + record.black, "events": record.event}
        facts |= {"dates": record.date, "places": record.place}
    if format != MOVES or record.reason != RESIGNATION:
        facts["how games were won"] = record.reason
    return (
        lost
        | {name for name, text in facts.items() if text}
        | annotations.kinds_in(record.annotations)
    )


def format_for(path: Path, games: Iterable[Record], source: str = SGF) -> str:
    """Text keeps its format. From SGF it is Little Golem's, if that can hold all the games."""
    suffix = path.suffix.lower()
    if suffix not in (".sgf", ".txt"):
        raise InputError(f"Cannot tell a format from {path}. End it in .sgf or .txt, or give --to.")
    if suffix == ".sgf" or source in WRITERS.keys() - {SGF}:
        return SGF if suffix == ".sgf" else source
    return LITTLE_GOLEM if all(game.start in (Position.start(), CROSS) for game in games) else MOVES
