"""The arguments and options that several commands share."""

from typing import Annotated

import typer

GameName = Annotated[str, typer.Argument(metavar="GAME", help="2048 or 2584.")]
Size = Annotated[
    str | None,
    typer.Option(metavar="RxC", help="Rows by columns, from 2x2 to 5x5.  [default: 4x4]"),
]
Spawn = Annotated[
    str | None,
    typer.Option(metavar="FACE:ODDS,...", help="The odds of new tiles, such as 1:0.75,3:0.25."),
]
Seed = Annotated[
    int | None, typer.Option(metavar="N", help="Makes the games repeatable.  [default: a new one]")
]
Threads = Annotated[int | None, typer.Option(metavar="N", help="[default: all cores]")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]

Against = Annotated[
    str,
    typer.Option(
        metavar="SPAWNER",
        help="Who places tiles: random, evil, evil:tile=choose, or module:object.",
    ),
]

AGENT_HELP = (
    "best, expectimax:depth=3, minimax:time=10ms, perfect, greedy, random, a model's path, "
    "or package.module:object."
)
