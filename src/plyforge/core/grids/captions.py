"""Parting a board's lines from the words and the code around them."""

import itertools
import re

from plyforge.core.errors import InputError, quote
from plyforge.core.grids.notation import Notation

_SUBSCRIPTS = re.compile(r"(?<=\w)(?>\[\d{1,3}\])++")  # as in `int board[4][4]`
_ONE_CELL = re.compile(r"[\[(] *+([^\s,;/|()\[\]{}]*+) *+[\])]")
_GROUP = re.compile(r"[\[({]([^()\[\]{}]*+)[\])}]")
_NEAR = 200  # characters
_ROW_BEFORE = re.compile(
    r"[\[({][^()\[\]{}]*+[\])}][^\s,:=]*+\s*+,\s*+$|[\[({]\s*+[\[({][^()\[\]{}]*+[\])}]\s*+$"
)
_ROW_AFTER = re.compile(r"\s*+,\s*+[\[({].*|\s*+[\[({][^()\[\]{}]*+[\])}]\s*+[\])}]")
_LABEL = re.compile(r"[^:=|]*+[:=](?!=)")
_FIELD = re.compile(r"""[^\s,;/|"']++""")
_LIST = re.compile(r"[,;/|]|\S\s++\S")
_PARTS = re.compile(
    r"(?P<date>\d++(?>[:/-]\d++)++|\+\d++)|(?P<word>\d++x\d++|\d*+[^\W\d_]\w++)"
    r"|(?P<number>\d{1,3}(?>,\d{3})++|\d++(?:\.\d++)?)|\w"
)


def board_lines(text: str, notation: Notation) -> tuple[list[str], list[str]]:
    """The board's lines, and the captions. Numbers that belong to neither are refused."""
    text = _ONE_CELL.sub(
        lambda found: found[0] if notation.has_words(found[1]) else f" {found[1] or '.'} ",
        _SUBSCRIPTS.sub("", text),
    )
    lines, captions = _in_brackets(text, notation) or _among_words(text.splitlines(), notation)
    if any(map(str.strip, lines)):
        refuse_stray_numbers(captions, notation)
    return lines, captions


def refuse_stray_numbers(captions: list[str], notation: Notation) -> None:
    for caption in captions:
        if _has_stray_number(caption) and caption.strip(" \t#,;[](){}") not in notation.titles:
            raise not_a_row(caption, "Correct that row, or remove it.")


def not_a_row(line: str, advice: str) -> InputError:
    return InputError(f"{quote(line.strip())} is not a row of the board, nor a title.", advice)


def _in_brackets(text: str, notation: Notation) -> tuple[list[str], list[str]] | None:
    """A list of rows, or one list, in any programming language."""
    groups = [
        group
        for group in _GROUP.finditer(text)
        if _LIST.search(group[1]) and not notation.has_words(group[1])
    ]
    if not groups:
        return None
    before, after = text[: groups[0].start()], text[groups[-1].end() :]
    around = [*before.splitlines(), *after.splitlines()]
    gaps = [text[first.end() : second.start()] for first, second in itertools.pairwise(groups)]
    outside = "\n".join([before, *gaps, after]).splitlines()
    if any(_is_a_bare_row(line, notation) for line in outside):
        return None  # so the brackets are a title's
    for sibling in filter(None, (_ROW_BEFORE.search(before[-_NEAR:]), _ROW_AFTER.match(after))):
        raise not_a_row(sibling[0], "Write each of its cells as a number.")
    for gap in gaps:
        if between := gap.strip(" \t\r\n,;|\"'"):
            raise InputError(
                f"{quote(between)} stands between two rows, so this may be several boards.",
                "Give one.",
            )
    captions = [line for line in around if re.search(r"[^\W_]", line)]
    if len(groups) == 1:
        return groups[0][1].splitlines(), captions
    return [" ".join(group[1].split()) for group in groups], captions


def _is_a_bare_row(line: str, notation: Notation) -> bool:
    return len(re.findall(r"[^\s,;/|()\[\]{}\"']+", line)) > 1 and not notation.has_words(line)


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
    return bool(line.strip(" \t,;`")) and not re.fullmatch(r"[\s+|]*+(?>[-=]{5,}+[\s+|]*+)++", line)


def _without_side_notes(lines: list[str], notation: Notation) -> tuple[list[str], list[str]]:
    """Notes to the right of a box; and a label such as `board:`, or `row 1:` on every row."""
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
    labels = {
        at: label[0]
        for at, line in enumerate(kept)
        if (label := _LABEL.match(line))
        and len(_FIELD.findall(line[label.end() :])) > 2
        and not notation.has_words(line[label.end() :])
    }
    if len(labels) > 1 and not all("row" in label.lower() for label in labels.values()):
        return kept, notes  # they may be columns, or several boards
    rows = [line.removeprefix(labels.get(at, "")) for at, line in enumerate(kept)]
    return rows, [*notes, *labels.values()]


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
