"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from plyforge.cli.games import FOR_AMAZONS, FOR_TILES, amazons_game, any_game, tile_game

GameName = Annotated[str, typer.Argument(metavar="GAME", help="2048 or 2584.", callback=tile_game)]
AmazonsName = Annotated[str, typer.Argument(metavar="GAME", help="amazons.", callback=amazons_game)]
AnyGameName = Annotated[
    str, typer.Argument(metavar="GAME", help="2048, 2584 or amazons.", callback=any_game)
]
Size = Annotated[
    str | None,
    typer.Option(metavar="RxC", help="Rows by columns, from 2x2 to 5x5.  [default: 4x4]"),
]
AmazonsSize = Annotated[
    str | None, typer.Option(metavar="N", help="The board's size, from 4 to 10.  [default: 10]")
]
AnySize = Annotated[
    str | None,
    typer.Option(
        metavar="S",
        help="For tiles, rows by columns from 2x2 to 5x5; for Amazons, 4 to 10.  "
        "[default: the position's own, or else 4x4 and 10]",
    ),
]
Spawn = Annotated[
    str | None,
    typer.Option(
        metavar="FACE:ODDS,...",
        help="The odds of new tiles, such as 1:0.75,3:0.25.",
        rich_help_panel=FOR_TILES,
    ),
]
Moves = Annotated[
    str | None,
    typer.Option(
        "--moves",
        metavar="MOVES",
        help='Play these first, such as "d1-d7/g7 g10-g8/i6".',
        rich_help_panel=FOR_AMAZONS,
    ),
]
RecordFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="Recorded games, in any format that Plyforge reads.")
]
RecordedGame = Annotated[
    str | None,
    typer.Option("--game", metavar="GAME", help="2048, 2584 or amazons.  [default: inferred]"),
]
RecordedSize = Annotated[
    str | None,
    typer.Option(metavar="S", help="The board, if the file's moves do not show it."),
]
Seed = Annotated[
    int | None, typer.Option(metavar="N", help="Makes the games repeatable.  [default: a new one]")
]
Threads = Annotated[int | None, typer.Option(metavar="N", help="[default: all cores]")]
Ray = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Play the games on a Ray cluster: HOST:PORT, auto, or local to start one here. "
        "--threads then limits its cores.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A text file's charset, such as big5.  [default: detected]"),
]
Ranks = Annotated[
    bool,
    typer.Option(
        "--ranks", help="The cells are ranks, not face values.", rich_help_panel=FOR_TILES
    ),
]
Tables = Annotated[
    list[Path] | None,
    typer.Option(
        "--table",
        metavar="FILE",
        help="An endgame table, or a folder of them, to use where it applies. It may be repeated.",
        rich_help_panel=FOR_TILES,
    ),
]


def _use_functions(names: str | None) -> str | None:
    if names is not None:
        from plyforge.cli.output import result_only
        from plyforge.core.known import remember

        with result_only():
            remember(names)
    return names


Functions = Annotated[
    str | None,
    typer.Option(
        metavar="MODULE:FUNCTION,...",
        help="The features or terms of your own that a model was trained with.",
        callback=_use_functions,
    ),
]
Csv = Annotated[
    Path | None, typer.Option("--csv", metavar="FILE", help="Also write the result as a table.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]

Against = Annotated[
    str,
    typer.Option(
        metavar="SPAWNER",
        help="Who places tiles: random, evil, evil:tile=choose, or module:object.",
        rich_help_panel=FOR_TILES,
    ),
]

AGENT_HELP = (
    "best, expectimax:depth=3, minimax:time=10ms, perfect, greedy, random, a model's path, "
    "or package.module:object."
)
AMAZONS_AGENT_HELP = (
    "best, mcts:time=1s, mcts:nodes=5000, alphabeta:depth=2, zero:sims=200, greedy, random, "
    "a model's path, exec:protocol=botzone,cmd=PATH, or package.module:object."
)
ANY_AGENT_HELP = (
    "best, greedy, random, a model's path or package.module:object. For tiles also "
    "expectimax:depth=3, minimax:time=10ms or perfect; for Amazons, mcts:time=1s or zero:sims=200."
)
