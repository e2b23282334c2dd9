"""What is wrong with a file of games."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from plyforge.core.notices import notify

MOST_PROBLEMS = 10_000  # so that a huge file of bad games takes no more memory than a good one

_MOST_NOTICES = 10


@dataclass(frozen=True)
class Problem:
    """A game's first fault, or a fault of the whole file. Games and moves count from 1."""

    game: int | None  # None for the whole file
    move: int | None  # None if no one move is at fault; 0 for a tile game's opening tiles
    reason: str

    def __str__(self) -> str:
        if self.game is None:
            return f"All games: {self.reason}"
        return f"Game {self.game}{f', move {self.move}' if self.move else ''}: {self.reason}"


@dataclass
class Faults:
    """Counts the bad games of a file, and keeps the first problems."""

    count: int = 0
    problems: list[Problem] = field(default_factory=list)

    def add(self, count: int, problems: Iterable[Problem]) -> None:
        """`problems` is read only as far as there is room, so it may be costly and lazy."""
        room = range(MOST_PROBLEMS - len(self.problems))
        self.problems += [problem for _, problem in zip(room, problems, strict=False)]
        self.count += count

    def report_left_out(self) -> None:
        for problem in self.problems[:_MOST_NOTICES]:
            notify(f"Left out. {problem}")
        if self.count > _MOST_NOTICES:
            notify(f"In all, {self.count:,} games are left out.")


def report_dropped(facts: Iterable[str], format: str) -> None:
    if named := "; ".join(sorted(facts)):
        notify(f"Not kept, as the format {format} has no place for them: {named}.")


@dataclass(frozen=True)
class Verdict:
    """What `judge` found. The fields from `spawn` on are for tile games, and otherwise None."""

    game: str
    format: str
    games: int
    moves: int  # the legal ones
    bad_games: int
    problems: tuple[Problem, ...]
    seconds: float  # of judging, without compiling
    spawn: str | None = None  # the odds that the games were held to
    mean_score: float | None = None  # of the games without a fault, if there are any
    max_score: int | None = None
    moves_per_second: float | None = None  # the player's speed, if the file has times
    false_alarm_rate: float | None = None  # of the tests of spawns, if any ran

    @property
    def ok(self) -> bool:
        return not self.problems
