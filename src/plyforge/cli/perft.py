"""`plyforge perft`."""

from typing import Annotated

import typer

from plyforge.cli.options import AmazonsName, AmazonsSize, Encoding, Json, Threads


def perft(
    game: AmazonsName,
    depth: Annotated[int, typer.Option(metavar="D", help="How many whole moves deep.")],
    position: Annotated[
        str, typer.Option(metavar="FEN", help="Where to count from, as in advise.")
    ] = "start",
    size: AmazonsSize = None,
    threads: Threads = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Count an Amazons position's move sequences, to check another program's rules."""
    from plyforge import amazons
    from plyforge.cli.output import say, say_json
    from plyforge.cli.positions.amazons import read_position
    from plyforge.cli.progress import showing_progress

    start = read_position(position, size, encoding=encoding)
    with showing_progress() as progress:
        nodes = amazons.perft(start, depth, threads=threads, progress=progress)
    if as_json:
        say_json({"nodes": nodes, "depth": depth, "fen": start.fen})
    else:
        say(f"{nodes:,} nodes at depth {depth} from {start.fen}")
