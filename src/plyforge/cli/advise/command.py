"""The command's options, and which family of games answers."""

from typing import Annotated, Any

import typer

from plyforge.cli.games import AMAZONS, FOR_AMAZONS, FOR_TILES
from plyforge.cli.options import (
    ANY_AGENT_HELP,
    AnyGameName,
    AnySize,
    Encoding,
    Functions,
    Json,
    Moves,
    Ranks,
    Seed,
    Spawn,
    Tables,
    Threads,
)


def advise(
    game: AnyGameName,
    position: Annotated[
        str,
        typer.Argument(
            metavar="POSITION",
            help="Text in quotes, a file that holds it, or - for standard input. For tiles, rows "
            'of face values, such as "2 4 0 0/0 0 0 0/0 0 0 0/0 0 0 2". For Amazons, a FEN such '
            'as "1q2q1/q4q/6/6/Q4Q/1Q2Q1 w", the word start, or a recorded game.',
        ),
    ],
    agent: Annotated[str, typer.Option("--agent", metavar="AGENT", help=ANY_AGENT_HELP)] = "best",
    table: Tables = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the agent's terms or patterns, for each move.")
    ] = False,
    reach: Annotated[
        int | None,
        typer.Option(
            metavar="TILE",
            help="Play games out, for each move's chance of this tile.",
            rich_help_panel=FOR_TILES,
        ),
    ] = None,
    games: Annotated[
        int,
        typer.Option(metavar="N", help="With --reach: games per move.", rich_help_panel=FOR_TILES),
    ] = 200,
    playout_agent: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT",
            help="With --reach: who plays.  [default: best:depth=1]",
            rich_help_panel=FOR_TILES,
        ),
    ] = None,
    index: Annotated[
        int | None, typer.Option(metavar="N", help="POSITION is a file of games: take this one.")
    ] = None,
    move: Annotated[
        int | None, typer.Option(metavar="N", help="Take that game's position before this move.")
    ] = None,
    ranks: Ranks = False,
    moves: Moves = None,
    count: Annotated[
        int, typer.Option(metavar="N", help="How many moves to rank.", rich_help_panel=FOR_AMAZONS)
    ] = 5,
    size: AnySize = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Rank the moves of a position."""
    from plyforge.cli.output import result_only
    from plyforge.cli.progress import showing_progress

    recorded: Any = None
    if (index, move) != (None, None):
        from plyforge.cli.positions.recorded import recorded_position

        reading = {"size": size, "spawn": spawn, "encoding": encoding}
        recorded = recorded_position(game, position, index, move, **reading)

    if game == AMAZONS:
        from plyforge import amazons
        from plyforge.cli.advise.amazons import report_advice
        from plyforge.cli.positions.amazons import played_on, read_position

        given = played_on(recorded or read_position(position, size, None, agent, encoding), moves)
        with result_only():
            ranking = amazons.advise(
                given, agent, count=count, explain=explain, seed=seed, threads=threads
            )
        report_advice(given, ranking, as_json)
        return

    from plyforge import tiles
    from plyforge.cli.advise.tiles import report_slides
    from plyforge.cli.positions.tiles import read_board

    board = recorded or read_board(game, position, size, spawn, ranks, encoding)
    with showing_progress() as progress:
        advice = tiles.advise(
            board,
            agent,
            table=table,
            explain=explain,
            reach=reach,
            games=games,
            playout_agent=playout_agent,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    report_slides(board, advice, as_json, has_tables=bool(table))
