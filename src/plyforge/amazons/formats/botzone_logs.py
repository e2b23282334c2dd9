"""Botzone's JSON as records: a match's log, or the request that holds a game so far."""

import re
from collections.abc import Iterator
from typing import Any

from plyforge.amazons.formats import botzone
from plyforge.amazons.formats.legality import BadMove, played_from, read_each
from plyforge.amazons.formats.record import FORFEIT, TIME, Record
from plyforge.amazons.moves import Move, Side
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError
from plyforge.core.jsontext import NestingError, parse_json_at
from plyforge.core.verdicts import Problem

_SIDES = {"0": Side.WHITE, "1": Side.BLACK}
_OPENING = re.compile(r'(?:\[\s*+)?\{\s*+"')
_START = re.compile(r"\S")


def is_botzone(text: str) -> bool:
    return bool(_OPENING.search(text)) and ('"requests"' in text or '"verdict"' in text)


def botzone_games(text: str) -> Iterator[Record | Problem]:
    return read_each(_documents(text), _record)


def _documents(text: str) -> Iterator[Any]:
    end = opening.start() if (opening := _OPENING.search(text)) else 0  # after any title
    while start := _START.search(text, end):
        try:
            document, end = parse_json_at(text, start.start())
        except ValueError as error:
            cause = error if isinstance(error, NestingError) else "its JSON is cut short or damaged"
            yield InputError(f"{cause}.")
            return
        yield document


def _record(document: Any) -> Record:
    try:
        if isinstance(document, dict) and "requests" in document:
            first, *turns = botzone.read_history(document)
            final = _played(turns if first is None else [first, *turns])
            return Record(final.origin, final.moves, winner=final.winner)
        return _match(document["log"] if isinstance(document, dict) else document)
    except (AttributeError, LookupError, TypeError):
        raise InputError("it is neither the log of a Botzone match nor a request.") from None


def _match(log: list[Any]) -> Record:
    """The judge's entries and the bots' alternate. The winner scores 2."""
    answers = [
        entry[bot] for entry in log if "output" not in entry for bot in _SIDES if bot in entry
    ]
    last = log[-1].get("output", {})
    scores = last["content"] if last.get("command") == "finish" else {}
    winner = next((side for bot, side in _SIDES.items() if scores.get(bot) == 2), None)
    try:
        final = _played(answers)
        reason = "" if final.is_over or winner is None else FORFEIT
    except BadMove as illegal:
        final = _played(answers[: illegal.number - 1])
        if illegal.number < len(answers) or winner is not final.turn.other:
            raise
        reason = "" if final.is_over else TIME if answers[-1].get("verdict") == "TLE" else FORFEIT
    unread = ("the bots' times and messages",)
    return Record(
        final.origin, final.moves, winner=winner or final.winner, reason=reason, unread=unread
    )


def _played(turns: list[Any]) -> Position:
    return played_from([Position.start(botzone.SIZE)], turns, _move)


def _move(_position: Position, turn: Any) -> Move:
    if isinstance(turn, dict):  # a bot's entry in a log
        answer = turn.get("response", turn.get("content"))
        turn = botzone.read_turn(answer) if isinstance(answer, str) else botzone.read_fields(answer)
    if not isinstance(turn, Move):
        raise InputError("the bot answers that it has no move.")
    return turn
