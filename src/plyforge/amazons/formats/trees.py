"""SGF's syntax: finding each game's main line, and going on after a damaged one."""

import itertools
import re
from collections.abc import Iterator

from sgfmill import sgf_grammar

from plyforge.core.errors import InputError
from plyforge.core.textio import decoded, printable
from plyforge.core.units import format_bytes

Node = dict[str, list[bytes]]

_LARGEST_GAME = 1 << 20
_DEEPEST_NESTING = 1000
_GAME_START = re.compile(rb"\(\s*+;")
# A variation never starts like this, and within a comment the bracket would be escaped.
_SURE_START = re.compile(
    rb'(?im)(?:\(\s*+;\s*+(?:FF|GM|CA|SZ|AP)|^[ \t"]*+\(\s*+;\s*+(?:EV|PB|PW|DT|GN|PC|RE|RU|SO|ST))'
    rb"\s*+\[[^][\\]*+\]"
)
_LOWER_CASE_NAME = re.compile(rb"(?s)\[(?:[^\\\]]++|\\.)*+\]?|(?<![A-Za-z])([a-z]++)(?=\s*+\[)")
_MOVE = re.compile(rb";\s*+[BW]\s*+\[")


def main_lines(data: bytes) -> Iterator[list[Node] | InputError]:
    """Each game's nodes, or why it has none."""
    claimed = re.search(rb"CA\s*+\[\s*+([\w-]{1,20})\s*+\]", data)
    data = decoded(data, claimed[1].decode() if claimed else "").encode(errors="replace")
    cuts = itertools.chain([0], (found.start() for found in _SURE_START.finditer(data)), [None])
    for start, end in itertools.pairwise(cuts):
        yield from _games(data[start:end])


def _games(data: bytes) -> Iterator[list[Node] | InputError]:
    if re.search(rb"[;\]]\s*+[a-z]++\s*+\[", data):  # SGF would skip lower-case letters
        data = _LOWER_CASE_NAME.sub(lambda found: found[0].upper() if found[1] else found[0], data)
    end = 0
    while True:
        found = _GAME_START.search(data, end)
        if _MOVE.search(data, end, found.start() if found else len(data)):
            yield InputError("it is damaged: its moves lack the '(;' that starts a game.")
        if not found:
            return
        window = memoryview(data)[found.start() :][:_LARGEST_GAME]
        tokens, length = sgf_grammar.tokenise(window)
        steps = {("D", b"("): 1, ("D", b")"): -1}
        depths = list(itertools.accumulate(steps.get(token, 0) for token in tokens))
        if not depths or depths[-1]:
            limit = format_bytes(_LARGEST_GAME)
            yield InputError(f"it is cut short, damaged, or longer than {limit}.")
            return
        yield _main_line(window[:length], max(depths))
        end = found.start() + length


def _main_line(game: memoryview, depth: int) -> list[Node] | InputError:
    if depth > _DEEPEST_NESTING:
        return InputError(f"its variations nest more than {_DEEPEST_NESTING:,} deep.")
    try:
        return list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(game)))
    except ValueError as error:
        return InputError(f"it is damaged ({error}).")


def text_of(node: Node, name: str) -> str:
    return str(sgf_grammar.simpletext_value(node.get(name, [b""])[0]).decode()).strip()


def escaped(text: str) -> str:
    """A property's value, escaped so that no part of it looks like the start of a game."""
    value: str = sgf_grammar.escape_text(printable(text).encode()).decode()
    return re.sub(r"(\(\s*+);", r"\1\\;", value)
