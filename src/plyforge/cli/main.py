"""The `plyforge` program: its commands, and how errors become exit statuses."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

import plyforge
from plyforge.cli import (
    bench,
    convert,
    course,
    endgame,
    engine,
    evaluate,
    info,
    judge,
    match,
    perft,
    plot,
    review,
    serve,
    solve,
    tournament,
    train,
)
from plyforge.cli.advise.command import advise
from plyforge.cli.games import BothFamilies
from plyforge.cli.memory import explaining_memory, require_address_space
from plyforge.cli.play.command import play
from plyforge.cli.shell import FenJoiningGroup, interrupt_when_console_closes, open_closed_streams
from plyforge.cli.streams import watched_streams
from plyforge.core.interrupts import interrupted_by_signals

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    cls=FenJoiningGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(train.app, name="train")
app.command("eval")(evaluate.evaluate)
app.command()(evaluate.compare)
# A position may start with a dash, for an empty cell.
app.command(cls=BothFamilies, context_settings={"ignore_unknown_options": True})(advise)
app.command(cls=BothFamilies)(play)
app.command()(match.match)
app.command()(tournament.tournament)
app.command()(engine.engine)
app.command()(solve.solve)
app.command(cls=endgame.GoalCells, context_settings={"ignore_unknown_options": True})(
    endgame.endgame
)
app.command()(perft.perft)
app.command()(course.course)
app.command()(judge.judge)
app.command()(review.review)
app.command()(serve.serve)
app.command()(convert.convert)
app.command()(plot.plot)
app.command()(info.info)
app.command()(bench.bench)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"plyforge {plyforge.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train, search, compare and play agents for 2048, 2584 and the Game of the Amazons.

    Start with: plyforge train td 2584 --time 1m
    """
    from plyforge.cli.output import show_notices

    show_notices()
    require_address_space()


def main(arguments: list[str] | None = None) -> None:
    # Loading Numba makes many objects and little garbage, so collecting often only slows the start.
    gc.set_threshold(100_000)
    open_closed_streams()
    interrupt_when_console_closes()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Last, so that a user's `module:object` is found here but shadows no library.
    sys.path.append(os.getcwd())
    try:
        with watched_streams(), interrupted_by_signals(), explaining_memory():
            app(arguments, prog_name="plyforge")
    except plyforge.PlyforgeError as error:
        from plyforge.cli.output import tell

        tell(f"Error: {error}")
        _exit(BAD_INPUT)
    except KeyboardInterrupt:
        _exit(INTERRUPTED)
    except SystemExit as ending:
        _exit(ending.code)


def _exit(status: int | str | None) -> None:
    connection = sys.modules.get("plyforge.core.pools.connection")  # loaded only for --ray
    if connection and connection.is_stuck.is_set():
        sys.stdout.flush()
        os._exit(status if isinstance(status, int) else 0)
    sys.exit(status)
