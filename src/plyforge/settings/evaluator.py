"""The settings of `train evaluator`."""

from dataclasses import dataclass

from plyforge.core.options import Options, choice, option, seed_option, whole
from plyforge.core.specs import model_name

PRESETS = ("squares", "network", "classic")  # each can hold those after it


@dataclass(frozen=True)
class Settings:
    preset: str = option(
        "squares",
        choice(*PRESETS),
        "P",
        "squares; network, which has only counts; or classic, for the terms alone.",
    )
    size: int | None = option(
        None,
        whole(4, 10),
        "N",
        "The board's side.  [default: 6, 8 and 10 in turn]",
        may_change=True,
    )
    nodes: int = option(2000, whole(1, 100_000), "N", "Evaluations for each move.", may_change=True)
    init: str | None = option(
        None,
        model_name,
        "MODEL",
        "Start from this evaluator: a path, or best, learned or classic.",
    )
    seed: int = seed_option(may_change=True)


OPTIONS = Options("evaluator", Settings)
