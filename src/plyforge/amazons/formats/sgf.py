"""SGF, game 18. Its Black moves first and from the bottom, and so is our White."""

import io
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sgfmill import sgf_grammar

from plyforge.amazons.formats.points import read_move, read_point, write_points
from plyforge.amazons.formats.record import ADJUDICATION, FORFEIT, RESIGNATION, TIME, Record
from plyforge.amazons.moves import Side, Square, board_size
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError, quote
from plyforge.core.storage import prepare_output, replacing
from plyforge.core.textio import PathLike, printable, read_text
from plyforge.core.units import format_bytes

_Node = dict[str, list[bytes]]

_LARGEST_FILE = 128 << 20
_LARGEST_GAME = 1 << 20
_DEEPEST_NESTING = 1000
_AMAZONS = "18"
_DEFAULT_SIZE = 10
_STANDARD_SIZES = (6, 8, 10)  # other programs may start the other sizes differently
_LETTERS = {Side.WHITE: "B", Side.BLACK: "W"}
_SIDES = {letter: side for side, letter in _LETTERS.items()}
_RESULTS = {RESIGNATION: "Resign", TIME: "Time", FORFEIT: "Forfeit", ADJUDICATION: "Adjudicated"}
_SET_UP = ("AE", "AB", "AW", "AA")  # clear, White, Black, arrows
_GAME_START = re.compile(rb"\(\s*;")


def write_sgf(records: Iterable[Record], path: PathLike) -> None:
    """Write games as one collection in UTF-8. An earlier file stays whole until the new one is."""
    prepare_output(Path(path))
    with replacing(Path(path)) as (draft,), draft.open("wb") as file:
        file.writelines(map(_written, records))


def read_sgf(path: PathLike) -> list[Record]:
    """The main line of each game in a file. Every move is checked."""
    try:
        with open(path, "rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > _LARGEST_FILE:
        raise InputError(f"{path} is over {format_bytes(_LARGEST_FILE)}. Split it.")
    records: list[Record] = []
    try:
        for nodes in _main_lines(_decoded(data).encode(errors="replace")):
            records.append(_record(nodes))
    except InputError as error:
        raise InputError(f"Game {len(records) + 1} of {path}: {error}") from None
    if not records:
        raise InputError(f"{path} is not SGF: it holds no game that starts with '(;'.")
    return records


def _written(record: Record) -> bytes:
    start, size = record.start, record.start.size
    root = {"FF": ["4"], "GM": [_AMAZONS], "CA": ["UTF-8"], "SZ": [str(size)]}
    if size not in _STANDARD_SIZES or start != Position.start(size):
        placed = (start.empty if not start.white + start.black else (), start.white, start.black)
        for name, squares in zip(_SET_UP, (*placed, start.arrows), strict=True):
            root[name] = [write_points((square,), size) for square in sorted(squares)]
        root["PL"] = [_LETTERS[start.turn]]
    result = record.winner and f"{_LETTERS[record.winner]}+{_RESULTS.get(record.reason, '')}"
    texts = {"PB": record.white, "PW": record.black, "RE": result, "GC": record.comment}
    root |= {name: [printable(text)] for name, text in texts.items() if text}
    turns = itertools.cycle((start.turn, start.turn.other))
    moves = [{_LETTERS[next(turns)]: [write_points(move, size)]} for move in record.moves]
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [
        {
            name: [sgf_grammar.escape_text(value.encode()) for value in values]
            for name, values in node.items()
            if values
        }
        for node in (root, *moves)
    ]
    return bytes(sgf_grammar.serialise_game_tree(tree))


def _decoded(data: bytes) -> str:
    """Unicode if the bytes are that, whatever the file claims; else its charset, or Latin-1."""
    try:
        return read_text(io.BytesIO(data), "It", len(data))
    except InputError:
        claimed = re.search(rb"CA\s*\[\s*([\w-]{1,20})\s*\]", data)
    try:
        return data.decode(claimed[1].decode() if claimed else "latin-1", errors="replace")
    except (LookupError, UnicodeError):
        return data.decode("latin-1")


def _main_lines(data: bytes) -> Iterator[list[_Node]]:
    end = 0
    while found := _GAME_START.search(data, end):
        window = memoryview(data)[found.start() :][:_LARGEST_GAME]
        tokens, length = sgf_grammar.tokenise(window)
        steps = {("D", b"("): 1, ("D", b")"): -1}
        depths = list(itertools.accumulate(steps.get(token, 0) for token in tokens))
        if not depths or depths[-1]:
            raise InputError(
                f"it is cut short, damaged, or longer than {format_bytes(_LARGEST_GAME)}."
            )
        if max(depths) > _DEEPEST_NESTING:
            raise InputError(f"its variations nest more than {_DEEPEST_NESTING:,} deep.")
        try:
            tree = sgf_grammar.parse_sgf_game(window[:length])
        except ValueError as error:
            raise InputError(f"it is damaged ({error}).") from None
        yield list(sgf_grammar.main_sequence_iter(tree))
        end = found.start() + length


def _record(nodes: list[_Node]) -> Record:
    root = nodes[0]
    if _text(root, "GM") not in ("", _AMAZONS):
        raise InputError(f"its GM is {quote(_text(root, 'GM'))}, and that of Amazons is 18.")
    first_move = next((at for at, node in enumerate(nodes) if _movers(node)), len(nodes))
    start = position = _start(nodes[: first_move + 1])
    for at, node in enumerate(nodes[first_move:]):
        if at and node.keys() & _SET_UP:
            raise InputError(f"it changes the board by hand after move {len(position.moves)}.")
        for letter in _movers(node):
            position = _played(position, letter, _text(node, letter))
    letter, plus, how = _text(root, "RE").upper().partition("+")
    winner = _SIDES.get(letter.strip()) if plus else None
    reasons = {word[0]: reason for reason, word in _RESULTS.items()}
    return Record(
        start,
        position.moves,
        white=_text(root, "PB"),
        black=_text(root, "PW"),
        winner=winner or position.winner,
        reason=reasons.get(how.strip()[:1], "") if winner else "",
        comment=sgf_grammar.text_value(root.get("GC", [b""])[0]).decode(),
    )


def _played(position: Position, letter: str, text: str) -> Position:
    try:
        if _SIDES[letter] is not position.turn:
            raise InputError(f"it is {_LETTERS[position.turn]}'s turn, not {letter}'s.")
        return position.play(read_move(text, position.size))
    except InputError as error:
        raise InputError(f"move {len(position.moves) + 1}: {error}") from None


def _start(nodes: list[_Node]) -> Position:
    """From the nodes up to that of the first move."""
    size = board_size((_text(nodes[0], "SZ") or str(_DEFAULT_SIZE)).replace(":", "x"))
    standard = Position.start(size)
    pieces: dict[Square, str] = {}
    if not nodes[0].keys() & _SET_UP:
        pieces = dict.fromkeys(standard.white, "AB") | dict.fromkeys(standard.black, "AW")
    for node, name in itertools.product(nodes, _SET_UP):
        for value in dict.fromkeys(node.get(name, ())):
            pieces |= dict.fromkeys(_rectangle(value.decode(), size), name)
    white, black, arrows = ([at for at in pieces if pieces[at] == name] for name in _SET_UP[1:])
    letters = [_text(node, "PL").upper() for node in reversed(nodes)]
    if any(node.keys() & _SET_UP for node in nodes):
        letters += _movers(nodes[-1])
    turn = next((_SIDES[letter] for letter in letters if letter in _SIDES), Side.WHITE)
    return Position(size, white, black, arrows, turn)


def _rectangle(text: str, size: int) -> list[Square]:
    """The squares of `aa`, or of `aa:cc`."""
    if not text.strip():
        return []
    corners = [read_point(corner, size) for corner in text.split(":", 1)]
    files, ranks = (range(min(line), max(line) + 1) for line in zip(*corners, strict=True))
    return [Square(file, rank) for file in files for rank in ranks]


def _movers(node: _Node) -> list[str]:
    return [name for name in node if name in _SIDES]


def _text(node: _Node, name: str) -> str:
    return str(sgf_grammar.simpletext_value(node.get(name, [b""])[0]).decode()).strip()
