"""The settings of `train book`."""

from dataclasses import dataclass

from plyforge.core.options import Options, option, seed_option, whole
from plyforge.core.specs import model_name


@dataclass(frozen=True)
class Settings:
    size: int = option(10, whole(4, 10), "N", "The board's side.")
    nodes: int = option(
        2_000_000, whole(1, 100_000_000), "N", "Evaluations for each position.", may_change=True
    )
    init: str | None = option(
        None, model_name, "BOOK", "Grow a copy of this book: a path, or best for the bundled one."
    )
    seed: int = seed_option(may_change=True)


OPTIONS = Options("book", Settings)
