"""The records of the Chinese Computer Games Championship, as its entrants' programs write them.

A header, `#[AM][first team][second team][result][time and place][event];`, then numbered lines of
two moves, such as `1 d1d7(g7) g10g8(i6)`.
"""

import dataclasses
import re
from collections.abc import Iterator

from plyforge.amazons.fen import find_fen
from plyforge.amazons.formats.legality import read_each
from plyforge.amazons.formats.movelist import (
    MoveList,
    continues_game,
    follows_game,
    has_moves,
    numbered_lines,
    opens_with_move,
    plain_line,
)
from plyforge.amazons.formats.record import Record
from plyforge.amazons.moves import Side
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError
from plyforge.core.textio import one_line
from plyforge.core.verdicts import Problem

CHARSET = "gb18030"  # entrants' programs read GBK, of which this is the whole form

_RESULTS = {Side.WHITE: "先手胜", Side.BLACK: "后手胜", None: "先/后手胜"}
_RESULT = re.compile(r"([先后後])手?\s*(/\s*[先后後]手?\s*)?[胜勝]")
_OPEN, _CLOSE = r"\[\uff3b\u3010", r"\]\uff3d\u3011"  # with the brackets of Chinese keyboards
_PLAIN = f"[^{_OPEN}{_CLOSE}]"
_NESTED = f"(?>{_PLAIN}++|[{_OPEN}]{_PLAIN}*+[{_CLOSE}])*+"  # a name may hold brackets of its own
_FIELD = re.compile(rf"\s*+[{_OPEN}]({_NESTED}|[^{_CLOSE}]*+)[{_CLOSE}]")
_HEAD = re.compile(rf"(?i)\ufeff?\s*+[#\uff03]?\s*+[{_OPEN}]\s*+AM\s*+[{_CLOSE}]")
_YEAR = re.compile(r"[0-9]{4}")
_FIELDS = 5


def is_championship(text: str) -> bool:
    return any(map(_HEAD.match, text.splitlines()))


def championship_games(text: str) -> Iterator[Record | Problem]:
    return read_each(_split(text), _record)


def _split(text: str) -> Iterator[tuple[list[str], MoveList]]:
    """Each game's fields and moves."""
    fields: list[str] = []
    game = None
    for line in text.splitlines():
        head = _HEAD.match(line)
        if head:
            if game:
                yield fields, game
            fields, game, end = [], MoveList(), head.end()
            while found := _FIELD.match(line, end):
                fields, end = [*fields, found[1].strip()][:_FIELDS], found.end()
            line = line[end:] if opens_with_move(line[end:]) else ""  # or else it is a note
        line = plain_line(line)
        if game and not game.moves and (start := find_fen(line)):
            _, game.fen, line = start
        if game and len(game.moves) > 1 and follows_game(game, line):  # its header is missing
            yield fields, game
            fields, game = [], None
        if has_moves(line) or (game and continues_game(game, line)):
            game = game or MoveList()
            game.add_line(line)
    if game:
        yield fields, game


def _record(game: tuple[list[str], MoveList]) -> Record:
    fields, listed = game
    # If fields are missing, the result shows where the others belong.
    results = {at: found for at, text in enumerate(fields) if (found := _RESULT.fullmatch(text))}
    at = next((at for at in (2, 1, 0) if at in results), 2)
    white, black, *_ = *fields[:at], "", ""
    # With no result, a year shows that the time and place have moved up.
    moved_up = at not in results and len(fields) < _FIELDS and _YEAR.search("".join(fields[2:3]))
    place, event, *_ = *fields[at if moved_up else at + 1 :], "", ""
    record = listed.record((Position.start(),))
    if at in results and not results[at][2]:
        winner = Side.WHITE if results[at][1] == "先" else Side.BLACK
        record = dataclasses.replace(record, winner=winner)
    return dataclasses.replace(record, white=white, black=black, place=place, event=event)


def championship_text(record: Record) -> str:
    if record.start != Position.start():
        raise InputError("The championship's games start from the standard start on 10x10.")
    place = f"{record.date} {record.place}"
    fields = ("AM", record.white, record.black, _RESULTS[record.winner], place, record.event)
    plain = (re.sub(f"[{_CLOSE}]", ")", re.sub(f"[{_OPEN}]", "(", one_line(f))) for f in fields)
    moves = [f"{amazon}{landing}({arrow})" for amazon, landing, arrow in record.moves]
    return "\n".join([f"#[{']['.join(plain)}];", *numbered_lines(moves, ""), ""])
