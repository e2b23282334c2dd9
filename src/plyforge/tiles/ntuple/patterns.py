"""Patterns: the sets of cells that an n-tuple network looks at together."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plyforge.core.errors import InputError, quote
from plyforge.tiles.rules import Game, symmetries

Pattern = tuple[int, ...]
Contexts = tuple[str, ...]  # of one pattern, in the order of `CONTEXTS`
PatternsLike = str | Iterable[Sequence[int]]

MAX_PATTERNS = 64
MAX_CELLS = 8
CONTEXTS = ("room", "large")  # contexts.py counts them
CONTEXT_VALUES = 16  # a higher count reads as the highest

_DIGITS = "0123456789abcdefghijklmno"

# For a 4x4 board, under TDL2048+'s names. 4x6patt is from Yeh et al. (2017), and 8x6patt from
# Matsuzaki (2016).
NAMED = {
    "2x4patt": "0123 4567",
    "5x4patt": "0123 4567 0145 1256 569a",
    "4x5patt": "01234 45678 01245 45689",
    "4x6patt": "012345 456789 012456 45689a",
    "8x6patt": "012456 456789 012345 234569 01259a 345678 134567 01489a",
}


class PatternSet(NamedTuple):
    cells: tuple[Pattern, ...]
    contexts: tuple[Contexts, ...] = ()  # of each pattern; empty if none has any

    def __str__(self) -> str:
        return ",".join(self.names)

    @property
    def names(self) -> list[str]:
        return [
            "+".join(["".join(_DIGITS[cell] for cell in cells), *contexts])
            for cells, contexts in itertools.zip_longest(self.cells, self.contexts, fillvalue=())
        ]


def parse_patterns(patterns: PatternsLike, game: Game) -> PatternSet:
    """Read a set's name, text such as `012345,0145+room`, or lists of cell numbers."""
    how = (
        f"Give a named set ({', '.join(NAMED)}) or cells, such as 0123,0145. Cells count row by "
        f"row from 0 to {_DIGITS[game.cells - 1]} on this board."
    )
    parsed: list[Pattern] = []
    contexts: list[Contexts] = []
    if isinstance(patterns, str):
        joined = "+".join(part.strip() for part in patterns.lower().split("+"))
        for typed in filter(None, re.split(r"[\s,;]+", joined)):
            word, *named = typed.split("+")
            if not word or not set(named) <= set(CONTEXTS):
                raise InputError(
                    f"{quote(typed)} is not a pattern.",
                    "Its cells may be followed by +room, +large or both, as in 0145+room.",
                )
            if word in NAMED and game.size != "4x4":
                raise InputError(f"{word} is for a 4x4 board, not {game.size}.", "Give the cells.")
            for digits in NAMED.get(word, word).split():
                parsed.append(tuple(_DIGITS.find(digit) for digit in digits))
                contexts.append(tuple(name for name in CONTEXTS if name in named))
                if not set(parsed[-1]) <= set(range(game.cells)):
                    raise InputError(f"{quote(word)} is not a pattern.", how)
    else:
        try:
            parsed = [tuple(range(game.cells).index(cell) for cell in cells) for cells in patterns]
        except (TypeError, ValueError):
            raise InputError(f"{quote(patterns)} is not a list of patterns.", how) from None
    if not 1 <= len(parsed) <= MAX_PATTERNS:
        raise InputError(f"A network has 1 to {MAX_PATTERNS} patterns, not {len(parsed)}.", how)
    for pattern in parsed:
        if len(set(pattern)) < len(pattern):
            raise InputError(f"The pattern {quote(str(PatternSet((pattern,))))} repeats a cell.")
        if not 1 <= len(pattern) <= MAX_CELLS:
            raise InputError(f"A pattern has 1 to {MAX_CELLS} cells, not {len(pattern)}.")
    return PatternSet(tuple(parsed), tuple(contexts) if any(contexts) else ())


def refuse_cell_numbers(typed: object, game: Game) -> None:
    """`0,4,8,9,12,13` is a list of cells, which would be read as six tiny patterns."""
    if not isinstance(typed, str):
        return
    groups = [re.findall(r"[^\s,]+", group) for group in re.split(r";|(?<=\d) +(?=\d+,)", typed)]
    numbers = {*map(str, range(game.cells))}
    listed = [group for group in groups if len(group) > 1 and min(map(len, group)) == 1]
    if listed and all(numbers.issuperset(group) for group in groups):
        meant = PatternSet(tuple(tuple(map(int, group)) for group in groups if group))
        raise InputError(
            f"{quote(typed)} looks like a list of cells. A pattern has one character for each "
            f"cell, so write {meant}.",
            "Separate patterns of one cell with semicolons.",
        )


def covering_patterns(game: Game) -> tuple[Pattern, ...]:
    """Patterns for any board: its 2x3 rectangles and its lines, one of each symmetric family."""
    if game.cells <= 6:
        return (tuple(range(game.cells)),)
    images = symmetries(game.rows, game.columns)
    families: dict[Pattern, Pattern] = {}
    for height, width in ((2, 3), (3, 2), (1, game.columns), (game.rows, 1)):
        corners = itertools.product(range(game.rows - height + 1), range(game.columns - width + 1))
        for top, left in corners:
            places = itertools.product(range(top, top + height), range(left, left + width))
            cells = tuple(row * game.columns + column for row, column in places)
            family = min(tuple(sorted(image[cell] for cell in cells)) for image in images)
            families.setdefault(family, cells)
    return tuple(families.values())
