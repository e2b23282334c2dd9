"""SGF's syntax: finding each game's tree, and going on after a damaged one."""

import codecs
import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator

from sgfmill import sgf_grammar

from plyforge.core.errors import InputError
from plyforge.core.textio import decoded, printable
from plyforge.core.units import format_bytes

Node = dict[str, list[str]]
# A tree's nodes in the order of its file, with "(" and ")" around each variation.
Tree = list[Node | str]

_LARGEST_GAME = 1 << 20
_DEEPEST_NESTING = 1000
_GAME_START = re.compile(rb"\(\s*+;")
# A variation never starts like this, and within a comment the bracket would be escaped.
_SURE_START = re.compile(
    rb'(?im)(?:\(\s*+;\s*+(?:FF|GM|CA|SZ|AP)|^[ \t"]*+\(\s*+;\s*+(?:EV|PB|PW|DT|GN|PC|RE|RU|SO|ST))'
    rb"\s*+\[[^][\\]*+\]"
)
_CHARSET = re.compile(rb"(?i)[;\]]\s*+CA\s*+\[\s*+([\w-]{1,20})\s*+\]")
# Read in the wrong charset, a value's last letter could swallow or escape its closing bracket. A
# space after it costs nothing, and keeps the moves right.
_LAST_LETTER = re.compile(
    rb"([\x80-\xff]\\?)(?=\]\s*+(?:[A-Z]{1,2}\[|;\s*+[A-Z]{1,2}\[|\(\s*+;|\)))"
)
_LOWER_CASE_NAME = re.compile(rb"(?s)\[(?>[^\\\]]++|\\.)*+\]?|(?<![A-Za-z])([a-z]++)(?=\s*+\[)")
_BRACKETS = re.compile(rb"(?s)(?>[^()\[]++|\[(?>[^\\\]]++|\\.)*+\])*+([()])")
_MOVE = re.compile(rb";\s*+[BW]\s*+\[|[a-j]\d\d?-?[a-j]\d\d?[/(x,][a-j]\d")


def in_utf8(data: bytes, encoding: str | None) -> bytes:
    """A collection, whose games may each name another charset."""
    if encoding or data.startswith(codecs.BOM_UTF8):  # either says that they all have one
        return decoded(data, encoding).encode(errors="replace")
    texts = (
        decoded(b"".join(run), name) if name else decoded(_LAST_LETTER.sub(rb"\1 ", b"".join(run)))
        for name, run in itertools.groupby(_pieces(data), _stated_charset)
    )
    return "".join(texts).encode(errors="replace")


def _stated_charset(game: bytes) -> str | None:
    """One in which its own name could not have been read does not count."""
    with contextlib.suppress(InputError):
        if found := _CHARSET.search(game):
            name = found[1].decode()
            return name if decoded(found[0], name).encode(errors="replace") == found[0] else None
    return None


def _pieces(data: bytes) -> Iterator[bytes]:
    cuts = itertools.chain([0], (found.start() for found in _SURE_START.finditer(data)), [None])
    return (data[start:end] for start, end in itertools.pairwise(cuts))


def game_trees(data: bytes) -> Iterator[Tree | InputError]:
    """Each game's tree, or why it has none. The data is from `in_utf8`."""
    for game in game_texts(data):
        try:
            yield game if isinstance(game, InputError) else tree_of(game)
        except InputError as error:
            yield error


def game_texts(data: bytes) -> Iterator[bytes | InputError]:
    for piece in _pieces(data):
        yield from _games(piece)


def _games(data: bytes) -> Iterator[bytes | InputError]:
    if re.search(rb"[;\]]\s*+[a-z]++\s*+\[", data):  # SGF would skip lower-case letters
        data = _LOWER_CASE_NAME.sub(lambda found: found[0].upper() if found[1] else found[0], data)
    end = 0
    while True:
        found = _GAME_START.search(data, end)
        if _MOVE.search(data, end, found.start() if found else len(data)):
            yield InputError("it is damaged: its moves lack the '(;' that starts a game.")
        if not found:
            return
        try:
            end = _end_of_game(data, found.start())
        except InputError as error:
            yield error
            return
        yield data[found.start() : end]


def _end_of_game(data: bytes, start: int) -> int:
    depth, place = 0, start
    while found := _BRACKETS.match(data, place, start + _LARGEST_GAME):
        depth, place = depth + (1 if found[1] == b"(" else -1), found.end()
        if depth > _DEEPEST_NESTING:
            raise InputError(f"its variations nest more than {_DEEPEST_NESTING:,} deep.")
        if not depth:
            return place
    raise InputError(f"it is cut short, damaged, or longer than {format_bytes(_LARGEST_GAME)}.")


def tree_of(game: bytes) -> Tree:
    tokens, length = sgf_grammar.tokenise(game)
    kinds = "".join(token.decode() if kind == "D" else kind for kind, token in tokens)
    if length < len(game) or re.search(r"I(?!V)|[(;)]V|\((?!;)|\)[;I]", kinds):
        raise InputError("it is damaged: it is not a tree of nodes, properties and values.")
    tree: Tree = []
    node: Node = {}
    for kind, token in tokens[1:-1]:
        if kind == "I":
            values = node.setdefault(token.decode(), [])
        elif kind == "V":
            values.append(sgf_grammar.text_value(token).decode())
        else:
            node = {}
            tree.append(node if token == b";" else token.decode())
    return tree


def main_line(tree: Iterable[Node | str]) -> list[Node]:
    """The first variation at each fork, which ends at the first closing bracket."""
    return [
        each for each in itertools.takewhile(lambda at: at != ")", tree) if isinstance(each, dict)
    ]


def text_of(node: Node, name: str) -> str:
    return node.get(name, [""])[0].replace("\n", " ").strip()


def tree_parts(tree: Tree) -> Iterator[str]:
    """The text of a game, in pieces that may be put on different lines."""
    yield "("
    for each in tree:
        yield each if isinstance(each, str) else ";" + "".join(_properties(each))
    yield ")"


def _properties(node: Node) -> Iterator[str]:
    for name, values in node.items():
        if name and values:
            yield name + "".join(f"[{_escaped(value)}]" for value in values)


def _escaped(text: str) -> str:
    """A property's value, escaped so that no part of it looks like the start of a game."""
    value: str = sgf_grammar.escape_text(printable(text).encode()).decode()
    return re.sub(r"(\(\s*+);", r"\1\\;", value)
