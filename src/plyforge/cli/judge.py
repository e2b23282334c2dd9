"""`plyforge judge`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from plyforge.cli.options import Encoding, Json, RecordedGame, RecordedSize, Spawn

if TYPE_CHECKING:
    from plyforge.records import Verdict

FAILED = 1

_MOST_SHOWN = 50


def judge(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Recorded games, in any format.")
    ] = None,
    load: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same, as the course's judge takes it.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Accepted, as by the course's judge.")
    ] = False,
    game: RecordedGame = None,
    against: Annotated[
        str,
        typer.Option(
            metavar="SPAWNER",
            help="Who placed the tiles. evil skips the test of their cells, and "
            "evil:tile=choose also that of their odds.",
        ),
    ] = "random",
    size: RecordedSize = None,
    spawn: Spawn = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Replay a file of games, and report each one's first fault."""
    from plyforge import InputError, records
    from plyforge.cli.output import say_json
    from plyforge.cli.progress import showing_progress

    if (path := file or load) is None or (file and load):
        raise InputError("Give one file of games: as FILE, or with --load.")
    with showing_progress() as progress:
        verdict = records.judge(
            path,
            game,
            size=size,
            spawn=spawn,
            encoding=encoding,
            against=against,
            progress=progress,
        )
    if as_json:
        facts = dataclasses.asdict(verdict)
        if verdict.spawn is None:
            facts = {key: value for key, value in facts.items() if value is not None}
        say_json({"ok": verdict.ok, **facts})
    else:
        _report(verdict)
    if not verdict.ok:
        raise typer.Exit(FAILED)


def _report(verdict: "Verdict") -> None:
    from plyforge.cli.output import say

    say(f"Games       {verdict.games:,} of {verdict.game}, in the format {verdict.format}")
    say(f"Moves       {verdict.moves:,}")
    if verdict.mean_score is not None:
        scope = ", in the games without a fault" if verdict.bad_games else ""
        say(f"Mean score  {verdict.mean_score:,.2f}{scope}")
        say(f"Best score  {verdict.max_score:,}")
    if verdict.moves_per_second:
        say(f"Speed       {verdict.moves_per_second:,.0f} moves/s, by the file's own times")
    if rate := verdict.false_alarm_rate:
        say(f"Spawns      tested for {verdict.spawn}; at most 1 fair file in {1 / rate:,.0f} fails")
    say()
    shown = [problem for problem in verdict.problems if problem.game is not None][:_MOST_SHOWN]
    unfair = [problem for problem in verdict.problems if problem.game is None]
    for problem in (*shown, *unfair):
        say(str(problem))
    if verdict.bad_games > len(shown):
        say(f"And {verdict.bad_games - len(shown):,} more games, which --json lists.")
    causes = [f"{verdict.bad_games:,} of {verdict.games:,} games have a fault"] * bool(shown)
    causes += ["the spawns are not fair (for an adversary's, give --against)"] * bool(unfair)
    say("Passed." if verdict.ok else f"\nFailed: {', and '.join(causes)}.")
