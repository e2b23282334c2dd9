"""`plyforge tournament`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

import typer

from plyforge.cli.match import Adjudicate, GameTime, Opening, Save, Start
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
    from plyforge.amazons import TournamentResult


def tournament(
    game: AmazonsName,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=AMAZONS_AGENT_HELP)],
    games: Annotated[int, typer.Option(metavar="N", help="How many games for each pair.")] = 20,
    size: AmazonsSize = None,
    position: Start = None,
    opening: Opening = None,
    game_time: GameTime = None,
    adjudicate: Adjudicate = False,
    save: Save = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the games that --save holds.")
    ] = False,
    csv: Csv = None,
    force: Force = False,
    seed: Seed = None,
    threads: Threads = None,
    ray: Ray = None,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Play a round robin of Amazons agents, and rate them."""
    from plyforge import NotSaved, amazons
    from plyforge.amazons.agents.names import required_size
    from plyforge.amazons.moves import board_size
    from plyforge.cli.output import say_json, tell
    from plyforge.cli.positions.amazons import read_position
    from plyforge.cli.progress import showing_progress

    start, ending, write = None, None, csv_writer(csv, force)
    if position is not None:
        sized = next(filter(required_size, agents), agents[0])
        start = read_position(position, size, agent=sized, encoding=encoding)
    try:
        with showing_progress() as progress:
            result = amazons.tournament(
                agents,
                games,
                size=None if size is None else board_size(size),
                position=start,
                opening=opening,
                game_time=game_time,
                adjudicate=adjudicate,
                save=save,
                resume=resume,
                force=force,
                seed=seed,
                threads=threads,
                ray=ray,
                progress=progress,
            )
    except (amazons.TournamentInterrupted, NotSaved) as error:
        result, ending = error.result, error
    was_stopped = isinstance(ending, KeyboardInterrupt)
    if as_json:
        figures = dataclasses.asdict(dataclasses.replace(result, records=()))
        del figures["records"]
        say_json({**figures, "interrupted": was_stopped})
    else:
        _say_result(result)
    if save is not None and not isinstance(ending, NotSaved):
        tell(f"Saved {save}" + "\nTo go on, repeat the command with --resume." * was_stopped)
    if ending:
        raise ending
    write(result.agents)


def _say_result(result: "TournamentResult") -> None:
    from plyforge.cli.output import say, say_table
    from plyforge.core.units import format_duration

    size, wins = result.records[0].start.size, result.cross_table
    say(
        f"{result.games:,} game{'s' * (result.games > 1)} on {size}x{size}, "
        f"{result.distinct_games:,} distinct, seed {result.seed}, "
        f"in {format_duration(result.seconds)}\n"
    )
    order = sorted(range(len(wins)), key=lambda at: -result.agents[at].elo)
    ranked = [(place, result.agents[at]) for place, at in enumerate(order, 1)]
    say_table(
        ("", "Agent", "Score", "Elo", "95% interval", "Forfeits", "On time"),
        (
            (
                place,
                own.agent,
                "" if own.score is None else f"{own.score:.1%}",
                f"{round(own.elo):+}",
                "{:+} to {:+}".format(*map(round, own.elo_ci95)),
                own.forfeits,
                own.losses_on_time,
            )
            for place, own in ranked
        ),
        left=2,
    )
    say("\nWins and losses of each row against each column:")
    say_table(
        ("", *(str(place) for place, _ in ranked)),
        (
            (place, *("" if a == b else f"{wins[a][b]}-{wins[b][a]}" for b in order))
            for place, a in enumerate(order, 1)
        ),
    )
