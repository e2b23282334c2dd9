"""A formation: the cells whose tiles stay in place, and the tile to be made in the others."""

import functools
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.rules import Game, Move, keeps_the_sum, symmetries

LOCKED = RANKS - 1  # as a rank: no tile is larger, so it never merges

# The locked cells on 4x4. A name in digits counts the free cells of each row.
NAMED = {
    "44": (0, 1, 2, 3, 4, 5, 6, 7),
    "PDF": (0, 1, 2, 4, 5, 6, 8, 9),
    "L3": (0, 1, 2, 4, 5, 6),
    "442": (0, 1, 2, 3, 4, 5),
    "4421": (0, 1, 2, 4, 5),
    "4431": (0, 1, 2, 4),
    "444": (0, 1, 2, 3),
    "LL": (0, 1, 4, 5),
}


class Placement(NamedTuple):
    """One rotation or mirror image of a formation, on some board."""

    cells: tuple[int, ...]  # [the formation's cell]: the board's
    moves: tuple[Move, ...]  # [the formation's move]: the board's


@dataclass(frozen=True, init=False)
class Formation:
    """The target must be left on a `goal` cell, by default any, and no locked tile may move."""

    game: Game
    locked: tuple[int, ...]
    target: int
    goal: tuple[int, ...]

    def __init__(
        self, game: Game, locked: Iterable[int], target: int, goal: Iterable[int] = ()
    ) -> None:
        if not keeps_the_sum(game.rules):
            raise InputError("An endgame needs rules under which two tiles merge into their sum.")
        locked, goal = (
            tuple(sorted({whole_number("A cell", cell, 0, game.cells - 1) for cell in cells}))
            for cells in (locked, goal)
        )
        free = tuple(cell for cell in range(game.cells) if cell not in locked)
        rank = game.rules.rank(target := whole_number("The target", target, 1))
        if target <= game.spawn[-1][0] or rank == LOCKED:
            bounds = f"above {game.spawn[-1][0]}, which can spawn, and below the largest tile"
            raise InputError(f"The target must be {bounds}.")
        if not free:
            raise InputError("Every cell is locked, so nothing can move.")
        for cell in {*goal} & {*locked}:
            raise InputError(f"The goal cell {cell} is locked.", "Cells count from 0, row by row.")
        vars(self).update(game=game, locked=locked, target=target, goal=goal or free)

    @property
    def free(self) -> tuple[int, ...]:
        return tuple(cell for cell in range(self.game.cells) if cell not in self.locked)

    @property
    def rank(self) -> int:
        """The target's."""
        return self.game.rules.rank(self.target)

    @property
    def has_goal(self) -> bool:
        return self.goal != self.free

    @property
    def name(self) -> str | None:
        images = [tuple(sorted(image[cell] for cell in self.locked)) for image in self._images]
        named = (name for name, locked in NAMED.items() if locked in images)
        return next(named, None) if self.game.size == "4x4" else None

    def __str__(self) -> str:
        where = f" on cell {' or '.join(map(str, self.goal))}" if self.has_goal else ""
        return f"{self.name or f'{len(self.free)} free cells'} to {self.target}{where}"

    def symmetries(self) -> list[list[int]]:
        """Those of the board that keep the locked cells and the goal."""
        kept = self.locked, self.goal
        return [
            image
            for image in self._images
            if all({image[cell] for cell in cells} == {*cells} for cells in kept)
        ]

    def placements(self, game: Game) -> tuple[Placement, ...]:
        """On a board of this size, or of this size turned. The plain one comes first."""
        return _placements((self.game.rows, self.game.columns), (game.rows, game.columns))

    def large_ranks(self) -> set[int]:
        """That a real board may have in the locked cells: from the target up. But in 2584, the
        target would merge with a smaller tile."""
        rank, merges = self.rank, self.game.rules.merges
        joining = {max(front, back) for front, back, _ in merges if min(front, back) < rank}
        return {*range(rank, LOCKED + 1)} - joining

    def placed(self, placement: Placement, game: Game) -> "Formation":
        """In a board's own cells."""
        locked, goal = ([placement.cells[cell] for cell in own] for own in (self.locked, self.goal))
        return Formation(game, locked, self.target, goal)

    def placements_on(
        self, game: Game, ranks: Sequence[int], large: Container[int]
    ) -> list[Placement]:
        """Those with `large` ranks in the locked cells. Where mirror images differ in their goal,
        the first has it nearest to the smallest locked tile, which the target is to join."""

        def distance(placement: Placement) -> tuple[int, list[int]]:
            locks = [ranks[placement.cells[cell]] for cell in self.locked]
            smallest = [
                cell for cell, rank in zip(self.locked, locks, strict=True) if rank == min(locks)
            ]
            steps = (self._steps(cell, goal) for cell in smallest for goal in self.goal)
            return min(steps, default=0), locks

        found = [
            placement
            for placement in self.placements(game)
            if all(ranks[placement.cells[cell]] in large for cell in self.locked)
        ]
        return sorted(found, key=distance) if len(found) > 1 and self.has_goal else found

    def _steps(self, cell: int, other: int) -> int:
        places = (divmod(each, self.game.columns) for each in (cell, other))
        return sum(abs(own - theirs) for own, theirs in zip(*places, strict=True))

    def is_made(self, ranks: Sequence[int]) -> bool:
        return any(ranks[cell] == self.rank for cell in self.goal)

    @property
    def _images(self) -> list[list[int]]:
        return symmetries(self.game.rows, self.game.columns)


def named_cells(name: str) -> tuple[int, ...] | None:
    return NAMED.get(name.strip().upper())


@functools.cache
def _placements(own: tuple[int, int], board: tuple[int, int]) -> tuple[Placement, ...]:
    grid, found = np.arange(board[0] * board[1]).reshape(board), []
    steps = dict(zip((-board[1], 1, board[1], -1), Move, strict=True))
    for turned in (grid, grid.T):
        for image in (turned, turned[:, ::-1], turned[::-1], turned[::-1, ::-1]):
            if image.shape == own:
                right, down = int(image[0, 1] - image[0, 0]), int(image[1, 0] - image[0, 0])
                moves = tuple(steps[step] for step in (-down, right, down, -right))
                found.append(Placement(tuple(image.ravel().tolist()), moves))
    return tuple(found)
