"""Botzone's messages. Its first mover, called Black, is our White: x is the file, y the rank."""

import json
import re
from collections.abc import Sequence
from typing import Any

from plyforge.amazons.moves import Move, Square
from plyforge.core.errors import InputError, quote
from plyforge.core.jsontext import parse_json

SIZE = 8
KEEP_RUNNING = ">>>BOTZONE_REQUEST_KEEP_RUNNING<<<"
SIMPLE, JSON = "simple", "json"

Turn = Move | None  # None is the first mover's first request, or the answer of a bot with no move

_KEYS = ("x0", "y0", "x1", "y1", "x2", "y2")
_NO_MOVE = [-1] * len(_KEYS)


def form_of(line: str) -> str:
    return JSON if line.lstrip().startswith("{") else SIMPLE


def write_turn(turn: Turn, form: str) -> str:
    return json.dumps(_fields(turn)) if form == JSON else " ".join(map(str, _fields(turn).values()))


def write_answer(turn: Turn, form: str) -> str:
    return json.dumps({"response": _fields(turn)}) if form == JSON else write_turn(turn, form)


def write_history(moves: Sequence[Move], form: str, saved: dict[str, Any]) -> list[str]:
    """The input of a bot that has just started, and must play the next move."""
    turns: list[Turn] = [*moves] if len(moves) % 2 else [None, *moves]
    if form == JSON:
        fields = [*map(_fields, turns)]
        return [json.dumps({"requests": fields[::2], "responses": fields[1::2], **saved})]
    numbers = [write_turn(turn, form) for turn in turns]
    return [str(len(turns) // 2 + 1), *numbers, *saved.values()]


def read_turn(line: str) -> Turn:
    words = line.split()
    numbers = [int(word) if re.fullmatch(r"-?[0-9]{1,9}", word) else word for word in words]
    return _turn(numbers, line)


def read_object(line: str) -> dict[str, Any]:
    try:
        message = parse_json(line)
    except ValueError:
        message = None
    if not isinstance(message, dict):
        raise InputError(f"{quote(line)} is not a JSON object.")
    return message


def read_fields(fields: Any) -> Turn:
    if not isinstance(fields, dict) or not fields.keys() >= set(_KEYS):
        raise InputError(f"{quote(fields)} is not a move: it needs the keys {', '.join(_KEYS)}.")
    return _turn([fields[key] for key in _KEYS], fields)


def read_history(message: dict[str, Any]) -> list[Turn]:
    """The requests and responses of the JSON form, in turn."""
    requests, responses = message["requests"], message.get("responses") or []
    lists = isinstance(requests, list) and isinstance(responses, list)
    if not lists or len(requests) != len(responses) + 1:
        raise InputError("requests and responses must be lists, the first longer by one.")
    earlier = [fields for pair in zip(requests, responses, strict=False) for fields in pair]
    return [read_fields(fields) for fields in (*earlier, requests[-1])]


def read_limits(message: dict[str, Any]) -> tuple[float | None, float | None]:
    """A request's seconds and bytes. The site may give them as text, or leave them empty."""

    def limit(key: str) -> float | None:
        text = str(message.get(key))
        return float(text) if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", text) else None

    megabytes = limit("memory_limit")
    return limit("time_limit"), megabytes and megabytes * 10**6


def read_answer(line: str, form: str) -> Turn:
    return read_fields(read_object(line).get("response")) if form == JSON else read_turn(line)


def read_saved(output: Sequence[str], form: str) -> dict[str, Any]:
    """What a bot's output asks to be given back on its next turn."""
    if form == JSON:
        answer = read_object(output[0])
        return {key: answer.get(key, "") for key in ("data", "globaldata")}
    _answer, _debug, data, global_data, *_ = *output, "", "", ""
    return {"data": data, "globaldata": global_data}


def _fields(turn: Turn) -> dict[str, int]:
    numbers = _NO_MOVE if turn is None else [number for square in turn for number in square]
    return dict(zip(_KEYS, numbers, strict=True))


def _turn(numbers: list[Any], shown: object) -> Turn:
    if numbers == _NO_MOVE:
        return None
    if len(numbers) != len(_KEYS) or not all(type(n) is int and 0 <= n < SIZE for n in numbers):
        raise InputError(f"{quote(shown)} is not a move, which is six numbers from 0 to 7.")
    return Move(*map(Square, numbers[::2], numbers[1::2]))
