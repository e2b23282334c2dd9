"""`plyforge bench`."""

import hashlib
from typing import Annotated

import typer

from plyforge.cli.games import AMAZONS, GAMES, any_game
from plyforge.cli.options import Json


def bench(
    game: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="Only 2048, 2584 or amazons.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Time a fixed workload on one thread, and print its checksum.

    The checksum is the same on every machine, and changes only when behaviour does.
    """
    from plyforge.cli.output import say, say_json, say_table
    from plyforge.tiles.benchmark import code_path, run_workloads

    timings = []
    for name in GAMES if game is None else [any_game(game)]:
        if name == AMAZONS:
            from plyforge.amazons.benchmark import run_amazons_workloads

            timings += run_amazons_workloads()
        else:
            timings += run_workloads(name)
    checksum = hashlib.sha256(b"".join(timing.outcome for timing in timings)).hexdigest()[:16]
    speeds = {timing.name: timing.moves_per_second for timing in timings}
    if as_json:
        say_json({"moves_per_second": speeds, "checksum": checksum, "cpu_path": code_path()})
        return
    say_table(("Workload", "Moves/s"), ((name, f"{speed:,.0f}") for name, speed in speeds.items()))
    say(f"\nCPU path  {code_path()}\nChecksum  {checksum}")
