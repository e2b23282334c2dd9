"""`plyforge advise`."""

from typing import Annotated

import typer

from plyforge.cli.options import AGENT_HELP, GameName, Json, Seed, Size, Spawn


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
    agent: Annotated[str, typer.Option("--agent", metavar="AGENT", help=AGENT_HELP)],
    size: Size = None,
    spawn: Spawn = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Rank the moves of a position."""
    from plyforge import tiles
    from plyforge.cli.output import result_only, say, say_json, say_table
    from plyforge.cli.positions import read_position

    board = read_position(game, position, size, spawn)
    with result_only():
        advice = tiles.advise(board, agent, seed=seed)
    if as_json:
        moves = [
            {**vars(entry), "move": str(entry.move), "after": entry.after.rows}
            for entry in advice.moves
        ]
        say_json({"best": moves[0]["move"] if moves else None, "moves": moves})
        return
    say(f"{board}\n")
    if not advice.moves:
        say("Game over: no slide changes this board.")
        return
    say(f"Best move: {advice.best}\n")
    say_table(
        ("Move", "Value", "Reward"),
        (
            (entry.move, "" if entry.value is None else f"{entry.value:,.1f}", f"{entry.reward:,}")
            for entry in advice.moves
        ),
    )
