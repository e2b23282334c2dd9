"""`plyforge match`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plyforge.cli.options import (
    AMAZONS_AGENT_HELP,
    AmazonsName,
    AmazonsSize,
    Csv,
    Encoding,
    Force,
    Functions,
    Json,
    Ray,
    Seed,
    Threads,
)
from plyforge.cli.sheets import csv_writer

if TYPE_CHECKING:
    from plyforge.amazons import MatchResult

Start = Annotated[
    str | None, typer.Option(metavar="FEN", help="Start here: a FEN, a file's path, or -.")
]
Opening = Annotated[
    int | None,
    typer.Option(metavar="N", help="Random moves that begin each pair of games.  [default: 2]"),
]
GameTime = Annotated[
    str | None, typer.Option(metavar="T", help="Each side's clock for a whole game, such as 15m.")
]
Adjudicate = Annotated[
    bool, typer.Option("--adjudicate", help="End each game once its winner is proven.")
]
Save = Annotated[str | None, typer.Option(metavar="FILE", help="Save the games as SGF.")]


def match(
    game: AmazonsName,
    a: Annotated[str, typer.Argument(metavar="AGENT", help=AMAZONS_AGENT_HELP)],
    b: Annotated[str, typer.Argument(metavar="AGENT", help="Its opponent.")],
    games: Annotated[int, typer.Option(metavar="N", help="How many games to play.")] = 100,
    size: AmazonsSize = None,
    position: Start = None,
    opening: Opening = None,
    game_time: GameTime = None,
    sprt: Annotated[
        str | None,
        typer.Option(
            metavar="ELO0,ELO1",
            help="Stop once the games favour one of two leads for the first agent, such as 0,50.",
        ),
    ] = None,
    adjudicate: Adjudicate = False,
    save: Save = None,
    csv: Csv = None,
    force: Force = False,
    seed: Seed = None,
    threads: Threads = None,
    ray: Ray = None,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Play two Amazons agents against each other."""
    from plyforge import NotSaved, amazons
    from plyforge.amazons.agents.names import required_size
    from plyforge.amazons.moves import board_size
    from plyforge.cli.output import say_json, tell
    from plyforge.cli.positions.amazons import read_position
    from plyforge.cli.progress import showing_progress

    start, ending, write = None, None, csv_writer(csv, force)
    if position is not None:
        start = read_position(position, size, agent=a if required_size(a) else b, encoding=encoding)
    try:
        with showing_progress() as progress:
            result = amazons.match(
                a,
                b,
                games,
                size=None if size is None else board_size(size),
                position=start,
                opening=opening,
                game_time=game_time,
                sprt=sprt,
                adjudicate=adjudicate,
                save=save,
                force=force,
                seed=seed,
                threads=threads,
                ray=ray,
                progress=progress,
            )
    except (amazons.MatchInterrupted, NotSaved) as error:
        result, ending = error.result, error
    if as_json:
        say_json({**_as_json(result), "interrupted": isinstance(ending, KeyboardInterrupt)})
    else:
        _say_result(result)
    if result.distinct_games < result.games and not result.forfeited:
        tell("A repeated game counts once in the score. For more that differ, try --opening N.")
    if save is not None and not isinstance(ending, NotSaved):
        tell(f"Saved {save}")
    if ending:
        raise ending
    write(result)


def _as_json(result: "MatchResult") -> dict[str, Any]:
    figures = dataclasses.asdict(dataclasses.replace(result, records=()))
    del figures["records"]
    return figures


def _say_result(result: "MatchResult") -> None:
    from plyforge.cli.output import say, say_table
    from plyforge.core.units import format_duration

    size = result.records[0].start.size
    say(
        f"{result.games:,} game{'s' * (result.games > 1)} on {size}x{size}, "
        f"{result.distinct_games:,} distinct, seed {result.seed}, "
        f"in {format_duration(result.seconds)}\n"
    )
    times = (
        [f"{1000 * seconds:,.1f}ms" for seconds in each]
        for each in (result.mean_move_seconds, result.longest_move_seconds)
    )
    say_table(
        ("Agent", "Wins", "Forfeits", "Mean move", "Longest"),
        zip(result.agents, result.wins, result.forfeits, *times, strict=True),
    )
    for agent, losses in zip(result.agents, result.losses_on_time, strict=True):
        if losses:
            say(f"{agent} lost {losses:,} on time.")
    say("\nScore  {:.1%}  (95% interval {:.1%} to {:.1%})".format(result.score, *result.score_ci95))
    low, high = map(_elo, result.elo_ci95)
    say(f"Elo    {_elo(result.elo)}  (95% interval {low} to {high})")
    if test := result.sprt:
        verdicts = {
            "elo1": f"a lead of {test.elo1:g} rather than {test.elo0:g}",
            "elo0": f"a lead of {test.elo0:g} rather than {test.elo1:g}",
        }
        verdict = verdicts[test.accepted] if test.accepted else "undecided; play more games"
        say(f"SPRT   {verdict}  (log-likelihood ratio {test.llr:+.2f})")


def _elo(elo: float) -> str:
    from plyforge.core.elo import UNBOUNDED_ELO

    return f"{round(elo):+}" if abs(elo) < UNBOUNDED_ELO else "+inf" if elo > 0 else "-inf"
