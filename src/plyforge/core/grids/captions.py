"""Parting a board's lines from the words and the code around them."""

import itertools
import re

from plyforge.core.errors import InputError, quote
from plyforge.core.grids.notation import Notation

_SUBSCRIPTS = re.compile(r"(?<=\w)(?:\[\d{1,3}\])++")  # as in `int board[4][4]`
_ONE_CELL = re.compile(r"[\[(] *+([^\s,;/|()\[\]{}]*+) *+[\])]")
_GROUP = re.compile(r"[\[({]([^()\[\]{}]*+)[\])}]")
_LABEL = re.compile(r"[^:=|]*+[:=](?!=)")
_FIELD = re.compile(r"""[^\s,;/|"']++""")
_PARTS = re.compile(
    r"(?P<date>\d++(?:[:/-]\d++)++)|(?P<word>\d++x\d++|\d*+[^\W\d_]\w++)"
    r"|(?P<number>\d{1,3}(?:,\d{3})++|\d++(?:\.\d++)?)|\w"
)


def board_lines(text: str, notation: Notation) -> tuple[list[str], list[str]]:
    """The board's lines, and the captions. Numbers that belong to neither are refused."""
    text = _ONE_CELL.sub(
        lambda found: found[0] if notation.has_words(found[1]) else f" {found[1] or '.'} ",
        _SUBSCRIPTS.sub("", text),
    )
    lines, captions = _in_brackets(text, notation) or _among_words(text.splitlines(), notation)
    for caption in captions if any(map(str.strip, lines)) else ():
        if _has_stray_number(caption) and caption.strip(" \t#,;[](){}") not in notation.titles:
            raise not_a_row(caption, "Correct that row, or remove it.")
    return lines, captions


def not_a_row(line: str, advice: str) -> InputError:
    return InputError(f"{quote(line.strip())} is not a row of the board, nor a title.", advice)


def _in_brackets(text: str, notation: Notation) -> tuple[list[str], list[str]] | None:
    """A list of rows, or one list, in any programming language."""
    groups = [
        group
        for group in _GROUP.finditer(text)
        if len(_FIELD.findall(group[1])) > 1 and not notation.has_words(group[1])
    ]
    if not groups:
        return None
    for first, second in itertools.pairwise(groups):
        if between := text[first.end() : second.start()].strip(" \t\r\n,;|\"'"):
            raise InputError(
                f"{quote(between)} stands between two rows, so this may be several boards.",
                "Give one.",
            )
    around = [*text[: groups[0].start()].splitlines(), *text[groups[-1].end() :].splitlines()]
    captions = [line for line in around if re.search(r"[^\W_]", line)]
    if len(groups) == 1:
        return groups[0][1].splitlines(), captions
    return [" ".join(group[1].split()).removesuffix(",") for group in groups], captions


def _among_words(lines: list[str], notation: Notation) -> tuple[list[str], list[str]]:
    lines, beside = _without_side_notes(lines, notation)
    words = {at for at, line in enumerate(lines) if notation.has_words(line)}
    words |= _titles(lines, words, notation)
    cells = [at for at, line in enumerate(lines) if at not in words and _has_cells(line)]
    if not cells:
        return [], [lines[at] for at in sorted(words)]
    first = max((at + 1 for at in words if at < cells[0]), default=0)
    end = min((at for at in words if at > cells[-1]), default=len(lines))
    for at in words.intersection(range(first, end)):
        raise not_a_row(lines[at], "Correct that row; or, if there are several boards, give one.")
    return lines[first:end], [*(lines[at] for at in sorted(words)), *beside]


def _has_cells(line: str) -> bool:
    return bool(line.strip(" \t,;`")) and not re.fullmatch(r"[\s+|]*+(?:[-=]{5,}+[\s+|]*+)++", line)


def _without_side_notes(lines: list[str], notation: Notation) -> tuple[list[str], list[str]]:
    """Notes to the right of a box; and labels such as `board:`, if every row has one."""
    notes: list[str] = []
    kept = []
    for line in lines:
        box, bar, note = line.rpartition("|")
        if (
            box.lstrip().startswith("|")
            and notation.has_words(note)
            and not notation.has_words(box)
        ):
            line, notes = box + bar, [*notes, note]
        kept.append(line)
    if any(_has_cells(line) and not notation.has_words(line) for line in kept):
        return kept, notes
    for at, line in enumerate(kept):
        rest = line[label.end() :] if (label := _LABEL.match(line)) else line
        if len(_FIELD.findall(rest)) > 2 and not notation.has_words(rest):
            kept[at], notes = rest, [*notes, line.removesuffix(rest)]
    return kept, notes


def _titles(lines: list[str], words: set[int], notation: Notation) -> set[int]:
    """`2048,,,` is a title, unless the board's shape needs it as a row."""
    rows = {
        at: line
        for at, line in enumerate(lines)
        if at not in words and (line.strip() or "\t" in line) and "--" not in line
    }
    first = next((at for at, line in rows.items() if line.strip(" \t,;")), None)
    if first is None or lines[first].strip(" \t#,;") not in notation.titles:
        return set()
    width, below = 1 + max(map(lines[first].count, ",;\t")), sum(at > first for at in rows)
    is_row = notation.is_likely(len(rows), width) or (
        width > 1 and not notation.is_likely(below, width)
    )
    return set() if is_row or _is_one_column([*rows.values()]) else {first}


def _is_one_column(rows: list[str]) -> bool:
    return all(len(_FIELD.findall(row)) == 1 and row.strip()[-1:].isdigit() for row in rows)


def _has_stray_number(caption: str) -> bool:
    """A number is accounted for by a word beside it, as in `score 2260`."""
    kinds = [None, *(part.lastgroup for part in _PARTS.finditer(caption)), None]
    return any(
        kind == "number" and "word" not in (before, after)
        for before, kind, after in zip(kinds, kinds[1:], kinds[2:], strict=False)
    )
