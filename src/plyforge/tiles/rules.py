"""The one definition of a sliding-tile game. 2048 and 2584 differ in data only."""

import itertools
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from plyforge.core.errors import InputError, quote

MAX_RANK = 35
_SIDES = range(2, 6)
_LARGEST_FACE = 2**48  # a whole game's score must still fit 63 bits


class Move(IntEnum):
    """A slide. It prints as `up`, `right`, `down` or `left`."""

    UP = 0
    RIGHT = 1
    DOWN = 2
    LEFT = 3

    def __bool__(self) -> bool:
        return True  # so that `if advice.best:` does not take UP for the end of the game

    def __str__(self) -> str:
        return self.name.lower()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    @classmethod
    def parse(cls, move: "Move | int | str") -> "Move":
        """Take a move, its number, its name or its name's first letter."""
        if isinstance(move, numbers.Integral) and 0 <= move < len(cls):
            return cls(int(move))
        for known in cls:
            if isinstance(move, str) and move.strip().upper() in (known.name, known.name[0]):
                return known
        raise InputError(f"{quote(move)} is not a move. The moves are up, right, down and left.")


@dataclass(frozen=True, init=False)
class Rules:
    """Which tiles exist and which of them merge.

    `faces` are the tiles' values in rising order, at most 35 of them. `merge` takes two faces,
    the one nearer the wall first, and returns the face that they make. They stay apart if it
    returns None or a value that is not a tile. By default two tiles merge into their sum.
    """

    name: str
    faces: tuple[int, ...] = field(repr=False)
    goal: int = field(repr=False)
    merges: tuple[tuple[int, int, int], ...] = field(repr=False)  # front, back, result ranks

    def __init__(
        self,
        name: str,
        faces: Iterable[int],
        goal: int,
        merge: Callable[[int, int], int | None] = lambda front, back: front + back,
    ) -> None:
        faces = tuple(itertools.islice(faces, MAX_RANK + 1))
        whole = all(isinstance(face, numbers.Integral) for face in faces)
        rising = whole and all(a < b for a, b in itertools.pairwise((0, *faces, _LARGEST_FACE)))
        if not (rising and 2 <= len(faces) <= MAX_RANK):
            raise InputError(f"faces must be 2 to {MAX_RANK} rising whole numbers below 2**48.")
        if goal not in faces:
            raise InputError(f"The goal {quote(goal)} is not one of the faces.")
        ranks: dict[int | None, int] = {face: rank for rank, face in enumerate(faces, 1)}
        merges = tuple(
            (ranks[front], ranks[back], ranks[made])
            for front, back in itertools.product(faces, repeat=2)
            if (made := merge(front, back)) in ranks
        )
        if any(made <= max(front, back) for front, back, made in merges):
            raise InputError("A merge must make a tile larger than both, or games might never end.")
        vars(self).update(name=str(name), faces=tuple(map(int, faces)), goal=goal, merges=merges)

    def face(self, rank: int) -> int:
        """The value shown on a tile of this rank. Rank 0 is an empty cell."""
        if not 0 <= rank <= len(self.faces):
            raise InputError(f"{self.name} has ranks 0 to {len(self.faces)}, not {rank}.")
        return self.faces[rank - 1] if rank else 0

    def rank(self, face: int) -> int:
        """The place of a tile among the faces, counted from 1. An empty cell has rank 0."""
        if face == 0:
            return 0
        if face in self.faces:
            return self.faces.index(face) + 1
        owners = [name for name, rules in BUILT_IN.items() if face in rules.faces]
        hint = f"It is a tile of {owners[0]}: did you mean that game?" if owners else ""
        first = ", ".join(map(str, self.faces[:5]))
        raise InputError(f"{self.name} has no tile {quote(face)}; its tiles are {first}, ...", hint)


def _fibonacci() -> Iterable[int]:
    face, following = 1, 2
    for _ in range(MAX_RANK):
        yield face
        face, following = following, face + following


BUILT_IN = {
    "2048": Rules("2048", (2**rank for rank in range(1, MAX_RANK + 1)), goal=2048),
    "2584": Rules("2584", _fibonacci(), goal=2584),
}


@dataclass(frozen=True, init=False)
class Game:
    """Rules, a board size and spawn odds: `Game("2584", size="3x4", spawn={1: 0.75, 3: 0.25})`.

    The size is rows by columns. `spawn` maps faces to odds, and may be text: `"1:0.75,3:0.25"`.
    """

    rules: Rules
    rows: int
    columns: int
    spawn: tuple[tuple[int, float], ...]

    def __init__(
        self,
        rules: Rules | str | int,
        size: str | tuple[int, int] | None = None,
        spawn: str | Mapping[int, float] | Iterable[tuple[int, float]] | None = None,
    ) -> None:
        if not isinstance(rules, Rules):
            if str(rules) not in BUILT_IN:
                raise InputError(f"{quote(rules)} is not a tile game.", "Choose 2048 or 2584.")
            rules = BUILT_IN[str(rules)]
        rows, columns = (4, 4) if size is None else _parse_size(size)
        odds = ((rules.faces[0], 0.9), (rules.faces[1], 0.1))
        spawn = odds if spawn is None else _parse_spawn(rules, spawn)
        vars(self).update(rules=rules, rows=rows, columns=columns, spawn=spawn)

    def __hash__(self) -> int:
        # Games key the caches of compiled tables; hashing every merge each time would be slow.
        return hash((self.rules.name, self.rows, self.columns, self.spawn))

    def __str__(self) -> str:
        return f"{self.name} on {self.size}"

    @property
    def name(self) -> str:
        return self.rules.name

    @property
    def size(self) -> str:
        return f"{self.rows}x{self.columns}"

    @property
    def cells(self) -> int:
        return self.rows * self.columns


GameLike = Game | Rules | str | int


def as_game(game: GameLike) -> Game:
    return game if isinstance(game, Game) else Game(game)


def require_same_board(what: str, made_for: Game, used_for: Game) -> None:
    if (made_for.rules, made_for.size) != (used_for.rules, used_for.size):
        raise InputError(f"{what} was made for {made_for}, not {used_for}.")


def format_spawn(game: Game) -> str:
    return ",".join(f"{face}:{odds!r}" for face, odds in game.spawn)


def keeps_the_sum(rules: Rules) -> bool:
    face = rules.face
    return all(face(front) + face(back) == face(made) for front, back, made in rules.merges)


def highest_rank(game: Game, cells: int | None = None) -> int:
    """A bound on the tiles that fit: each cell allows one rank more in 2048, and two in 2584."""
    rules = game.rules
    per_cell = max((made - min(front, back) for front, back, made in rules.merges), default=0)
    steps = (cells or game.cells) - 1
    return min(rules.rank(game.spawn[-1][0]) + per_cell * steps, len(rules.faces))


def symmetries(rows: int, columns: int) -> list[list[int]]:
    """Where each cell goes under each symmetry: eight of a square, four of an oblong."""
    images = []
    for transposed in (False, True) if rows == columns else (False,):
        for row_order in (range(rows), range(rows)[::-1]):
            for column_order in (range(columns), range(columns)[::-1]):
                places = itertools.product(row_order, column_order)
                images.append([c * rows + r if transposed else r * columns + c for r, c in places])
    return images


def _parse_size(size: str | tuple[int, int]) -> tuple[int, int]:
    text = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    match = re.fullmatch(r"\s*(\d)\s*(?:[x\u00d7*]\s*(\d)\s*)?", text.lower())
    if match:
        rows, columns = int(match[1]), int(match[2] or match[1])
        if rows in _SIDES and columns in _SIDES:
            return rows, columns
    raise InputError(
        f"{quote(text)} is not a board size.", "Give rows by columns, from 2x2 to 5x5."
    )


def _parse_spawn(
    rules: Rules, spawn: str | Mapping[int, float] | Iterable[tuple[int, float]]
) -> tuple[tuple[int, float], ...]:
    example = f"Write face:odds pairs, such as {rules.faces[0]}:0.75,{rules.faces[1]}:0.25."
    try:
        if isinstance(spawn, str):
            parts = [part.split(":") for part in spawn.split(",")]
            pairs = [(int(face), float(odds)) for face, odds in parts]
        else:
            given = spawn.items() if isinstance(spawn, Mapping) else spawn
            pairs = [(face, float(odds)) for face, odds in given]
    except (TypeError, ValueError):
        raise InputError(f"{quote(spawn)} is not a spawn table.", example) from None
    ranks = [rules.rank(face) for face, _ in pairs]
    if 0 in ranks or len(set(ranks)) < len(ranks):
        raise InputError("A spawn table names each tile once, and no empty cell.", example)
    if not all(0 <= odds <= 1 for _, odds in pairs):
        raise InputError("Spawn odds lie between 0 and 1.", example)
    total = math.fsum(odds for _, odds in pairs)
    if abs(total - 1) > 1e-6:
        raise InputError(f"The spawn odds add up to {total:g}, not 1.", example)
    return tuple(sorted((int(face), odds) for face, odds in pairs if odds > 0))
