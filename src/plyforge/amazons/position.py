"""A position of the Game of the Amazons, and the moves that led to it."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from plyforge.amazons.diagrams import read_diagram
from plyforge.amazons.fen import ARROW, BLACK, WHITE, read_fen, write_fen
from plyforge.amazons.mechanics import (
    AMAZONS,
    NOWHERE,
    STATE,
    STRIDE,
    coded_square,
    square_code,
)
from plyforge.amazons.moves import FILES, Move, Side, Square, board_size
from plyforge.core.arrays import Structs
from plyforge.core.checks import one_of
from plyforge.core.errors import InputError, quote

if TYPE_CHECKING:
    from PIL.Image import Image

_DIRECTIONS = [(file, rank) for file in (-1, 0, 1) for rank in (-1, 0, 1) if file or rank]


@dataclass(frozen=True, init=False, repr=False)
class Position:
    """Immutable. Two positions are equal whatever moves led to them."""

    size: int
    white: tuple[Square, ...]  # sorted
    black: tuple[Square, ...]
    arrows: frozenset[Square]
    turn: Side
    moves: tuple[Move, ...] = field(compare=False)  # played since `origin`
    _origin: "Position | None" = field(compare=False)

    def __init__(
        self,
        size: int,
        white: Iterable[Square | str],
        black: Iterable[Square | str],
        arrows: Iterable[Square | str] = (),
        turn: Side | str = Side.WHITE,
    ) -> None:
        size = board_size(size)
        whites, blacks, shot = (sorted(map(Square.parse, part)) for part in (white, black, arrows))
        for name, amazons in (("White", whites), ("Black", blacks)):
            if len(amazons) > AMAZONS:
                raise InputError(f"{name} has {len(amazons)} amazons. The limit is {AMAZONS}.")
        seen: set[Square] = set()
        for square in (*whites, *blacks, *shot):
            if not _on_board(square, size):
                raise InputError(f"{square} is off the {size}x{size} board.")
            if square in seen:
                raise InputError(f"{square} holds two pieces.")
            seen.add(square)
        vars(self).update(
            size=size,
            white=tuple(whites),
            black=tuple(blacks),
            arrows=frozenset(shot),
            turn=Side(one_of("side", turn, list(Side))),
            moves=(),
            _origin=None,
        )

    @classmethod
    def start(cls, size: int = 10) -> "Position":
        """The standard start on 6x6, 8x8 and 10x10, and one of the same shape elsewhere."""
        last = board_size(size) - 1
        inset = max(last // 2 - 1, 1)
        white = [Square(0, inset), Square(inset, 0), Square(last - inset, 0), Square(last, inset)]
        return cls(last + 1, white, [Square(file, last - rank) for file, rank in white])

    @classmethod
    def parse(cls, fen: "Position | str") -> "Position":
        """From a FEN, or a drawing."""
        if isinstance(fen, Position):
            return fen
        is_drawn = len(str(fen).strip().splitlines()) > 1 and str(fen).count("/") < 3
        size, pieces, turn = read_diagram(fen) if is_drawn else read_fen(fen)
        white, black, arrows = (
            [square for square in pieces if pieces[square] == kind]
            for kind in (WHITE, BLACK, ARROW)
        )
        try:
            return cls(size, white, black, arrows, turn)
        except InputError as error:
            raise InputError(f"{quote(fen.strip(), 120)} is not a position: {error}") from None

    @property
    def fen(self) -> str:
        return write_fen(self.size, self.pieces(), self.turn)

    def __repr__(self) -> str:
        return f"Position.parse({self.fen!r})"

    def picture(self, caption: str | None = None) -> "Image":
        """A Pillow image, with the last move marked."""
        from plyforge.amazons.pictures import draw_amazons  # only drawing pays for Pillow

        if caption is None:
            caption = (
                f"{self.winner.title()} has won" if self.winner else f"{self.turn.title()} to move"
            )
        marked = self.moves[-1] if self.moves else ()
        return draw_amazons(self.size, self.white, self.black, self.arrows, marked, caption)

    def _repr_png_(self) -> bytes:
        from plyforge.core.drawing import png_bytes

        return png_bytes(self.picture())

    def __str__(self) -> str:
        pieces, lines = self.pieces(), range(self.size)
        rows = [
            f"{rank + 1:>2} " + " ".join(pieces.get(Square(file, rank), ".") for file in lines)
            for rank in reversed(lines)
        ]
        return "\n".join([*rows, "   " + " ".join(FILES[: self.size])])

    @property
    def origin(self) -> "Position":
        """Where `moves` began."""
        return self._origin or self

    def moves_since(self, earlier: "Position") -> tuple[Move, ...] | None:
        """The moves played after an earlier position of this game; None for any other position."""
        played = len(earlier.moves)
        if earlier.origin != self.origin or self.moves[:played] != earlier.moves:
            return None
        return self.moves[played:]

    @functools.cached_property
    def empty(self) -> frozenset[Square]:
        return _squares(self.size).difference(self.arrows, self.white, self.black)

    def amazons(self, side: Side | str) -> tuple[Square, ...]:
        return self.white if one_of("side", side, list(Side)) == Side.WHITE else self.black

    def landings(self, amazon: Square | str) -> list[Square]:
        """Where an amazon of either side could move."""
        amazon = Square.parse(amazon)
        if amazon not in self.white + self.black:
            raise InputError(f"There is no amazon on {amazon}.")
        return list(self.queen_moves(amazon))

    def arrow_targets(self, amazon: Square | str, landing: Square | str) -> list[Square]:
        """Where it could then shoot."""
        amazon, landing = Square.parse(amazon), Square.parse(landing)
        if landing not in self.landings(amazon):
            reason = self._path_error("the amazon", amazon, landing, amazon)
            raise InputError(f"{amazon}-{landing} is illegal: {reason}.")
        return list(self.queen_moves(landing, amazon))

    def legal_moves(self) -> list[Move]:
        return list(self._legal_moves())

    def _legal_moves(self) -> Iterator[Move]:
        for amazon in self.amazons(self.turn):
            for landing in self.queen_moves(amazon):
                for arrow in self.queen_moves(landing, amazon):
                    yield Move(amazon, landing, arrow)

    @property
    def only_move(self) -> Move | None:
        """The legal move, if there is exactly one."""
        moves = list(itertools.islice(self._legal_moves(), 2))
        return moves[0] if len(moves) == 1 else None

    @property
    def is_over(self) -> bool:
        return not any(any(self.queen_moves(amazon)) for amazon in self.amazons(self.turn))

    @property
    def winner(self) -> Side | None:
        return self.turn.other if self.is_over else None

    def play(self, move: Move | str) -> "Position":
        """The position after a move. An illegal one raises an `InputError` that says why."""
        amazon, landing, arrow = parsed = Move.parse(move)
        if reason := self._move_error(parsed):
            raise InputError(f"{quote(str(move).strip())} is illegal: {reason}.")
        moved = sorted(landing if own == amazon else own for own in self.amazons(self.turn))
        after = object.__new__(Position)
        vars(after).update(
            {"white": self.white, "black": self.black, self.turn.value: tuple(moved)},
            size=self.size,
            arrows=self.arrows | {arrow},
            turn=self.turn.other,
            moves=(*self.moves, parsed),
            _origin=self.origin,
            empty=(self.empty | {amazon}) - {landing, arrow},
        )
        return after

    def after(self, moves: Sequence[Move]) -> "Position | None":
        """As `play` for each move, but far faster for a whole game. None if one is illegal."""
        paths, bits = _paths(self.size), _bits(self.size)
        mine, theirs = set(self.amazons(self.turn)), set(self.amazons(self.turn.other))
        full = sum(bits[square] for square in (*mine, *theirs, *self.arrows))
        try:
            for amazon, landing, arrow in moves:
                mine.remove(amazon)
                full ^= bits[amazon]
                if full & (paths[amazon][landing] | paths[landing][arrow]):
                    return None
                full |= bits[landing] | bits[arrow]
                mine.add(landing)
                mine, theirs = theirs, mine
        except KeyError:
            return None
        turn, after = self.turn.other if len(moves) % 2 else self.turn, object.__new__(Position)
        vars(after).update(
            {turn.value: tuple(sorted(mine)), turn.other.value: tuple(sorted(theirs))},
            size=self.size,
            arrows=self.arrows.union([move.arrow for move in moves]),
            turn=turn,
            moves=(*self.moves, *moves),
            _origin=self.origin,
        )
        return after

    def transform(self, symmetry: int) -> "Position":
        """The image under a symmetry from 0 to 7, as in `Square.transform`, with no history."""
        white, black, arrows = (
            [square.transform(symmetry, self.size) for square in part]
            for part in (self.white, self.black, self.arrows)
        )
        return Position(self.size, white, black, arrows, self.turn)

    def queen_moves(self, start: Square, vacated: Square | None = None) -> Iterator[Square]:
        """The squares one queen's move from `start`, with `vacated` counted as empty."""
        for ray in _rays(self.size, start):
            for square in ray:
                if square not in self.empty and square != vacated:
                    break
                yield square

    def _move_error(self, move: Move) -> str | None:
        amazon, landing, arrow = move
        if outside := [square for square in move if not _on_board(square, self.size)]:
            return f"{outside[0]} is off the {self.size}x{self.size} board"
        if amazon in self.amazons(self.turn.other):
            return f"{amazon} is not your amazon, as {self.turn.title()} is to move"
        if amazon not in self.amazons(self.turn):
            return f"there is no amazon on {amazon}"
        return self._path_error("the amazon", amazon, landing, amazon) or self._path_error(
            "the arrow", landing, arrow, amazon
        )

    def _path_error(self, piece: str, start: Square, end: Square, vacated: Square) -> str | None:
        if start == end:
            return f"{piece} must leave {start}"
        for ray in _rays(self.size, start):
            if end in ray:
                path = ray[: ray.index(end) + 1]
                full = [square for square in path if square not in self.empty and square != vacated]
                return f"{piece} is blocked at {full[0]}" if full else None
        return f"{piece} cannot go from {start} to {end}, which share no rank, file or diagonal"

    def pieces(self) -> dict[Square, str]:
        """The FEN letter on each occupied square."""
        kinds = {WHITE: self.white, BLACK: self.black, ARROW: self.arrows}
        return {square: kind for kind, squares in kinds.items() for square in squares}

    def to_state(self) -> Structs:
        """The position for kernels: an array of one `STATE`, its slots in sorted order."""
        words = [0] * STRIDE
        for file, rank in self.empty:
            words[rank] |= 1 << file
        amazons = [
            [*map(square_code, side), *[NOWHERE] * (AMAZONS - len(side))]
            for side in (self.white, self.black)
        ]
        return np.array([(words, amazons, self.turn is Side.BLACK, self.size)], STATE)

    @classmethod
    def from_state(cls, state: np.void) -> "Position":
        size, words = int(state["size"]), state["empty"].tolist()
        white, black = (
            [coded_square(code) for code in side if code != NOWHERE] for side in state["amazons"]
        )
        full = {square for square in _squares(size) if not words[square.rank] >> square.file & 1}
        return cls(size, white, black, full.difference(white, black), list(Side)[state["turn"]])


def _on_board(square: Square, size: int) -> bool:
    return square in _squares(size)


@functools.cache
def _squares(size: int) -> frozenset[Square]:
    return frozenset(Square(file, rank) for file in range(size) for rank in range(size))


@functools.cache
def _bits(size: int) -> dict[Square, int]:
    return {square: 1 << square_code(square) for square in _squares(size)}


@functools.cache
def _paths(size: int) -> dict[Square, dict[Square, int]]:
    """[start][end]: the bits of the squares that a queen's move passes or ends on."""
    return {
        start: {
            end: sum(map(_bits(size).__getitem__, ray[:far]))
            for ray in _rays(size, start)
            for far, end in enumerate(ray, 1)
        }
        for start in _squares(size)
    }


@functools.cache
def _rays(size: int, start: Square) -> list[list[Square]]:
    lines = (
        (Square(start.file + far * file, start.rank + far * rank) for far in range(1, size))
        for file, rank in _DIRECTIONS
    )
    return [[square for square in line if _on_board(square, size)] for line in lines]
