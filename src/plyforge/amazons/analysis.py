"""The result of analysing a position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plyforge.amazons.moves import Move
from plyforge.core.sheets import html_table


@dataclass(frozen=True)
class MoveAdvice:
    """One move, valued for the side to move."""

    move: Move
    value: float | None  # the chance to win; None from an agent that only chooses
    line: tuple[Move, ...]  # the principal variation, starting with this move
    proven: bool = False
    # The mover's moves to come, this one included, less the opponent's. Above 0, the mover wins.
    # None unless it is known exactly; a search can prove who wins without it.
    margin: int | None = None
    visits: int = 0
    probabilities: tuple[float, float, float] | None = None  # amazon, landing, arrow
    terms: dict[str, float] | None = None  # with `explain`: of the position after it, for the mover


@dataclass(frozen=True)
class Advice:
    """The best moves, best first. There are none when the game is over."""

    moves: tuple[MoveAdvice, ...]
    nodes: int = 0  # positions evaluated
    seconds: float = 0.0
    weights: dict[str, float] | None = None  # with `explain`: the terms', after the best move

    def _repr_html_(self) -> str:
        return html_table(self.moves, ("move", "value", "proven", "visits"))

    @property
    def best(self) -> Move | None:
        return self.moves[0].move if self.moves else None


def by_value(most_visited: Sequence[MoveAdvice]) -> list[MoveAdvice]:
    """The first move, then the others in order of value. An estimate from fewer visits is too
    noisy to be put above the first one's, so it is capped there."""
    cap = next((entry.value or 0.0 for entry in most_visited), 0.0)
    capped = [replace(entry, value=min(entry.value or 0.0, cap)) for entry in most_visited]
    return sorted(capped, key=lambda entry: -(entry.value or 0.0))
