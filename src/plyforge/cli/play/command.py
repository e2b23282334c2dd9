"""The command's options, and which family of games answers."""

from pathlib import Path
from typing import Annotated

import typer

from plyforge.cli.games import AMAZONS, FOR_AMAZONS, FOR_TILES
from plyforge.cli.options import (
    ANY_AGENT_HELP,
    Against,
    AnyGameName,
    AnySize,
    Encoding,
    Functions,
    Json,
    Moves,
    Ranks,
    Seed,
    Spawn,
    Threads,
)
from plyforge.core.errors import InputError


def play(
    game: AnyGameName,
    agent: Annotated[
        str | None,
        typer.Option(
            "--agent",
            metavar="AGENT",
            help="In a tile game, watch it and take its hints; in Amazons, play against it: "
            + ANY_AGENT_HELP,
        ),
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="POSITION", help="Start here, as in advise.")
    ] = None,
    manual_spawns: Annotated[
        bool,
        typer.Option(
            "--manual-spawns",
            help="Follow a game played elsewhere: enter each new tile.",
            rich_help_panel=FOR_TILES,
        ),
    ] = False,
    ranks: Ranks = False,
    against: Against = "random",
    side: Annotated[
        str | None,
        typer.Option(
            "--side",
            metavar="SIDE",
            help="Yours: white, black or both.  [default: the side to move]",
            rich_help_panel=FOR_AMAZONS,
        ),
    ] = None,
    watch: Annotated[
        bool,
        typer.Option("--watch", help="Let the agent play both sides.", rich_help_panel=FOR_AMAZONS),
    ] = False,
    moves: Moves = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the game: .jsonl for tiles, and SGF for Amazons."),
    ] = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="With --save: replace a file."),
    ] = False,
    size: AnySize = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Play in the terminal, with hints and undo, or watch an agent."""
    if start == "-":
        raise InputError("play reads your moves from standard input. Give --from text or a file.")
    if game == AMAZONS:
        from plyforge.cli.play.amazons.game import play_amazons
        from plyforge.cli.positions.amazons import read_position

        agent = "best" if agent is None else agent
        play_amazons(
            read_position("start" if start is None else start, size, moves, agent, encoding),
            agent,
            side=side,
            watch=watch,
            save=save,
            force=force,
            seed=seed,
            threads=threads,
            as_json=as_json,
        )
        return

    from plyforge.cli.play.tiles.game import play_tiles

    play_tiles(
        game,
        agent,
        start=start,
        ranks=ranks,
        encoding=encoding,
        manual_spawns=manual_spawns,
        against=against,
        save=save,
        force=force,
        size=size,
        spawn=spawn,
        seed=seed,
        threads=threads,
        as_json=as_json,
    )
