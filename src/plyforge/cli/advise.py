"""`plyforge advise`."""

from typing import TYPE_CHECKING, Annotated

import typer

from plyforge.cli.options import AGENT_HELP, GameName, Json, Seed, Size, Spawn, Threads

if TYPE_CHECKING:
    from plyforge.tiles import Advice


def advise(
    game: GameName,
    position: Annotated[
        str,
        typer.Argument(
            metavar="POSITION",
            help='Rows of face values, such as "2 4 0 0/0 0 0 0/0 0 0 0/0 0 0 2"; a file that '
            "holds them; or - for standard input.",
        ),
    ],
    agent: Annotated[str, typer.Option("--agent", metavar="AGENT", help=AGENT_HELP)] = "best",
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each heuristic term's share, for each move.")
    ] = False,
    reach: Annotated[
        int | None,
        typer.Option(metavar="TILE", help="Play games out, for each move's chance of this tile."),
    ] = None,
    games: Annotated[int, typer.Option(metavar="N", help="With --reach: games per move.")] = 200,
    playout_agent: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="With --reach: who plays.  [default: best:depth=1]"),
    ] = None,
    size: Size = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Rank the moves of a position."""
    from plyforge import tiles
    from plyforge.cli.output import say, say_json
    from plyforge.cli.positions import read_position
    from plyforge.cli.progress import showing_progress

    board = read_position(game, position, size, spawn)
    with showing_progress() as progress:
        advice = tiles.advise(
            board,
            agent,
            explain=explain,
            reach=reach,
            games=games,
            playout_agent=playout_agent,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if as_json:
        moves = [
            {
                key: value
                for key, value in vars(entry).items()
                if value is not None or key == "value"
            }
            | {"move": str(entry.move), "after": entry.after.rows}
            for entry in advice.moves
        ]
        say_json(
            {"best": moves[0]["move"] if moves else None, "moves": moves, "depth": advice.depth}
        )
        return
    say(f"{board}\n")
    if not advice.moves:
        say("Game over: no slide changes this board.")
        return
    say(f"Best move: {advice.best}" + (f" (depth {advice.depth})\n" if advice.depth else "\n"))
    _say_moves(advice, reach)
    if explain:
        _say_terms(advice)


def _say_moves(advice: "Advice", reach: int | None) -> None:
    from plyforge.cli.output import say_table

    rows = []
    for entry in advice.moves:
        row = [
            entry.move,
            "" if entry.value is None else f"{entry.value:,.1f}",
            f"{entry.reward:,}",
        ]
        if entry.chance_ci95:
            row += [f"{entry.chance:.1%}", "{:.1%} to {:.1%}".format(*entry.chance_ci95)]
        rows.append(row)
    chances = [] if reach is None else [f"Reaches {reach}", "95% interval"]
    say_table(["Move", "Value", "Reward", *chances], rows)


def _say_terms(advice: "Advice") -> None:
    from plyforge.cli.output import say, say_table

    columns = [entry.terms or {} for entry in advice.moves]
    sizes = [sum(map(abs, terms.values())) or 1 for terms in columns]
    rows = [
        [name]
        + [
            f"{t[name]:,.0f} {abs(t[name]) / size:4.0%}"
            for t, size in zip(columns, sizes, strict=True)
        ]
        for name in columns[0]
    ]
    rows.append(["total", *(f"{sum(terms.values()):,.0f} 100%" for terms in columns)])
    say("\nThe heuristic's terms for the board after each move, with their shares:\n")
    say_table(["Term", *(str(entry.move) for entry in advice.moves)], rows)
