"""The result that may end a list: `1-0`, `0-1`, `*`, `1/2-1/2`, `resign` or `White resigns`."""

import re

from plyforge.amazons.formats.record import RESIGNATION, Record
from plyforge.amazons.moves import Side
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError

_SCORES = {"1-0": Side.WHITE, "0-1": Side.BLACK}
_PART = r"(?:(?:white|black) )?resign(?:s|ed)?|1-0|0-1|1[/\u2044]2-1[/\u2044]2|\*"
_RESULT = re.compile(
    rf"(?i)(?<![^\s,;])(?:\d++\.\s*+(?=\D))?(?:[({{\"]?(?:{_PART})\.?[)}}\"]?[\s,;]*+){{1,2}}$"
)


def split_result(line: str) -> tuple[str, list[str]]:
    """What comes before a line's result, and the parts of that, as in `0-1 (White resigns)`."""
    line = " ".join(line.replace("\u2013", "-").split())
    if not (found := _RESULT.search(line)):
        return line, []
    return line[: found.start()].rstrip(), re.findall(_PART, found[0].lower())


def record_with_result(final: Position, result: list[str], black_began: bool) -> Record:
    """A game with its result. If `black_began`, the result's colours are the reverse of ours."""
    winners, reason = set(), ""
    for part in result:
        if part in _SCORES:
            winners.add(_SCORES[part])
        elif "resign" in part:
            reason = RESIGNATION
            if colour := part.rpartition(" ")[0]:
                winners.add(Side(colour) if black_began else Side(colour).other)
    if len(winners) > 1:
        raise InputError(f"its result, {', '.join(result)}, makes both sides the winner.")
    winner = winners.pop() if winners else final.turn.other if reason else final.winner
    return Record(final.origin, final.moves, winner=winner, reason="" if final.is_over else reason)


def result_lines(record: Record) -> list[str]:
    """Empty if the moves already show the result."""
    winner, final = record.winner, record.final
    if winner is None or winner is final.winner:
        return []
    if record.reason == RESIGNATION:
        return ["resign" if winner.other is final.turn else f"{winner.other.title()} resigns"]
    return [score for score, side in _SCORES.items() if side is winner]
