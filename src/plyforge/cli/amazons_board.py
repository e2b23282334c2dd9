"""Drawing an Amazons board. It is ASCII, and colour only repeats what the characters say."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple

from rich.text import Text

from plyforge.amazons import Move, Position, Side, Square, Territory
from plyforge.amazons.fen import ARROW, BLACK, WHITE
from plyforge.amazons.moves import FILES

_EMPTY, _TIE = ".", "="
_OWNED = {Side.WHITE: "w", Side.BLACK: "b"}
# Each character's style, and the light and dark squares under it, from the 256 common colours.
_COLOURS = {
    WHITE: ("bold grey0", "grey100", "grey100"),
    BLACK: ("bold grey100", "grey11", "grey11"),
    ARROW: ("bold grey100", "dark_red", "dark_red"),
    _EMPTY: ("grey23", "navajo_white1", "tan"),
    _TIE: ("grey23", "grey78", "grey66"),
    _OWNED[Side.WHITE]: ("grey23", "wheat1", "light_goldenrod2"),
    _OWNED[Side.BLACK]: ("grey23", "light_sky_blue1", "sky_blue3"),
}
_MARKED = "bold grey0 on pale_green1"


class Marks(NamedTuple):
    brackets: Mapping[Square, str]  # the pair to put round each of some squares
    key: str  # what they mean


def move_marks(move: Move | None) -> Marks:
    if move is None:
        return Marks({}, "")
    key = f"({move.amazon}) to [{move.landing}], arrow <{move.arrow}>"
    return Marks(dict(zip(move, ("()", "[]", "<>"), strict=True)), key)


def draw(position: Position, mapped: Territory | None, marks: Marks) -> Text:
    """The board with its legend beside it."""
    characters = position.pieces()
    legend = {WHITE: "White", BLACK: "Black", ARROW: "arrow"}
    if mapped is not None:
        characters |= {square: _OWNED[side] for square, side in mapped.owners.items()}
        characters |= dict.fromkeys(mapped.ties, _TIE)
        for side in Side:
            legend[_OWNED[side]] = f"{side.title()} gets there first: {len(mapped.owned(side))}"
        legend[_TIE] = f"a tie: {len(mapped.ties)}"
        if mapped.unreachable:
            legend[_EMPTY] = f"out of reach: {len(mapped.unreachable)}"
    lines, width = range(position.size), 3 * position.size + 3
    rows = []
    for rank in reversed(lines):
        row = Text().append(f"{rank + 1:>2} ", "dim")
        for square in (Square(file, rank) for file in lines):
            dark = sum(square) % 2 == 0
            row += _cell(characters.get(square, _EMPTY), dark, marks.brackets.get(square))
        rows.append(row)
    rows.append(Text().append("   " + "".join(f" {FILES[file]} " for file in lines), "dim"))
    notes = [_cell(character).append(f" {meaning}") for character, meaning in legend.items()]
    if marks.key:
        notes.append(Text(f" {marks.key}"))
    pairs = zip_longest(rows, notes)
    drawn = (Text.assemble(row or " " * width, "   ", note) if note else row for row, note in pairs)
    return Text("\n", no_wrap=True).join(drawn)


def _cell(character: str, dark: bool = False, brackets: str | None = None) -> Text:
    ink, light_square, dark_square = _COLOURS[character]
    style = f"{ink} on {dark_square if dark else light_square}"
    if brackets and character not in (WHITE, BLACK, ARROW):
        style = _MARKED
    return Text().append(character.join(brackets or "  "), style)


def territory_notes(mapped: Territory) -> list[str]:
    """What the drawing does not show."""
    notes = []
    sealed = [
        f"{side.title()} {squares}"
        for side in Side
        if (squares := sum(len(r.squares) for r in mapped.regions if r.owner is side))
    ]
    if sealed:
        head = "The whole board is sealed" if mapped.is_sealed else "Sealed off"
        notes.append(f"{head}, in squares: {', '.join(sealed)}.")
    if mapped.enclosed and not mapped.is_sealed:
        notes.append(f"Enclosed: {' '.join(map(str, mapped.enclosed))}.")
    if mapped.immobile:
        notes.append(f"Cannot move: {' '.join(map(str, mapped.immobile))}.")
    return notes
