"""The API's records, to and from the library's."""

import functools
import itertools
from dataclasses import dataclass

from plyforge import amazons, tiles
from plyforge.core.errors import InputError
from plyforge.records.reading import AMAZONS, AnyRecord
from plyforge.tiles.rules import format_spawn
from plyforge.web import limits
from plyforge.web.api.tiles import board_of, direction
from plyforge.web.schemas.common import LONGEST_TEXT
from plyforge.web.schemas.records import AmazonsRecord, TileRecord

_CAPTIONS = ("white", "black", "reason", "event", "date", "place", "comment")
_OPENING_TILES = 2


@dataclass(frozen=True, kw_only=True)
class Stretch(tiles.Record):
    """A record that may begin on any board. Its `spawns` are only those after its moves."""

    start: tiles.Board

    @functools.cached_property
    def steps(self) -> list[tuple[tiles.Board, int]]:
        """The start, and then the board and the reward after each move."""
        steps = [(self.start, 0)]
        for number, (move, spawn) in enumerate(itertools.zip_longest(self.moves, self.spawns), 1):
            try:
                after, reward = steps[-1][0].slide(move)
                steps.append((after.place(*spawn) if spawn else after, reward))
            except InputError as error:
                raise InputError(f"Move {number}: {error}") from None
        return steps

    @functools.cached_property
    def boards(self) -> tuple[tiles.Board, ...]:
        return tuple(board for board, _ in self.steps)

    def whole_game(self) -> tiles.Record:
        opening = [(cell, face) for cell, face in enumerate(self.start.faces) if face]
        if len(opening) != _OPENING_TILES:
            raise InputError(
                f"A file holds a game from its first two tiles, and this one starts with "
                f"{len(opening)}. Share its address instead."
            )
        spawns = (*opening, *self.spawns)
        return tiles.Record(self.game, spawns, self.moves, self.player, self.spawner, self.spawner)


def stretch_of(given: TileRecord) -> Stretch:
    if len(given.moves) - len(given.spawns) not in (0, 1):
        raise InputError(
            f"The record has {len(given.moves)} moves and {len(given.spawns)} spawns. "
            "Give one spawn after each move."
        )
    start = board_of(given, given.start)
    spawns = tuple((tile.cell, tile.face) for tile in given.spawns)
    moves = tuple(map(tiles.Move.parse, given.moves))
    return Stretch(start.game, spawns, moves, given.player, given.spawner, start=start)


def amazons_record(given: AmazonsRecord) -> amazons.Record:
    start = amazons.Position.parse(given.start)
    final = functools.reduce(amazons.Position.play, given.moves, start)
    winner = amazons.Side(given.winner) if given.winner else final.winner
    captions = {key: getattr(given, key) for key in _CAPTIONS}
    return amazons.Record(start, final.moves, winner=winner, **captions)


def schema_of(record: AnyRecord) -> TileRecord | AmazonsRecord:
    if isinstance(record, amazons.Record):
        return AmazonsRecord.model_validate(
            {key: getattr(record, key)[:LONGEST_TEXT] for key in _CAPTIONS}
            | {"game": AMAZONS, "start": record.start.fen, "moves": list(map(str, record.moves))}
            | {"winner": record.winner and record.winner.value}
        )
    if len(record.moves) > limits.MOST_MOVES:
        raise InputError(
            f"The game has {len(record.moves):,} moves, and the server takes "
            f"{limits.MOST_MOVES:,}. Use `plyforge review`."
        )
    game, later = record.game, record.spawns[_OPENING_TILES:]
    opening = tiles.Record(game, record.spawns[:_OPENING_TILES], ())
    return TileRecord.model_validate(
        {
            "game": game.name,
            "spawn": None if game.spawn == tiles.Game(game.rules).spawn else format_spawn(game),
            "start": opening.final.rows,
            "moves": list(map(direction, record.moves)),
            "spawns": [{"cell": cell, "face": face} for cell, face in later],
            "player": record.player[:LONGEST_TEXT],
            "spawner": record.spawner[:LONGEST_TEXT],
        }
    )
