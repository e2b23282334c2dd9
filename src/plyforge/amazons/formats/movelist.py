"""Plain lists of moves, in any notation. A FEN, a tag, a result or a move 1 separates two games."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from plyforge.amazons.fen import find_fen
from plyforge.amazons.formats.boundaries import split_games
from plyforge.amazons.formats.legality import CROSS, BadMove, played_from, read_each
from plyforge.amazons.formats.pgn import split_tags, with_tags, without_comments
from plyforge.amazons.formats.points import read_move
from plyforge.amazons.formats.record import Record
from plyforge.amazons.formats.results import record_with_result, result_lines, split_result
from plyforge.amazons.moves import Move, Square
from plyforge.amazons.position import Position
from plyforge.core.verdicts import Problem

DEFAULT_STARTS = (Position.start(), CROSS, Position.start(8), Position.start(6))

_SAMPLE_LENGTH = 1 << 16  # of a line: enough to show what kind it is
_POINTS = "[a-j]{6}"
# Three squares, or four where the landing is named twice; or SAU's letters.
_MOVE = re.compile(
    r"(?i)[a-z]\d++[\Wx]*([a-z]\d++)(?:[\Wx]*\1(?!\d))?[\Wx]*(?:p@)?[a-z]\d++(?:\s*+\))?"
    rf"|(?<![a-z]){_POINTS}(?![a-z0-9])"
)
_BETWEEN_MOVES = re.compile(r"""(?i)[\s,;"'|]*+(?:\d++(?:\.0|[.):]*+))?[\s,;"'|.]*+(?:move\s*+)?""")
_TWO_SQUARES = re.compile(r"(?i)(?<![a-z])[a-j]\d{1,2}[\s\-,]{0,3}[a-j]\d")
_BOTZONE = re.compile(r"[0-7](?:[\s,]++[0-7]){5}")
_UCI = re.compile(r"""(?i)^["'\]},;\s]*+(?:position\s++startpos\b\s*+)?(?:moves\b:?\s*+)?""")
_FIRST = re.compile(r"""["']?1(?:[.):,;"]|\s)""")
_MALFORMED = re.compile(r"(?i)^[0-9]{1,2}[.\s]|(?<![a-z])[a-z][0-9]|^[a-j]{1,7}$")
_MALFORMED_OPENING = re.compile(
    rf"(?i)(?:[0-9]{{1,2}}\W*+)?(?:[a-j][0-9]{{1,2}}-?[a-j](?![a-z])"
    rf"|{_POINTS}\s++[a-j]{{1,7}}$|[a-j]{{1,7}}\s++{_POINTS}$)"
)
_LIKE_A_MOVE = re.compile(
    r"(?<![A-Za-z])[A-J]{6}(?![A-Za-z])|^\d++(?>[\s,]++\d++){2,}+$|\b[a-j]\d\d?\b\D{0,20}\b[a-j]\d\d?\b"
)
_NUMBER = re.compile(r"""["']?([0-9]{1,2})(?![0-9])""")
_COMMENT = ("#", "//", "-1 -1")  # the last is Botzone's first request


@dataclass
class MoveList:
    """A game's moves, not yet checked."""

    fen: str = ""
    moves: list[str] = field(default_factory=list)
    result: list[str] = field(default_factory=list)
    number: int = 0  # of the last numbered line
    gap: str = ""  # which line is missing, after `moves`
    tags: dict[str, str] = field(default_factory=dict)  # PGN's
    has_comments: bool = False

    def add_line(self, line: str) -> None:
        line, result = split_result(line)
        bare_numbers = _BOTZONE.fullmatch(line)
        moves = [line] if bare_numbers else split_moves(line)
        self.result = result if moves else [*dict.fromkeys(self.result + result)]
        # The moves after a lost line are often legal, so only the numbers can show the loss.
        if moves and not (bare_numbers or self.fen or self.gap) and (found := _NUMBER.match(line)):
            due, self.number = max(self.number, len(self.moves) // 2) + 1, int(found[1])
            if self.number > due:
                self.gap = f"the line numbered {due} is missing, and {self.number} comes next."
        if not self.gap:
            self.moves += moves

    def record(self, starts: tuple[Position, ...] = DEFAULT_STARTS) -> Record:
        final = played_from([Position.parse(self.fen)] if self.fen else starts, self.moves, _move)
        if self.gap:
            raise BadMove(len(self.moves) + 1, self.gap)
        # Botzone and SAU call their first mover Black.
        black_began = any(_BOTZONE.fullmatch(m) or _is_points(m) for m in self.moves[:1])
        result = self.result or split_result(self.tags.get("Result", ""))[1]
        record = record_with_result(final, result, black_began)
        return with_tags(record, self.tags, self.has_comments)

    def games(self, starts: tuple[Position, ...]) -> Iterator["MoveList"]:
        """With no FEN and no numbers to separate them, several games may have run together."""
        if self.fen or self.number or self.tags:
            yield self
            return
        left = len(self.moves)
        for moves in split_games(starts, self.moves, _move):
            left -= len(moves)
            yield MoveList(
                moves=moves, result=[] if left else self.result, has_comments=self.has_comments
            )


def split_moves(moves: str) -> list[str]:
    """Each move's text, and any stray text between them, which is then refused as a move."""
    text, parts, end = unicodedata.normalize("NFKC", moves), [], 0
    for move in _MOVE.finditer(text):
        parts += [text[end : move.start()], move[0]]
        end = move.end()
    return [part.strip() for part in (*parts, text[end:]) if not _BETWEEN_MOVES.fullmatch(part)]


def plain_line(line: str) -> str:
    return unicodedata.normalize("NFKC", line).strip("\ufeff\x1a \t")


def has_moves(line: str) -> bool:
    """Whether a line is meant as moves, and not as a title or a note."""
    if line.startswith(_COMMENT):
        return False
    bare, _ = split_result(line[:_SAMPLE_LENGTH])
    parts = split_moves(bare)
    only_moves = parts and all(map(_MOVE.fullmatch, parts))
    malformed = _TWO_SQUARES.search(line) or _MALFORMED_OPENING.match(line)
    return bool(only_moves or malformed or _BOTZONE.fullmatch(bare))


def opens_with_move(line: str) -> bool:
    return any(map(_MOVE.fullmatch, split_moves(line[:_SAMPLE_LENGTH])[:1]))


def continues_game(game: MoveList, line: str) -> bool:
    """Once the moves have begun, a line with a number or a square is moves, even if malformed."""
    rest, result = split_result(line)
    if (game.moves or game.fen) and not line.startswith(_COMMENT) and _LIKE_A_MOVE.search(line):
        return True
    if not game.moves:
        return bool(result) and not rest
    return not line.startswith(_COMMENT) and bool(result or _MALFORMED.search(line))


def follows_game(game: MoveList, line: str) -> bool:
    """Whether a line holds the first moves of another game."""
    first = _FIRST.match(line) and not _BOTZONE.fullmatch(line)
    return bool(game.moves and (first or game.result)) and has_moves(line)


def lists_in(text: str) -> Iterator[MoveList]:
    game = None
    for line, has_comment in without_comments(text):
        tags, line = split_tags(plain_line(line))
        fen, line = _split_start(line, is_amid_game=bool(game and game.moves))
        fen = next((tags.pop(t) for t in [*tags] if t == "FEN" or find_fen(tags[t])), fen)
        restarts = fen or tags or line.lower().startswith("position")
        is_again = game and ((fen and game.fen) or any(tag in game.tags for tag in tags))
        if game and (
            (restarts and (game.moves or game.result)) or is_again or follows_game(game, line)
        ):
            yield game
            game = None
        if fen or tags:
            game = game or MoveList()
            game.fen = fen or game.fen
            game.tags.update(tags)
        rest = _UCI.sub("", line) if restarts or line.lower().startswith("moves") else line
        # Whatever follows a FEN on its line must be moves.
        if has_moves(rest) or (game and (continues_game(game, rest) or (fen and rest))):
            game = game or MoveList()
            game.add_line(rest)
        elif rest != line and not rest and line.lower().startswith("position"):
            game = game or MoveList()
        if game and has_comment:
            game.has_comments = True
    if game and (game.moves or game.fen or game.result or not game.tags):
        yield game


def _split_start(line: str, is_amid_game: bool) -> tuple[str, str]:
    """A line's FEN, if it starts a game, and the rest of the line."""
    if (found := find_fen(line[:_SAMPLE_LENGTH])) is None or (
        is_amid_game and line.startswith(_COMMENT)
    ):
        return "", line
    label, fen, _ = found
    return ("", line) if _TWO_SQUARES.search(label) else (fen, line[len(label + fen) :])


def list_games(text: str, starts: tuple[Position, ...]) -> Iterator[Record | Problem]:
    games = (game for listed in lists_in(text) for game in listed.games(starts))
    return read_each(games, lambda game: game.record(starts))


def list_text(record: Record) -> str:
    """The start's FEN, then the moves. This format cannot hold the players' names."""
    lines = [record.start.fen, *numbered_lines([*map(str, record.moves)], ".")]
    return "\n".join([*lines, *result_lines(record), "", ""])


def numbered_lines(moves: list[str], mark: str) -> list[str]:
    return [f"{at // 2 + 1}{mark} {' '.join(moves[at : at + 2])}" for at in range(0, len(moves), 2)]


def _is_points(text: str) -> bool:
    return re.fullmatch(_POINTS, text.lower()) is not None


def _move(position: Position, text: str) -> Move:
    if _BOTZONE.fullmatch(text):
        numbers = [*map(int, re.findall("[0-7]", text))]
        return Move(*map(Square, numbers[::2], numbers[1::2]))
    if _is_points(text):
        return read_move(text, position.size)
    return Move.parse(text)
