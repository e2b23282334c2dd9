"""SGF, game 18, whose Black moves first and so is our White; and Little Golem's dialect of it,
which has our colours and our way of writing moves."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sgfmill import sgf_grammar

from plyforge.amazons.formats.legality import CROSS, BadMove, played_from, read_each
from plyforge.amazons.formats.points import read_move, read_point, write_points
from plyforge.amazons.formats.record import ADJUDICATION, FORFEIT, RESIGNATION, TIME, Record
from plyforge.amazons.formats.trees import Node, escaped, main_lines, text_of
from plyforge.amazons.moves import Move, Side, Square, board_size
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError, quote
from plyforge.core.sources import Source
from plyforge.core.storage import prepare_output, refuse_to_overwrite, replacing
from plyforge.core.textio import PathLike, one_line
from plyforge.core.verdicts import Problem

_AMAZONS = "18"
_DEFAULT_SIZE = 10
_STANDARD_SIZES = (6, 8, 10)  # other programs may start the other sizes differently
_LETTERS = {Side.WHITE: "B", Side.BLACK: "W"}
_GOLEM_LETTERS = {Side.WHITE: "W", Side.BLACK: "B"}
_SIDES = {letter: side for side, letter in _LETTERS.items()}
_RESULTS = {RESIGNATION: "Resign", TIME: "Time", FORFEIT: "Forfeit", ADJUDICATION: "Adjudicated"}
_SET_UP = ("AE", "AB", "AW", "AA")  # clear, White, Black, arrows
_GAME_INFO = {"event": "EV", "date": "DT", "place": "PC", "source": "SO"}
_CROSS_EVENT = "CROSS"


def write_sgf(records: Iterable[Record], path: PathLike, *, force: bool = False) -> None:
    """Write games as one collection in UTF-8. Only `force` replaces an earlier file."""
    refuse_to_overwrite(Path(path), force)
    prepare_output(Path(path))
    with replacing(Path(path)) as (draft,), draft.open("wb") as file:
        file.writelines(sgf_text(record).encode() for record in records)


def read_sgf(path: PathLike) -> list[Record]:
    """The main line of each game in a file, which is refused if any game is bad."""
    records = []
    for game in sgf_games(Source.of(path).whole()):
        if isinstance(game, Problem):
            move = f"move {game.move}: " if game.move else ""
            raise InputError(f"Game {game.game} of {path}: {move}{game.reason}")
        records.append(game)
    if not records:
        raise InputError(f"{path} is not SGF: it holds no game that starts with '(;'.")
    return records


def sgf_games(data: bytes) -> Iterator[Record | Problem]:
    """Each game, in either dialect."""
    return read_each(main_lines(data), _record)


def is_little_golem(nodes: list[Node]) -> bool:
    """Its moves contain digits. A game with no moves is told by its lack of SGF's header."""
    for node in nodes:
        for letter in _movers(node):
            if not _resigns(text := text_of(node, letter)):
                return any(map(str.isdigit, text))
    return not any(node.keys() & {"FF", "GM", "SZ", *_SET_UP} for node in nodes)


def sgf_text(record: Record) -> str:
    start, size = record.start, record.start.size
    root = {"FF": ["4"], "GM": [_AMAZONS], "CA": ["UTF-8"], "SZ": [str(size)]}
    if size not in _STANDARD_SIZES or start != Position.start(size):
        placed = (start.empty if not start.white + start.black else (), start.white, start.black)
        for name, squares in zip(_SET_UP, (*placed, start.arrows), strict=True):
            root[name] = [write_points((square,), size) for square in sorted(squares)]
        root["PL"] = [_LETTERS[start.turn]]
    root |= {name: [text] for name, text in _game_info(record, _LETTERS).items() if text}
    turns = itertools.cycle((start.turn, start.turn.other))
    moves = [{_LETTERS[next(turns)]: [write_points(move, size)]} for move in record.moves]
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [
        {
            name: [escaped(value).encode() for value in values]
            for name, values in n.items()
            if values
        }
        for n in (root, *moves)
    ]
    return str(sgf_grammar.serialise_game_tree(tree).decode())


def little_golem_text(record: Record) -> str:
    """One line. The site's own has no result, so one is added only if the moves do not show it."""
    if record.start not in (Position.start(), CROSS):
        raise InputError(
            "Little Golem's games start from the standard or the cross start on 10x10."
        )
    info = _game_info(record, _GOLEM_LETTERS)
    if (record.winner, record.reason) == (record.final.winner, ""):
        info["RE"] = ""
    turns = [(side, str(move)) for side, move in zip(itertools.cycle(Side), record.moves)]
    if turns and _golem_game(info["EV"], turns).origin != record.start:
        event = info["EV"].replace(_CROSS_EVENT, _CROSS_EVENT.title())
        info["EV"] = f"{event or 'amzn'}.{_CROSS_EVENT}" if record.start == CROSS else event
    usual = ("EV", "PB", "PW", "SO")
    names = [*usual, *(name for name in info if info[name] and name not in usual)]
    head = "".join(f"{name}[{escaped(one_line(info[name]))}]" for name in names)
    return f"(;{head}{''.join(f';{_GOLEM_LETTERS[side]}[{move}]' for side, move in turns)})\n"


def _game_info(record: Record, letters: Mapping[Side, str]) -> dict[str, str]:
    names = {f"P{letters[Side.WHITE]}": record.white, f"P{letters[Side.BLACK]}": record.black}
    result = f"{letters[record.winner]}+{_RESULTS.get(record.reason, '')}" if record.winner else ""
    others = {name: getattr(record, field) for field, name in _GAME_INFO.items()}
    return {**names, **others, "RE": result, "GC": record.comment}


def _record(nodes: list[Node]) -> Record:
    root, golem = nodes[0], is_little_golem(nodes)
    if text_of(root, "GM") not in ("", _AMAZONS):
        raise InputError(f"its GM is {quote(text_of(root, 'GM'))}, but Amazons is GM[18].")
    letters = _GOLEM_LETTERS if golem else _LETTERS
    sides = {letter: side for side, letter in letters.items()}
    first_move = next((at for at, node in enumerate(nodes) if _movers(node)), len(nodes))
    turns: list[tuple[Side, str]] = []
    for at, node in enumerate(nodes):
        if (at > first_move or golem) and node.keys() & _SET_UP:
            raise InputError(f"it has setup properties after move {len(turns)}.")
        if any(len(node[letter]) > 1 for letter in _movers(node)):
            raise BadMove(len(turns) + 1, "one side has several values here. Put ; before a move.")
        turns += [(sides[letter], text_of(node, letter)) for letter in _movers(node)]
    letter, plus, how = text_of(root, "RE").upper().partition("+")
    winner = sides.get(letter.strip()) if plus else None
    reasons = {word[0]: reason for reason, word in _RESULTS.items()}
    reason = reasons.get(how.strip()[:1], "") if winner else ""
    if turns and _resigns(turns[-1][1]):
        winner, reason = turns.pop()[0].other, RESIGNATION
    if golem:
        final = _golem_game(text_of(root, "EV"), turns, text_of(root, "SZ"))
    else:
        final = played_from([_start(nodes[: first_move + 1])], turns, _sgf_move)
    return Record(
        final.origin,
        final.moves,
        white=text_of(root, f"P{letters[Side.WHITE]}"),
        black=text_of(root, f"P{letters[Side.BLACK]}"),
        winner=winner or final.winner,
        reason=reason,
        comment=sgf_grammar.text_value(root.get("GC", [b""])[0]).decode(),
        **{field: text_of(root, name) for field, name in _GAME_INFO.items()},
    )


def _resigns(text: str) -> bool:
    return text.lower() == "resign"


def _golem_game(event: str, turns: list[tuple[Side, str]], size: str = "") -> Position:
    """The moves show the start. Only where they fit both does the event decide."""
    starts = [Position.start(), CROSS][:: -1 if turns and _CROSS_EVENT in event else 1]
    if size and board_size(size) != _DEFAULT_SIZE:
        starts = [Position.start(board_size(size))]
    return played_from(starts, turns, _golem_move)


def _golem_move(position: Position, turn: tuple[Side, str]) -> Move:
    return Move.parse(_in_turn(position, turn, _GOLEM_LETTERS))


def _sgf_move(position: Position, turn: tuple[Side, str]) -> Move:
    return read_move(_in_turn(position, turn, _LETTERS), position.size)


def _in_turn(position: Position, turn: tuple[Side, str], letters: Mapping[Side, str]) -> str:
    side, text = turn
    if side is not position.turn:
        raise InputError(f"it is {letters[position.turn]}'s turn, not {letters[side]}'s.")
    return text


def _start(nodes: list[Node]) -> Position:
    """From the nodes up to that of the first move."""
    size = board_size((text_of(nodes[0], "SZ") or str(_DEFAULT_SIZE)).replace(":", "x"))
    standard = Position.start(size)
    pieces: dict[Square, str] = {}
    if not nodes[0].keys() & _SET_UP:
        pieces = dict.fromkeys(standard.white, "AB") | dict.fromkeys(standard.black, "AW")
    for node, name in itertools.product(nodes, _SET_UP):
        for value in dict.fromkeys(node.get(name, ())):
            pieces |= dict.fromkeys(_rectangle(value.decode(), size), name)
    white, black, arrows = ([at for at in pieces if pieces[at] == name] for name in _SET_UP[1:])
    letters = [text_of(node, "PL").upper() for node in reversed(nodes)]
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


def _movers(node: Node) -> list[str]:
    return [name for name in node if name in _SIDES]
