"""`plyforge eval` and `plyforge compare`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plyforge.cli.options import (
    AGENT_HELP,
    Against,
    Csv,
    Encoding,
    Force,
    Functions,
    GameName,
    Json,
    Ray,
    Seed,
    Size,
    Spawn,
    Tables,
    Threads,
)
from plyforge.cli.sheets import csv_writer

if TYPE_CHECKING:
    from plyforge.tiles import Board, Evaluation, Game

Games = Annotated[int, typer.Option(metavar="N", help="How many games to play.")]
Start = Annotated[
    str | None,
    typer.Option(metavar="POSITION", help="Begin each game here: a board, as `advise` takes it."),
]
Until = Annotated[int | None, typer.Option(metavar="TILE", help="End each game on making this.")]


def evaluate(
    game: GameName,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)] = "best",
    games: Games = 1000,
    against: Against = "random",
    table: Tables = None,
    start: Start = None,
    until: Until = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the games: .jsonl, or the course's .txt or .bin."),
    ] = None,
    csv: Csv = None,
    force: Force = False,
    size: Size = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    ray: Ray = None,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Test an agent on fresh games."""
    from plyforge import NotSaved, tiles
    from plyforge.cli.progress import showing_progress

    played, board = _game_and_start(game, size, spawn, start, encoding)
    write = csv_writer(csv, force)
    try:
        with showing_progress() as progress:
            result = tiles.evaluate(
                played,
                agent,
                games,
                against=against,
                start=board,
                table=table,
                until=until,
                save=save,
                force=force,
                seed=seed,
                threads=threads,
                ray=ray,
                progress=progress,
            )
    except NotSaved as error:
        _report(error.result, played, as_json)
        raise
    _report(result, played, as_json)
    write(result)


def _game_and_start(
    game: str, size: str | None, spawn: str | None, start: str | None, encoding: str | None
) -> tuple["Game", "Board | None"]:
    from plyforge.cli.positions.tiles import read_board
    from plyforge.tiles import Game

    if start is None:
        return Game(game, size, spawn), None
    board = read_board(game, start, size, spawn, False, encoding)
    return board.game, board


def _report(result: "Evaluation", played: "Game", as_json: bool) -> None:
    from plyforge.cli.output import say, say_json, say_table
    from plyforge.core.units import format_duration

    if as_json:
        say_json(evaluation_json(result))
        return
    say(f"{result.agent}: {result.games:,} games of {played}, seed {result.seed}\n")
    if result.run_scores:
        say(f"Runs        {', '.join(f'{score:,.0f}' for score in result.run_scores)}")
    interval = result.mean_score_ci95
    spread = f"  (95% interval {interval[0]:,.0f} to {interval[1]:,.0f})" if interval else ""
    say(f"Mean score  {result.mean_score:,.0f}{spread}")
    say(f"Best score  {result.max_score:,}")
    say(f"Mean moves  {result.mean_moves:,.0f}")
    if result.stuck:
        say(f"Stuck       {_stuck(result)}")
    say(f"Speed       {result.moves_per_second:,.0f} moves/s, {format_duration(result.seconds)}\n")
    certain = max((tile for tile, share in result.reach.items() if share > 0.9995), default=0)
    shares = [*result.reach.values(), 0]
    say_table(
        ("Tile", "Reached", "95% interval", "Ended on"),
        (
            (
                tile,
                f"{share:.1%}",
                "{:.1%} to {:.1%}".format(*result.reach_ci95[tile]),
                f"{share - above:.1%}",
            )
            for (tile, share), above in zip(result.reach.items(), shares[1:], strict=True)
            if (tile >= certain and share > 0) or tile == played.rules.goal
        ),
        left=0,
    )


def compare(
    game: GameName,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT AGENT...", help=AGENT_HELP)],
    games: Games = 1000,
    against: Against = "random",
    start: Start = None,
    until: Until = None,
    csv: Csv = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw the learning curves of runs and groups."),
    ] = None,
    force: Force = False,
    size: Size = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    ray: Ray = None,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Test agents on the same seeds, each against the first."""
    from plyforge import InputError, tiles
    from plyforge.cli.output import say_json
    from plyforge.cli.progress import showing_progress
    from plyforge.core.groups import members
    from plyforge.core.plots import picture_path, plot_runs
    from plyforge.core.runfiles import run_files

    played, board = _game_and_start(game, size, spawn, start, encoding)
    write = csv_writer(csv, force)
    runs = [agent for agent in agents if members(agent) or os.path.isfile(run_files(agent).log)]
    if plot is not None and picture_path(plot, force) and not runs:
        raise InputError("--plot draws runs and groups, and none of these agents has a log.")
    with showing_progress() as progress:
        results = tiles.compare(
            played,
            agents,
            games,
            against=against,
            start=board,
            until=until,
            seed=seed,
            threads=threads,
            ray=ray,
            progress=progress,
        )
    if as_json:
        say_json({"agents": [evaluation_json(result) for result in results]})
    else:
        _say_comparison(results, played)
    write(results)
    if plot is not None:
        plot_runs(runs, plot, x="games", force=force)


def _say_comparison(results: list["Evaluation"], played: "Game") -> None:
    from plyforge.cli.output import say, say_table

    goal, games = played.rules.goal, results[0].games
    say(f"{games:,} games each of {played}, seed {results[0].seed}, with 95% intervals\n")
    say_table(
        ("Agent", "Mean score", "Difference", f"Reach {goal}", "Moves/s"),
        (
            (
                result.agent,
                f"{result.mean_score:,.0f}{margin(result.mean_score_ci95)}",
                f"{result.difference:+,.0f}{margin(result.difference_ci95)}" if number else "",
                f"{result.reach[goal]:.1%}",
                f"{result.moves_per_second:,.0f}",
            )
            for number, result in enumerate(results)
        ),
    )
    if any(result.run_scores for result in results):
        say(
            "\nA group's interval is over its runs. A difference within its interval may be chance."
        )
    for result in (result for result in results if result.stuck):
        say(f"\n{result.agent}: {_stuck(result)}.")


def _stuck(result: "Evaluation") -> str:
    return f"{result.stuck:,} of {result.games:,} games ended stuck on an illegal move"


def margin(interval: tuple[float, float] | None) -> str:
    return f" ± {(interval[1] - interval[0]) / 2:,.0f}" if interval else ""


def evaluation_json(result: "Evaluation") -> dict[str, Any]:
    paired = result.difference is not None
    hidden = ("scores",) if paired else ("scores", "difference", "difference_ci95")
    shown = {key: value for key, value in vars(result).items() if key not in hidden}
    return {key: value for key, value in shown.items() if value or key != "run_scores"}
