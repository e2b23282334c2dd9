"""`plyforge plot`."""

from pathlib import Path
from typing import Annotated

import typer

import plyforge
from plyforge.cli.options import Force, Json


def plot(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Trained models, or groups.")
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The picture: .png, .svg or .pdf. A .csv gets the logs."),
    ],
    x: Annotated[
        str | None,
        typer.Option(
            "--x",
            metavar="AXIS",
            help="seconds, games, moves or generation.  [default: seconds, or generation]",
        ),
    ] = None,
    network: Annotated[
        bool, typer.Option("--network", help="Draw an evolved network instead of its curves.")
    ] = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Draw learning curves, or an evolved network."""
    from plyforge.cli.output import say, say_json

    if not network:
        path = plyforge.plot_runs(runs, out, x=x, force=force)
    elif len(runs) > 1 or x is not None:
        raise plyforge.InputError("--network draws one model, and takes no --x.")
    else:
        from plyforge.tiles import draw_network

        path = draw_network(runs[0], out, force=force)
    if as_json:
        say_json({"out": str(path)})
    else:
        say(f"Saved {path}")
