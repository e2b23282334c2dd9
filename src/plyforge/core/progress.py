"""How a long job reports on itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Progress:
    """A job's state, passed to its `progress` callback several times a second."""

    task: str
    fraction: float  # of the work, from 0 to 1
    seconds: float  # spent on it so far
    figures: Mapping[str, float] = field(default_factory=dict)  # for display, such as "games"

    @property
    def seconds_left(self) -> float | None:
        return self.seconds * (1 - self.fraction) / self.fraction if self.fraction > 0 else None


ProgressCallback = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The default callback."""


def renamed(callback: ProgressCallback, task: str) -> ProgressCallback:
    """A callback that passes reports on under another task's name."""
    return lambda state: callback(replace(state, task=task))
