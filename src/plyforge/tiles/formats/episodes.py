"""The course framework's text records: a line `PLAYER:SPAWNER@ms|ACTIONS|WINNER@ms` per game."""

import re
from collections.abc import Iterator

import numpy as np

from plyforge.core.errors import InputError, quote
from plyforge.core.sources import Source
from plyforge.core.textio import one_line
from plyforge.tiles.formats.actions import (
    COURSE_CELLS,
    Batch,
    GameActions,
    Label,
    damaged,
    in_batches,
)
from plyforge.tiles.formats.scanning import SLIDES, scan_actions

LONGEST_LINE = 64 << 20

_GAME = re.compile(r"(?i)@\s*+[0-9]++\s*+\||[0-9a-f][1-9]\s*+#[urdl]")
_SPAWN = "[0-9a-f][1-9]"
_OPENING = re.compile(rf"(?i)@[0-9]++\|(?:{_SPAWN}|\|)|{_SPAWN}{_SPAWN}#[urdl]{_SPAWN}")
_COMMENT = re.compile(r"#|//|\W*+$")
_SEPARATOR = re.compile(r'@ *+[0-9]++"? *+([|;,\t])')  # a spreadsheet may have changed it
_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_CODES = [cell + rank for rank in _DIGITS for cell in _DIGITS[:COURSE_CELLS]]
_CODES[: len(SLIDES)] = [f"#{slide}" for slide in SLIDES]


def is_episodes(head: str) -> bool:
    return _OPENING.search(re.sub(r"\s|\([0-9]++\)|\[[0-9]++\]", "", head)) is not None


def read_episodes(source: Source) -> Iterator[Batch]:
    return in_batches(_games(source))


def _games(source: Source) -> Iterator[tuple[GameActions, float]]:
    begun = False
    for number, line, fraction in source.lines(LONGEST_LINE):
        line = line.strip().strip("\ufeff\x1a")
        # Whatever comes before the first game is a title.
        if not _GAME.search(line) and (_COMMENT.match(line) or not begun):
            continue
        begun = True
        try:
            yield _parse(line), fraction
        except InputError as error:
            yield damaged(number, error), fraction


def _parse(line: str) -> GameActions:
    separator = found[1] if (found := _SEPARATOR.search(line)) and "|" not in line else "|"
    head, *parts = (part.strip('"') for part in line.rstrip(separator).split(separator, 3))
    if not parts and "@" not in head:  # the actions alone
        return _actions(head)
    if len(parts) != 2:
        raise InputError("it is cut short, or not PLAYER:SPAWNER@ms|ACTIONS|WINNER@ms.")
    (players, began), (winner, ended) = _stamp(head), _stamp(parts[1])
    player, _, spawner = players.partition(":")
    label = Label(player.strip(), spawner.strip(), winner)
    return _actions(parts[0])._replace(label=label, times=(began, ended))


def _stamp(text: str) -> tuple[str, int]:
    name, at, time = text.rpartition("@")
    if not at or not re.fullmatch(r"[0-9]{1,20}", time.strip()) or int(time.strip()) >= 2**64:
        raise InputError(f"{quote(text)} is not a name, @ and a time in ms.")
    return name.strip(), int(time.strip())


def _actions(text: str) -> GameActions:
    codes = "".join(text.split()).encode("ascii", "replace").upper()
    room = len(codes) // 2
    actions, (rewards, durations) = np.empty(room, np.int16), np.empty((2, room), np.int64)
    count, end = scan_actions(np.frombuffer(codes, np.uint8), actions, rewards, durations)
    if end < len(codes):
        rest = quote(codes[end : end + 13].decode(), 12)
        raise InputError(f"{rest}, after {count:,} actions, is not a slide or a spawn.")
    return GameActions(actions[:count], rewards=rewards[:count], durations=durations[:count])


def episode_lines(batch: Batch) -> Iterator[str]:
    """The lines of legal games, with each action's reward in `batch.rewards`."""
    fields = batch.entries[["start", "end", "began", "ended", "label"]].tolist()
    for start, end, began, ended, label in fields:
        codes = [_CODES[action] for action in batch.actions[start:end].tolist()]
        for numbers, opening, closing in ((batch.rewards, "[", "]"), (batch.durations, "(", ")")):
            places = np.flatnonzero(numbers[start:end] > 0)
            for place, number in zip(
                places.tolist(), numbers[start + places].tolist(), strict=True
            ):
                codes[place] += f"{opening}{number}{closing}"
        player, spawner, winner = (
            re.sub("[|@]", "_", one_line(n)) for n in batch.labels[label][:3]
        )
        yield f"{player.replace(':', '_')}:{spawner}@{began}|{''.join(codes)}|{winner}@{ended}\n"
