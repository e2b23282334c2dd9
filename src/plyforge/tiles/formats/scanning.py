"""The actions of a text record, such as `D112#RA1#D[4](1)71`, read by a kernel."""

from plyforge.core.arrays import I64, U8, signed
from plyforge.core.jit import inline, kernel
from plyforge.tiles.formats.actions import COURSE_CELLS, I16, NOT_RECORDED, spawn_action

SLIDES = "URDL"

_SLIDE_CODES = tuple(map(ord, SLIDES))
_HASH, _ZERO, _A, _LBRACKET, _RBRACKET, _LPAREN, _RPAREN = map(ord, "#0A[]()")
_MOST_DIGITS = 18


@kernel
def scan_actions(text: U8, actions: I16, rewards: I64, durations: I64) -> tuple[int, int]:
    """How many actions were read, and how many characters. `text` is in capitals, with no
    spaces, and the other arrays have room for half its length."""
    count = place = 0
    while place + 1 < len(text):
        action = _action(signed(text[place]), signed(text[place + 1]))
        if action < 0:
            break
        actions[count] = action
        place, rewards[count] = _number(text, place + 2, _LBRACKET, _RBRACKET, NOT_RECORDED)
        place, durations[count] = _number(text, place, _LPAREN, _RPAREN, 0)
        count += 1
    return count, place


@inline
def _action(first: int, second: int) -> int:
    """Negative if the two characters are not an action."""
    if first == _HASH:
        for move in range(4):
            if second == _SLIDE_CODES[move]:
                return move
    cell, rank = _digit(first), _digit(second)
    return signed(spawn_action(cell, rank)) if 0 <= cell < COURSE_CELLS and rank > 0 else -1


@inline
def _digit(code: int) -> int:
    """In base 36, or -1."""
    if _ZERO <= code < _ZERO + 10:
        return code - _ZERO
    return code - _A + 10 if _A <= code < _A + 26 else -1


@inline
def _number(text: U8, place: int, opening: int, closing: int, absent: int) -> tuple[int, int]:
    """The place after a number in brackets, and its value; or the same place, if none is there."""
    if place < len(text) and text[place] == opening:
        value = 0
        for end in range(place + 1, min(place + 2 + _MOST_DIGITS, len(text))):
            if text[end] == closing and end > place + 1:
                return end + 1, value
            digit = _digit(signed(text[end]))
            if not 0 <= digit < 10:
                break
            value = 10 * value + digit
    return place, absent
