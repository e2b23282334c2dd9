"""What PGN adds to a list of moves: tags such as `[P1 "Ann"]`, and comments in braces."""

import dataclasses
import re
from collections.abc import Iterator, Mapping

from plyforge.amazons.fen import find_fen
from plyforge.amazons.formats.record import TIME, Record
from plyforge.core.errors import InputError, quote

_TAG = re.compile(r'\s*+\[\s*+(\w++)\s*+"((?>[^"\\]|\\.)*+)"\s*+\]')
# Braces open no comment in a line that is one already, nor around a result.
_COMMENT = re.compile(
    r"(?im)^[ \t]*+(?:#|//).*+|(\{)(?!\s*+(?:\w++ )?resign\w*+\.?\s*+\})[^{}]*+\}"
)
_FIELDS = {
    **dict.fromkeys(("White", "P1"), "white"),
    **dict.fromkeys(("Black", "P2"), "black"),
    **{"Event": "event", "Site": "place", "Date": "date"},
}
_IMPLIED = ("Result", "Variant", "SetUp", "Termination")
_MARK = "\ue000"  # where a comment was


def without_comments(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it had a comment."""

    def marked(found: re.Match[str]) -> str:
        is_a_start = text[found.start() - 1 : found.start()] in "\r\n" and find_fen(found[0])
        return found[0] if not found[1] or '"' in found[0] or is_a_start else _MARK

    for line in _COMMENT.sub(marked, text).splitlines():
        yield line.replace(_MARK, " "), _MARK in line


def split_tags(line: str) -> tuple[dict[str, str], str]:
    tags, end = {}, 0
    while found := _TAG.match(line, end):
        tags["FEN" if found[1].lower() == "fen" else found[1]] = re.sub(r"\\(.)", r"\1", found[2])
        end = found.end()
    return tags, line[end:].strip()


def with_tags(record: Record, tags: Mapping[str, str], has_comments: bool) -> Record:
    if "amazon" not in tags.get("Variant", "amazons").lower():
        raise InputError(f"its Variant is {quote(tags['Variant'])}, not Amazons.")
    facts = {_FIELDS[tag]: text for tag, text in tags.items() if tag in _FIELDS and text != "?"}
    if record.winner and not record.reason and "time" in tags.get("Termination", "").lower():
        facts["reason"] = TIME
    others = (f"{tag}: {text}" for tag, text in tags.items() if tag not in (*_FIELDS, *_IMPLIED))
    unread = ("the comments in braces",) * has_comments
    return dataclasses.replace(record, comment="\n".join(others), unread=unread, **facts)  # type: ignore[arg-type]
