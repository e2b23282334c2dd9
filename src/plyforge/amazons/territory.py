"""Who can go where in a position, and how the arrows have cut the board up."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from plyforge.amazons.moves import Side, Square
from plyforge.amazons.position import Position
from plyforge.core.checks import one_of

Squares = tuple[Square, ...]  # always sorted
_Steps = Callable[[Square], Iterable[Square]]  # where one move leads from a square


@dataclass(frozen=True)
class Region:
    """A part of the board that arrows wall off. No move or arrow can ever leave it.

    Amazons move, so they are not walls: one that stands between two rooms joins them.
    """

    squares: Squares  # the empty ones
    white: Squares
    black: Squares

    @property
    def kind(self) -> Literal["contested", "sealed", "dead"]:
        """Dead with no amazon or no empty square; else contested if both sides are in it."""
        if not (self.squares and (self.white or self.black)):
            return "dead"
        return "contested" if self.white and self.black else "sealed"

    @property
    def owner(self) -> Side | None:
        """The side that owns the region, if it is sealed."""
        if self.kind != "sealed":
            return None
        return Side.WHITE if self.white else Side.BLACK


@dataclass(frozen=True)
class Territory:
    """Distances and reach count moves with no arrows shot, while all other amazons stand still."""

    landings: Mapping[Square, Squares]  # by amazon: where it can go in one move
    reach: Mapping[Square, Squares]  # by amazon: where it can go in any number of moves
    queen_distances: Mapping[Side, Mapping[Square, int]]  # to the empty squares within reach
    king_distances: Mapping[Side, Mapping[Square, int]]
    owners: Mapping[Square, Side]  # the empty squares that one side reaches in fewer queen moves
    ties: Squares  # those that both reach equally soon
    unreachable: Squares  # those that neither reaches
    regions: tuple[Region, ...]  # every empty square and every amazon is in exactly one

    def owned(self, side: Side | str) -> Squares:
        name = one_of("side", side, list(Side))
        return tuple(square for square, owner in self.owners.items() if owner == name)

    @property
    def immobile(self) -> Squares:
        """The amazons that cannot move now. A neighbour that leaves may yet free one."""
        return tuple(amazon for amazon, squares in self.landings.items() if not squares)

    @property
    def enclosed(self) -> Squares:
        """The amazons outside every contested region, which no opponent can affect again."""
        quiet = [region for region in self.regions if region.kind != "contested"]
        return _sorted(amazon for region in quiet for amazon in region.white + region.black)

    @property
    def is_sealed(self) -> bool:
        """Whether no region is contested, so that each side has only its own squares to fill."""
        return all(region.kind != "contested" for region in self.regions)


def territory(position: Position | str) -> Territory:
    """Map out a position, or a FEN. Whose turn it is makes no difference."""
    position = Position.parse(position)
    amazons, king_steps = _sorted(position.white + position.black), _king_steps(position.empty)
    queen = {side: _distances(position.amazons(side), position.queen_moves) for side in Side}
    owners, ties, unreachable = {}, [], []
    for square in sorted(position.empty):
        arrivals = {side: queen[side][square] for side in Side if square in queen[side]}
        first = [side for side, moves in arrivals.items() if moves == min(arrivals.values())]
        if len(first) == 1:
            owners[square] = first[0]
        elif first:
            ties.append(square)
        else:
            unreachable.append(square)
    return Territory(
        landings={amazon: _sorted(position.landings(amazon)) for amazon in amazons},
        reach={amazon: _sorted(_distances([amazon], king_steps)) for amazon in amazons},
        queen_distances=queen,
        king_distances={side: _distances(position.amazons(side), king_steps) for side in Side},
        owners=owners,
        ties=tuple(ties),
        unreachable=tuple(unreachable),
        regions=tuple(_regions(position)),
    )


def _regions(position: Position) -> Iterator[Region]:
    contents = (position.empty, position.white, position.black)
    left: set[Square] = set().union(*contents)
    while left:
        first = min(left)
        inside = {first, *_distances([first], _king_steps(left))}
        left -= inside
        yield Region(*(_sorted(inside.intersection(part)) for part in contents))


def _distances(starts: Iterable[Square], steps: _Steps) -> dict[Square, int]:
    """The fewest steps from any of the starts to each square that they lead to."""
    found: dict[Square, int] = {}
    front, distance = set(starts), 0
    while front:
        distance += 1
        front = {end for start in front for end in steps(start)} - found.keys()
        found.update(dict.fromkeys(sorted(front), distance))
    return found


def _king_steps(free: Collection[Square]) -> _Steps:
    def neighbours(square: Square) -> Iterator[Square]:
        for file in range(square.file - 1, square.file + 2):
            for rank in range(square.rank - 1, square.rank + 2):
                if (near := Square(file, rank)) != square and near in free:
                    yield near

    return neighbours


def _sorted(squares: Iterable[Square]) -> Squares:
    return tuple(sorted(squares))
