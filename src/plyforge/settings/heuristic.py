"""The settings of `train heuristic`. A resumed run replays its past, so it may change none."""

from dataclasses import dataclass

from plyforge.core.options import Options, choice, option, seed_option, whole


@dataclass(frozen=True)
class Settings:
    search: str = option(
        "expectimax", choice("expectimax", "minimax"), "NAME", "expectimax or minimax."
    )
    depth: int = option(2, whole(1, 7), "N", "The depth of the search.")
    trials: int = option(12, whole(1, 100_000), "N", "Games for each candidate.")
    seed: int = seed_option(may_change=False)


OPTIONS = Options("heuristic", Settings)
