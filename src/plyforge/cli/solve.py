"""`plyforge solve`."""

import io
import sys
import time
from typing import TYPE_CHECKING, Annotated, cast

import typer

from plyforge.cli.options import Encoding, GameName, Json, Spawn, Threads

if TYPE_CHECKING:
    from plyforge.tiles import Solution


def solve(
    game: GameName,
    size: Annotated[str, typer.Option(metavar="RxC", help="Rows by columns, such as 2x3.")] = "4x4",
    queries: Annotated[
        bool,
        typer.Option("--queries", help="Answer lines such as `b 1 1 0 0 0 0` from standard input."),
    ] = False,
    spawn: Spawn = None,
    threads: Threads = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Solve a small board exactly."""
    from plyforge import InputError, tiles
    from plyforge.cli.output import say, say_json
    from plyforge.cli.progress import showing_progress
    from plyforge.core.units import format_duration

    if queries and as_json:
        raise InputError("--queries answers in its own line protocol, so leave out --json.")
    played, began = tiles.Game(game, size, spawn), time.perf_counter()
    with showing_progress() as progress:
        solution = tiles.solve(played, threads=threads, progress=progress)
    if queries:
        _answer_queries(solution, encoding)
    elif as_json:
        say_json({"value": solution.value, "states": solution.states})
    else:
        say(f"Perfect play of {played} scores {solution.value:,.9f} on average.")
        took = format_duration(time.perf_counter() - began)
        say(f"{solution.states:,} states, up to symmetry, in {took}.")


def _answer_queries(solution: "Solution", encoding: str | None) -> None:
    from plyforge import tiles
    from plyforge.cli.output import say
    from plyforge.core.textio import read_lines
    from plyforge.tiles.formats.queries import format_answer, parse_query

    game = solution.game
    for number, line in read_lines(
        cast(io.BufferedReader, sys.stdin.buffer), "standard input", encoding
    ):
        if (query := parse_query(line, number, game)) is None:
            continue
        value = None
        if query.rows is not None:
            board = tiles.Board(game, query.rows)
            value = solution.afterstate_value(board) if query.slid else solution.state_value(board)
        say(format_answer(value))
