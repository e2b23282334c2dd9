"""A run's curve, in the log that `plot` draws."""

from typing import Any

from plyforge.core.arrays import Structs
from plyforge.core.metrics import read_metrics, write_metrics
from plyforge.core.runfiles import RunFiles
from plyforge.core.training import ROW_GAMES
from plyforge.tiles.records.tally import Tally
from plyforge.tiles.rules import Rules

_ROWS = 200
_TOTALS = ("seconds", "games", "moves")


class CourseLog:
    """Its rows are of equal numbers of games, but that the last takes in what is left over."""

    def __init__(self, rules: Rules, games: int) -> None:
        self._goal, self._row_games = rules.rank(rules.goal), max(games // _ROWS, ROW_GAMES)
        self._tallies, self._left = [Tally()], games

    def add(self, entries: Structs) -> None:
        while len(entries):
            if self._tallies[-1].games >= self._row_games <= self._left:
                self._tallies.append(Tally())
            room = self._row_games - self._tallies[-1].games
            part = entries[: room if room > 0 else None]
            self._tallies[-1].add(part)
            entries, self._left = entries[len(part) :], self._left - len(part)

    def write(self, files: RunFiles, goes_on: bool) -> None:
        """If it `goes_on` from that file, it follows the rows that are there."""
        rows: list[dict[str, Any]] = (
            read_metrics(files.log) if goes_on and files.log.exists() else []
        )
        seconds, games, moves = (rows[-1][key] if rows else 0 for key in _TOTALS)
        for number, tally in enumerate(tally for tally in self._tallies if tally.games):
            seconds += tally.milliseconds / 1000
            games, moves = games + tally.games, moves + tally.slides
            rows.append({"seconds": round(seconds, 4), "games": games, "moves": moves})
            if tally.games >= self._row_games or not number:  # a stop may leave too few
                rows[-1] |= {
                    "mean_score": round(tally.total_score / tally.games, 1),
                    "goal_rate": round(int(tally.by_top_rank[self._goal :].sum()) / tally.games, 4),
                    "moves_per_second": tally.slides_per_second and round(tally.slides_per_second),
                }
        write_metrics(files.log, rows)
