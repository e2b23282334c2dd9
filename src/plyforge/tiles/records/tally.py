"""Running totals over games, and the course framework's block of statistics."""

from dataclasses import dataclass, field

import numpy as np

from plyforge.core.arrays import I64, Structs
from plyforge.tiles.formats.actions import slides_of
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.rules import Rules


@dataclass
class Tally:
    games: int = 0
    slides: int = 0
    total_score: int = 0
    max_score: int = 0
    milliseconds: float = 0.0
    by_top_rank: I64 = field(default_factory=lambda: np.zeros(RANKS, np.int64))

    def add(self, entries: Structs) -> None:
        self.games += len(entries)
        self.slides += slides_of(entries)
        self.total_score += int(entries["score"].sum())
        self.max_score = int(entries["score"].max(initial=self.max_score))
        self.milliseconds += float(entries["milliseconds"].sum())
        self.by_top_rank += np.bincount(entries["top_rank"], minlength=RANKS)

    @property
    def mean_score(self) -> float | None:
        return self.total_score / self.games if self.games else None

    @property
    def slides_per_second(self) -> float | None:
        return 1000 * self.slides / self.milliseconds if self.milliseconds else None

    def endings(self, rules: Rules) -> dict[int, tuple[int, int]]:
        """For each game's largest tile: how many games reached it, and how many ended on it."""
        reached = self.by_top_rank[::-1].cumsum()[::-1]
        return {
            rules.face(rank): (int(reached[rank]), ended)
            for rank, ended in enumerate(self.by_top_rank.tolist())
            if ended
        }

    def as_block(self, number: int, rules: Rules) -> str:
        """The text that the framework prints after its game `number`."""
        average, speed = self.total_score // self.games, int(self.slides_per_second or 0)
        lines = [f"{number}\tavg = {average}, max = {self.max_score}, ops = {speed}"]
        for face, (reached, ended) in self.endings(rules).items():
            lines.append(
                f"\t{face}\t{100 * reached / self.games:g}%\t({100 * ended / self.games:g}%)"
            )
        return "\n".join([*lines, "", ""])
