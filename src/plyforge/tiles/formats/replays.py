"""The replays of 2048verse, and those of 2048league, which are also 2048verse's older form."""

import re
import string
from collections.abc import Iterator

import numpy as np

from plyforge.core.errors import InputError, quote
from plyforge.core.sources import Source
from plyforge.core.textio import decoded
from plyforge.tiles.formats.actions import (
    OPENING_TILES,
    Batch,
    GameActions,
    Label,
    damaged,
    in_batches,
    interleaved,
    spawn_action,
)
from plyforge.tiles.rules import Game, Move

_VERSE_DIGITS = string.digits + string.ascii_letters + "".join(map(chr, range(0xC0, 0x100))) + "¤¾"
_LEAGUE_DIGITS = "".join(map(chr, range(32, 127))) + "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø\u00d7ƒá"
_VERSE_SLIDES = np.array([Move.UP, Move.DOWN, Move.LEFT, Move.RIGHT])
_VERSE = re.compile(r"(\dx\d)-[^_\s]{1,20}_")
_LEAGUE = re.compile(r"(?:(\dx\d)[-_]?)?replay_(?:(\dx\d)_?)?")
# The alphabet tells which, even in a damaged file. A general detector guesses wrong.
_ENCODINGS, _SAMPLE_BYTES = ("utf-8", "cp1252", "utf-16", "utf-16-be"), 1 << 13
OFF_BOARD = 31
_FEWEST_BARE_STEPS = 16
_FOREIGN = re.compile(f"[^{re.escape(_VERSE_DIGITS + _LEAGUE_DIGITS)}\r\n]")


def replay_lines(data: bytes, encoding: str | None) -> list[str]:
    """A space is data, so only the line ends go; and a title, if the games have prefixes."""
    text = decoded(data, encoding or min(_ENCODINGS, key=lambda each: _foreign_share(data, each)))
    lines = re.findall(r"[^\r\n\x1a]+", text)
    return lines[next((at for at, line in enumerate(lines) if has_prefix(line)), 0) :]


def _foreign_share(data: bytes, encoding: str) -> float:
    text = decoded(data[:_SAMPLE_BYTES], encoding)
    return len(_FOREIGN.findall(text)) / (len(text) or 1)


def has_prefix(line: str) -> bool:
    return bool(_LEAGUE.match(line) or _VERSE.match(line))


def may_be_bare(line: str) -> bool:
    """Without its prefix, only playing it shows that a line is a replay."""
    is_prose = line.count(" ") > len(line) // 6 or line.startswith("(;")
    return len(line) >= _FEWEST_BARE_STEPS and not is_prose and {*line} <= {*_LEAGUE_DIGITS}


def stated_size(line: str) -> str | None:
    found = _LEAGUE.match(line) or _VERSE.match(line)
    return next(filter(None, found.groups()), None) if found else None


def read_replays(source: Source, game: Game) -> Iterator[Batch]:
    """A game to a line."""
    lines = replay_lines(source.whole(), source.encoding)

    def games() -> Iterator[tuple[GameActions, float]]:
        for number, line in enumerate(lines, 1):
            try:
                yield replay_actions(line, game), number / len(lines)
            except InputError as error:
                yield damaged(number, error), number / len(lines)

    return in_batches(games())


def replay_actions(line: str, game: Game) -> GameActions:
    if (size := stated_size(line)) not in (None, game.size):
        raise InputError(f"it is a game on {size}, not on {game.size}.")
    league = _LEAGUE.match(line)
    if not league and (verse := _VERSE.match(line)):
        digits, damage = _digits(line[verse.end() :].rstrip(), _VERSE_DIGITS)
        whole = len(digits) // 3 * 3
        damage = damage or ("the replay is cut short within this step" if len(digits) % 3 else "")
        steps = digits[:whole].reshape(-1, 3) @ np.array([1 << 14, 1 << 7, 1])
        slides, ranks = _VERSE_SLIDES[steps & 3], (steps >> 2 & 3) + 1
        rows, columns = steps >> 7 & 7, steps >> 4 & 7
    else:
        steps, damage = _digits(line[league.end() if league else 0 :], _LEAGUE_DIGITS)
        slides, ranks, rows, columns = steps >> 5, (steps >> 4 & 1) + 1, steps & 3, steps >> 2 & 3
    is_inside = (rows < game.rows) & (columns < game.columns)
    cells = np.where(is_inside, rows * game.columns + columns, OFF_BOARD)
    if damage and len(steps) < OPENING_TILES:
        raise InputError(f"{damage}.")
    actions = interleaved(spawn_action(cells, ranks), slides[OPENING_TILES:])
    return GameActions(actions, Label(damage=damage))


def _digits(text: str, alphabet: str) -> tuple[np.ndarray, str]:
    """Those before any foreign character, and what is wrong with that."""
    digits = np.fromiter(map(alphabet.find, text), np.int64, len(text))
    for place in np.flatnonzero(digits < 0)[:1]:
        return digits[:place], f"{quote(text[place])} is not a character of a replay"
    return digits, ""
