"""The rest of an SGF game: its comments, variations, clocks, ratings and other properties.

A record keeps its whole tree, in SGF's own colours and notation, so that a writer can give back
what the record has no field for.
"""

import contextlib
import re
from collections.abc import Callable, Iterable

from plyforge.amazons.formats.points import read_move, write_points
from plyforge.amazons.formats.trees import Node, Tree, main_line
from plyforge.amazons.moves import Move
from plyforge.core.errors import InputError

MOVERS = ("B", "W")
SET_UP = ("AE", "AB", "AW", "AA")  # clear, White, Black, arrows

_PAIRS = ("B W", "PB PW", "AB AW", "BR WR", "BT WT", "BL WL", "OB OW", "GB GW", "TB TW")
_OTHER = {a: b for pair in map(str.split, _PAIRS) for a, b in (pair, pair[::-1])}
_KINDS = {
    **dict.fromkeys(("C", "N"), "comments"),
    **dict.fromkeys(("BR", "WR"), "ratings"),
    **dict.fromkeys(("TM", "OT", "BL", "WL", "OB", "OW"), "clocks"),
    "RE": "margins",
}


def with_colours_swapped(tree: Iterable[Node | str]) -> Tree:
    def swapped(node: Node) -> Node:
        node = {_OTHER.get(name, name): values for name, values in node.items()}
        for name in node.keys() & {"RE", "PL"}:
            node[name] = [
                re.sub(r"(?i)^\s*([BW])\b", lambda side: _OTHER[side[1].upper()], node[name][0])
            ]
        return node

    return [each if isinstance(each, str) else swapped(each) for each in tree]


def in_points(tree: Tree, size: int) -> Tree:
    return _respelled(tree, lambda text: write_points(Move.parse(text), size))


def in_squares(tree: Tree, size: int) -> Tree:
    return _respelled(tree, lambda text: str(read_move(text, size)))


def _respelled(tree: Tree, spell: Callable[[str], str]) -> Tree:
    def respelled(node: Node) -> Node:
        node = dict(node)
        for name in node.keys() & MOVERS:
            with contextlib.suppress(InputError):  # a variation's moves are not checked
                node[name] = [*map(spell, node[name])]
        return node

    return [each if isinstance(each, str) else respelled(each) for each in tree]


def without(tree: Tree, of_root: Iterable[str], resignation: bool) -> Tree:
    """The tree without what its record holds: the root's facts, the start, and a resignation."""
    tree = [each if isinstance(each, str) else dict(each) for each in tree]
    line = main_line(tree)
    for name in of_root:
        line[0].pop(name, None)
    for node in line:
        for name in (*SET_UP, "PL"):
            node.pop(name, None)
    if resignation:
        last = next(node for node in reversed(line) if node.keys() & MOVERS)
        del last[[name for name in last if name in MOVERS][-1]]
    return tree


def kinds_in(tree: Iterable[Node | str]) -> set[str]:
    """What it holds besides the main line's moves, in words."""
    names = {name for node in tree if isinstance(node, dict) for name in node}.difference(MOVERS)
    kinds = {_KINDS.get(name, "further SGF properties") for name in names}
    return kinds | ({"variations"} if "(" in tree else set())
