"""The API's records, to and from the library's."""

import base64
import functools
import zlib

from plyforge import amazons, records, tiles
from plyforge.core.errors import InputError
from plyforge.records.reading import AMAZONS, AnyRecord
from plyforge.tiles.rules import format_spawn
from plyforge.web import limits
from plyforge.web.api.tiles import board_of, direction
from plyforge.web.schemas.common import LONGEST_TEXT
from plyforge.web.schemas.records import AmazonsRecord, TileRecord

_CAPTIONS = ("white", "black", "reason", "event", "date", "place", "comment")


def tile_record(given: TileRecord) -> tiles.Record:
    start = board_of(given, given.start)
    spawns = tuple((tile.cell, tile.face) for tile in given.spawns)
    moves = tuple(map(tiles.Move.parse, given.moves))
    player, spawner = given.player, given.spawner
    return tiles.Record(start.game, spawns, moves, player, spawner, winner=spawner, start=start)


def amazons_record(given: AmazonsRecord) -> amazons.Record:
    start = amazons.Position.parse(given.start)
    final = functools.reduce(amazons.Position.play, given.moves, start)
    winner = amazons.Side(given.winner) if given.winner else final.winner
    captions = {key: getattr(given, key) for key in _CAPTIONS}
    return amazons.Record(start, final.moves, winner=winner, **captions)


def whole_record(given: TileRecord | AmazonsRecord) -> AnyRecord:
    """With its comments, variations, clocks and seed, if it came from a file that had them."""
    if given.original:
        original = records.read_game(_unpacked(given.original))
        if _fields_of(original) == given.model_copy(update={"original": ""}):
            return original
    return tile_record(given) if isinstance(given, TileRecord) else amazons_record(given)


def schema_of(record: AnyRecord) -> TileRecord | AmazonsRecord:
    fields, lossless = _fields_of(record), "jsonl" if isinstance(record, tiles.Record) else "sgf"
    file = records.to_bytes([record], lossless)
    if file != records.to_bytes([whole_record(fields)], lossless):
        fields.original = base64.urlsafe_b64encode(zlib.compress(file)).decode()
    return fields


def _unpacked(text: str) -> bytes:
    try:
        return zlib.decompressobj().decompress(base64.urlsafe_b64decode(text), limits.LARGEST_BODY)
    except (ValueError, zlib.error):
        raise InputError(
            "The copy of the game's file is damaged.", "Open the file again."
        ) from None


def _fields_of(record: AnyRecord) -> TileRecord | AmazonsRecord:
    if isinstance(record, amazons.Record):
        return AmazonsRecord.model_validate(
            {key: getattr(record, key)[:LONGEST_TEXT] for key in _CAPTIONS}
            | {"game": AMAZONS, "start": record.start.fen, "moves": list(map(str, record.moves))}
            | {"winner": record.winner and record.winner.value}
        )
    if len(record.moves) > limits.MOST_MOVES:
        raise InputError(
            f"The game has {len(record.moves):,} moves, and the server's limit is "
            f"{limits.MOST_MOVES:,}.",
            "Review it on the command line.",
        )
    game = record.game
    return TileRecord.model_validate(
        {
            "game": game.name,
            "spawn": None if game.spawn == tiles.Game(game.rules).spawn else format_spawn(game),
            "start": record.initial.rows,
            "moves": list(map(direction, record.moves)),
            "spawns": [{"cell": cell, "face": face} for cell, face in record.spawns_after_moves],
            "player": record.player[:LONGEST_TEXT],
            "spawner": record.spawner[:LONGEST_TEXT],
        }
    )
