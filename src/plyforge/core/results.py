"""What a training run, or a timed workload, returns."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from plyforge.core.errors import PlyforgeError


@dataclass(frozen=True)
class TrainingResult:
    """A run's totals, including the work done before any resume."""

    model: Path
    games: int
    moves: int
    seconds: float  # without compiling, loading and saving

    @property
    def moves_per_second(self) -> float:
        return self.moves / self.seconds

    def _repr_png_(self) -> bytes | None:
        """Its learning curves, if its log has any."""
        from plyforge.core.plots import curves_figure  # which imports this module

        try:
            curves_figure([self.model], None).savefig(file := io.BytesIO(), format="png", dpi=80)
        except PlyforgeError:
            return None
        return file.getvalue()


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the run has been saved. `result` says how far it got."""

    def __init__(self, result: TrainingResult) -> None:
        super().__init__(f"Training was interrupted, and saved to {result.model}.")
        self.result = result


class Timing(NamedTuple):
    name: str
    moves_per_second: float
    outcome: bytes  # what the workload computed, whatever its speed
