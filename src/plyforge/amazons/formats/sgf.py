"""SGF, game 18, whose Black moves first and so is our White; and Little Golem's dialect of it,
which has our colours and our way of writing moves. PlayStrategy's has our colours too."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sgfmill import sgf_grammar

from plyforge.amazons.formats import annotations
from plyforge.amazons.formats.annotations import MOVERS, SET_UP
from plyforge.amazons.formats.legality import CROSS, BadMove, played_from, read_each
from plyforge.amazons.formats.points import read_move, read_point, write_points
from plyforge.amazons.formats.record import ADJUDICATION, FORFEIT, RESIGNATION, TIME, Record
from plyforge.amazons.formats.trees import (
    Node,
    Tree,
    game_texts,
    in_utf8,
    main_line,
    text_of,
    tree_of,
    tree_parts,
)
from plyforge.amazons.moves import Move, Side, Square, board_size
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError, quote
from plyforge.core.sources import Source
from plyforge.core.storage import claimed, replacing
from plyforge.core.textio import PathLike, one_line
from plyforge.core.verdicts import Problem

_AMAZONS = "18"
_DEFAULT_SIZE = 10
_LETTERS = {Side.WHITE: "B", Side.BLACK: "W"}
_GOLEM_LETTERS = {Side.WHITE: "W", Side.BLACK: "B"}
_SIDES = {letter: side for side, letter in _LETTERS.items()}
_RESULTS = {RESIGNATION: "Resign", TIME: "Time", FORFEIT: "Forfeit", ADJUDICATION: "Adjudicated"}
_SCORES = {"1-0": Side.WHITE, "0-1": Side.BLACK}
_GAME_INFO = {"event": "EV", "date": "DT", "place": "PC", "source": "SO"}
_CROSS_EVENT = "CROSS"
_STANDARD = Position.start()
_PLAIN_GAME = re.compile(
    r"\(;((?>(?:EV|PB|PW|SO|DT|PC)\[[^][\\\x00-\x1f]*+\])*+)((?>\s*+;[BW]\[[a-z0-9/-]++\])++)\s*+\)"
)
_PLAIN_PROPERTY = re.compile(r"([A-Z]++)\[([^]]*+)\]")


def write_sgf(records: Iterable[Record], path: PathLike, *, force: bool = False) -> None:
    """Write games as one collection in UTF-8. Only `force` replaces an earlier file."""
    with claimed(Path(path), force), replacing(Path(path)) as (draft,), draft.open("wb") as file:
        file.writelines(sgf_text(record).encode() for record in records)


def read_sgf(path: PathLike, *, encoding: str | None = None) -> list[Record]:
    """The main line of each game in a file, which is refused if any game is bad."""
    records = []
    for game in sgf_games(in_utf8(Source.of(path, encoding).whole(), encoding)):
        if isinstance(game, Problem):
            move = f"move {game.move}: " if game.move else ""
            raise InputError(f"Game {game.game} of {path}: {move}{game.reason}")
        records.append(game)
    if not records:
        raise InputError(f"{path} is not SGF: it holds no game that starts with '(;'.")
    return records


def sgf_games(data: bytes) -> Iterator[Record | Problem]:
    """Each game, in any dialect. The data is from `in_utf8`."""
    return read_each(game_texts(data), lambda game: _plain_record(game) or _record(tree_of(game)))


def is_little_golem(nodes: list[Node]) -> bool:
    """Its moves contain digits. A game with no moves is told by its lack of SGF's header."""
    for node in nodes:
        for letter in _movers(node):
            if not _resigns(text := text_of(node, letter)):
                return any(map(str.isdigit, text))
    return not any(node.keys() & {"FF", "GM", "SZ", *SET_UP} for node in nodes)


def sgf_text(record: Record) -> str:
    start, size = record.start, record.start.size
    root = {"FF": ["4"], "GM": [_AMAZONS], "CA": ["UTF-8"], "SZ": [str(size)]}
    if start != Position.start(_DEFAULT_SIZE):  # no other board has a standard start in SGF
        placed = (start.empty if not start.white + start.black else (), start.white, start.black)
        for name, squares in zip(SET_UP, (*placed, start.arrows), strict=True):
            root[name] = [write_points((square,), size) for square in sorted(squares)]
        root["PL"] = [_LETTERS[start.turn]]
    root |= {name: [text] for name, text in _game_info(record, _LETTERS).items() if text}
    more, *rest = _tree(record)
    parts = tree_parts([root | main_line([more])[0], *rest])
    return str(sgf_grammar.block_format([part.encode() for part in parts]).decode()) + "\n"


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
    tree = annotations.in_squares(_tree(record), _DEFAULT_SIZE)
    more, *rest = annotations.with_colours_swapped(tree)
    root = {name: [one_line(info[name])] for name in names} | main_line([more])[0]
    return "".join(tree_parts([root, *rest])).replace("\n", " ") + "\n"


def _tree(record: Record) -> Tree:
    """The record's annotated tree, unless its moves or its result have changed since."""
    turns = itertools.cycle((record.start.turn, record.start.turn.other))
    moves = [(_LETTERS[next(turns)], write_points(m, record.start.size)) for m in record.moves]
    line = main_line(record.annotations)
    kept = [(name, text_of(node, name).lower()) for node in line for name in _movers(node)]
    if not line or kept != moves:
        return [{}, *({letter: [points]} for letter, points in moves)]
    if _result(text_of(line[0], "RE")) != (record.winner, record.reason):
        return annotations.without([*record.annotations], ["RE"], resignation=False)
    return [*record.annotations]


def _game_info(record: Record, letters: Mapping[Side, str]) -> dict[str, str]:
    names = {f"P{letters[Side.WHITE]}": record.white, f"P{letters[Side.BLACK]}": record.black}
    result = f"{letters[record.winner]}+{_RESULTS.get(record.reason, '')}" if record.winner else ""
    others = {name: getattr(record, field) for field, name in _GAME_INFO.items()}
    return {**names, **others, "RE": result, "GC": record.comment}


def _plain_record(game: bytes) -> Record | None:
    """Most games are Little Golem's, with a usual root and then only legal moves. An archive has
    thousands, and these are read without building their trees."""
    if not (found := _PLAIN_GAME.fullmatch(game.decode())):
        return None
    facts = {name: value.strip() for name, value in _PLAIN_PROPERTY.findall(found[1])}
    turns = _PLAIN_PROPERTY.findall(found[2])
    movers = "".join([letter for letter, _ in turns])
    if len(facts) < found[1].count("[") or movers != ("WB" * len(turns))[: len(turns)]:
        return None
    resigned = turns[-1][1] == "resign"
    try:
        moves = [Move.parse(text) for _, text in turns[: len(turns) - resigned]]
    except InputError:
        return None
    for start in _golem_starts(facts.get("EV", "")) if moves else ():
        if final := start.after(moves):
            winner, reason = (final.turn.other, RESIGNATION) if resigned else (final.winner, "")
            more = {field: facts.get(name, "") for field, name in _GAME_INFO.items()}
            names = facts.get("PW", ""), facts.get("PB", "")
            return Record(start, final.moves, *names, winner, reason, **more)
    return None


def _record(tree: Tree) -> Record:
    golem = is_little_golem(main_line(tree))
    is_swapped = golem or _is_play_strategy(main_line(tree))
    tree = annotations.with_colours_swapped(tree) if is_swapped else tree
    letters = _GOLEM_LETTERS if is_swapped else _LETTERS
    root, *_ = nodes = main_line(tree)
    if text_of(root, "GM") not in ("", _AMAZONS):
        raise InputError(f"its GM is {quote(text_of(root, 'GM'))}, but Amazons is GM[18].")
    first_move = next((at for at, node in enumerate(nodes) if _movers(node)), len(nodes))
    turns: list[tuple[Side, str]] = []
    for at, node in enumerate(nodes):
        if (at > first_move or golem) and node.keys() & SET_UP:
            raise InputError(f"it has setup properties after move {len(turns)}.")
        if any(len(node[letter]) > 1 for letter in _movers(node)):
            raise BadMove(len(turns) + 1, "one side has several values here. Put ; before a move.")
        turns += [(_SIDES[letter], text_of(node, letter)) for letter in _movers(node)]
    winner, reason = _result(result := text_of(root, "RE"))
    if resignation := bool(turns) and _resigns(turns[-1][1]):
        winner, reason = turns.pop()[0].other, RESIGNATION
    if fen := text_of(root, "FEN"):
        read = _golem_move if golem else functools.partial(_sgf_move, letters)
        final = played_from([Position.parse(fen)], turns, read)
    elif golem:
        final = _golem_game(text_of(root, "EV"), turns, text_of(root, "SZ"))
    else:
        read = functools.partial(_sgf_move, letters)
        final = played_from([_start(nodes[: first_move + 1])], turns, read)
    tree = annotations.in_points(tree, final.size) if golem else tree
    held = ["FF", "GM", "FEN", "CA", "SZ", "AP", "PB", "PW", "GC", *_GAME_INFO.values()]
    held += [] if re.search(r"\+\s*[0-9]", result) else ["RE"]  # a margin has no field
    return Record(
        final.origin,
        final.moves,
        white=text_of(root, "PB"),
        black=text_of(root, "PW"),
        winner=winner or final.winner,
        reason=reason,
        comment=root.get("GC", [""])[0],
        annotations=tuple(annotations.without(tree, held, resignation)),
        **{field: text_of(root, name) for field, name in _GAME_INFO.items()},  # type: ignore[arg-type]
    )


def _is_play_strategy(nodes: list[Node]) -> bool:
    """There W moves first, from the bottom, and a result is a score."""
    if any(node.keys() & {"PL", *SET_UP} for node in nodes):
        return False
    first = next((node for node in nodes if _movers(node)), None)
    if first is None:
        return text_of(nodes[0], "RE") in _SCORES
    if fen := text_of(nodes[0], "FEN"):
        return _movers(first)[0] == _GOLEM_LETTERS[Position.parse(fen).turn]
    bottom = {write_points((square,), _DEFAULT_SIZE) for square in Position.start().white}
    return _movers(first)[0] == "W" and text_of(first, "W").lower()[:2] in bottom


def _result(text: str) -> tuple[Side | None, str]:
    letter, plus, how = text.upper().partition("+")
    winner = _SIDES.get(letter.strip()) if plus else _SCORES.get(text)
    reasons = {word[0]: reason for reason, word in _RESULTS.items()}
    return winner, reasons.get(how.strip()[:1], "") if winner else ""


def _resigns(text: str) -> bool:
    return text.lower() == "resign"


def _golem_starts(event: str) -> list[Position]:
    return [_STANDARD, CROSS][:: -1 if _CROSS_EVENT in event else 1]


def _golem_game(event: str, turns: list[tuple[Side, str]], size: str = "") -> Position:
    """The moves show the start. Only where they fit both does the event decide."""
    starts = _golem_starts(event if turns else "")
    if size and board_size(size) != _DEFAULT_SIZE:
        starts = [Position.start(board_size(size))]
    return played_from(starts, turns, _golem_move)


def _golem_move(position: Position, turn: tuple[Side, str]) -> Move:
    return Move.parse(_in_turn(position, turn, _GOLEM_LETTERS))


def _sgf_move(letters: Mapping[Side, str], position: Position, turn: tuple[Side, str]) -> Move:
    return read_move(_in_turn(position, turn, letters), position.size)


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
    if not nodes[0].keys() & SET_UP:
        pieces = dict.fromkeys(standard.white, "AB") | dict.fromkeys(standard.black, "AW")
    for node, name in itertools.product(nodes, SET_UP):
        for value in dict.fromkeys(node.get(name, ())):
            pieces |= dict.fromkeys(_rectangle(value, size), name)
    white, black, arrows = ([at for at in pieces if pieces[at] == name] for name in SET_UP[1:])
    letters = [text_of(node, "PL").upper() for node in reversed(nodes)]
    if any(node.keys() & SET_UP for node in nodes):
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
    return [name for name in node if name in MOVERS]
