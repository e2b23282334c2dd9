"""Our own records: JSON Lines, in which each line is a whole game and names its rules."""

import functools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, quote
from plyforge.core.jsontext import parse_json
from plyforge.core.sources import Source
from plyforge.tiles.formats.actions import (
    NOT_RECORDED,
    OPENING_TILES,
    Batch,
    GameActions,
    Label,
    damaged,
    in_batches,
    interleaved,
    parted,
    spawn_action,
    spawn_cell,
    spawn_rank,
)
from plyforge.tiles.formats.episodes import LONGEST_LINE
from plyforge.tiles.formats.metadata import describe_game, described_game
from plyforge.tiles.formats.scanning import SLIDES
from plyforge.tiles.rules import Game, format_spawn

FORMAT, VERSION = "plyforge-tiles", 1

_GAME_KEYS = ("game", "size", "spawn", "rules")
_NAMES = ("player", "spawner", "winner")
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, OverflowError)


def is_game_lines(head: str) -> bool:
    return f'"{FORMAT}"' in head and "{" in head


def stated_game(source: Source) -> Game:
    """That of the first line that can be read."""
    causes: list[str] = []
    for number, line, _ in _lines(source):
        try:
            return _game(_object(line))
        except _DAMAGE as error:
            causes = causes or [f"Line {number} cannot be read: {_cause(error)}"]
    raise InputError(f"{source.name} holds no whole game.", *causes)


def read_game_lines(source: Source, game: Game) -> Iterator[Batch]:
    def games() -> Iterator[tuple[GameActions, float]]:
        for number, line, fraction in _lines(source):
            try:
                yield _actions(_object(line), game), fraction
            except _DAMAGE as error:
                yield damaged(number, _cause(error)), fraction

    return in_batches(games())


def _lines(source: Source) -> Iterator[tuple[int, str, float]]:
    """Whatever comes before the first game is a title."""
    begun = False
    for number, line, fraction in source.lines(LONGEST_LINE):
        begun |= "{" in line
        if begun and (line := line.strip().strip("\ufeff\x1a")):
            yield number, line, fraction


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"its JSON is cut short or damaged at character {error.pos + 1}."
    if isinstance(error, KeyError):
        return f"it lacks {quote(error.args[0])}."
    return str(error) if isinstance(error, InputError) else "one of its values has the wrong form."


def _object(line: str) -> dict[str, Any]:
    found = dict(parse_json(line))
    if found["format"] != FORMAT:
        raise InputError(f"its format is not {FORMAT}.")
    if whole_number("Its version", found["version"], 1) > VERSION:
        raise InputError(f"it has version {found['version']}. Upgrade Plyforge.")
    return found


def _game(found: dict[str, Any]) -> Game:
    return _described(tuple((key, str(found[key])) for key in _GAME_KEYS if key in found))


@functools.lru_cache(maxsize=4)
def _described(facts: tuple[tuple[str, str], ...]) -> Game:
    return described_game(dict(facts))


def _actions(found: dict[str, Any], game: Game) -> GameActions:
    if (own := _game(found)) != game:
        raise InputError(
            f"it is a game of {own} with the odds {format_spawn(own)}, unlike the file's first. "
            "Put it in a file of its own."
        )
    start = _integers(found["start"]) if "start" in found else None
    if start is not None and (start.shape != (game.rows, game.columns) or not start.any()):
        raise InputError(f"its start is not a {game.size} board with tiles on it.")
    set_up = [] if start is None else [(at, face) for at, face in enumerate(start.flat) if face]
    cells, faces = _integers([*set_up, *found["spawns"]] or np.zeros((0, 2), int)).T
    known = np.array(game.rules.faces)
    for face in faces[~np.isin(faces, known)][:1]:
        raise InputError(f"{game.name} has no tile {face}.")
    for cell in cells[cells >= game.cells][:1]:
        raise InputError(f"a tile spawns on cell {cell}, which is off the {game.size} board.")
    moves, opening = [*map(SLIDES.index, found["moves"].upper())], len(set_up) or OPENING_TILES
    if len(cells) > opening + len(moves) or (moves and len(cells) < opening + len(moves) - 1):
        raise InputError(f"it has {len(moves):,} moves, and {len(found['spawns']):,} spawns.")
    actions = interleaved(spawn_action(cells, np.searchsorted(known, faces) + 1), moves, opening)
    durations = None
    if found.get("durations"):
        durations = _integers([0] * len(set_up) + found["durations"]).reshape(len(actions))
    named = {key: found[key] for key in _NAMES if found.get(key) is not None}
    player, spawner, winner = (str(named.get(key, Label._field_defaults[key])) for key in _NAMES)
    seed = whole_number("Its seed", found["seed"], 0, 2**63 - 1) if "seed" in found else None
    began, ended = (whole_number("A time", at, 0, 2**64 - 1) for at in found.get("times", (0, 0)))
    number = whole_number("Its number", found.get("number", NOT_RECORDED), NOT_RECORDED, 2**63 - 1)
    label = Label(player, spawner, winner, seed=seed)
    return GameActions(actions, label, (began, ended), None, durations, len(set_up), number)


def _integers(values: Any) -> Any:
    array = np.array(values)
    if array.dtype.kind != "i" or array.min(initial=0) < 0:
        raise ValueError
    return array


def game_lines(game: Game, batch: Batch) -> Iterator[str]:
    head, faces = (
        {"format": FORMAT, "version": VERSION, **describe_game(game)},
        (0, *game.rules.faces),
    )
    fields = ["start", "end", "began", "ended", "label", "number", "set_up"]
    for start, end, began, ended, at, number, set_up in batch.entries[fields].tolist():
        label, durations = batch.labels[at], batch.durations[start + set_up : end]
        spawns, moves = parted(batch.actions[start:end], set_up or OPENING_TILES)
        tiles = np.stack([spawn_cell(spawns), np.take(faces, spawn_rank(spawns))], axis=1)
        board = np.zeros(game.cells, np.int64)
        board[tiles[:set_up, 0]] = tiles[:set_up, 1]
        facts = {
            **dict(zip(_NAMES, label, strict=False)),
            "seed": label.seed,
            "number": None if number == NOT_RECORDED else number,
            "times": [began, ended] if began or ended else None,
            "start": board.reshape(game.rows, -1).tolist() if set_up else None,
            "moves": "".join(SLIDES[move] for move in moves.tolist()),
            "spawns": tiles[set_up:].tolist(),
            "durations": durations.tolist() if durations.any() else None,
        }
        given = {key: value for key, value in facts.items() if value is not None}
        yield json.dumps(head | given, separators=(",", ":")) + "\n"
