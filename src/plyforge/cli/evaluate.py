"""`plyforge eval` and `plyforge compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plyforge.cli.options import (
    AGENT_HELP,
    Against,
    Encoding,
    Force,
    GameName,
    Json,
    Ray,
    Seed,
    Size,
    Spawn,
    Tables,
    Threads,
)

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
    force: Force = False,
    size: Size = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    ray: Ray = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Test an agent on fresh games."""
    from plyforge import NotSaved, tiles
    from plyforge.cli.progress import showing_progress

    played, board = _game_and_start(game, size, spawn, start, encoding)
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
    size: Size = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    ray: Ray = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Test agents on the same seeds, each against the first."""
    from plyforge import tiles
    from plyforge.cli.output import say, say_json, say_table
    from plyforge.cli.progress import showing_progress

    played, board = _game_and_start(game, size, spawn, start, encoding)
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
        return
    goal = played.rules.goal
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
    for result in (result for result in results if result.stuck):
        say(f"\n{result.agent}: {_stuck(result)}.")


def _stuck(result: "Evaluation") -> str:
    return f"{result.stuck:,} of {result.games:,} games ended stuck on an illegal move"


def margin(interval: tuple[float, float] | None) -> str:
    return f" ± {(interval[1] - interval[0]) / 2:,.0f}" if interval else ""


def evaluation_json(result: "Evaluation") -> dict[str, Any]:
    paired = result.difference is not None
    hidden = ("scores",) if paired else ("scores", "difference", "difference_ci95")
    return {key: value for key, value in vars(result).items() if key not in hidden}
