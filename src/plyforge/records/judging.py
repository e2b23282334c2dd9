"""Judging a file of any game."""

import time

from plyforge.amazons.formats.record import FORFEIT, TIME
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.errors import InputError
from plyforge.core.progress import ignore_progress
from plyforge.core.sources import SourceLike
from plyforge.core.verdicts import Faults, Problem, Verdict
from plyforge.records.reading import AMAZONS, AmazonsFile, open_records
from plyforge.tiles.records.judge import judge_tiles
from plyforge.tiles.rules import GameLike


@takes_progress
def judge(
    source: SourceLike,
    game: GameLike | None = None,
    *,
    size: str | None = None,
    spawn: str | None = None,
    encoding: str | None = None,
    against: str = "random",
    progress: ProgressOption = ignore_progress,
) -> Verdict:
    """Replay a file's games, and find the first fault of each. The arguments are those of `read`.

    Tile games must be played out, and their spawns fair. `against="evil"` leaves the cells
    untested, and `"evil:tile=choose"` the tiles too.
    """
    file = open_records(source, game, size, spawn, encoding)
    if not isinstance(file, AmazonsFile):
        return judge_tiles(file, against, progress)
    if against != "random":
        raise InputError(f"{file.name} holds games of Amazons. Leave out --against.")
    began, faults, games, moves = time.perf_counter(), Faults(), 0, 0
    for games, entry in enumerate(file.records(), 1):
        if isinstance(entry, Problem):
            faults.add(1, [entry])
            moves += (entry.move or 1) - 1
        else:
            moves += len(entry.moves)
            # The last move may come too late, or break another of a referee's rules.
            may_differ = entry.reason in (TIME, FORFEIT)
            if entry.winner and not may_differ and entry.final.winner is entry.winner.other:
                reason = (
                    f"its result gives the win to {entry.winner.title()}, who has no move left."
                )
                faults.add(1, [Problem(games, None, reason)])
    seconds = time.perf_counter() - began
    return Verdict(AMAZONS, file.format, games, moves, faults.count, (*faults.problems,), seconds)
