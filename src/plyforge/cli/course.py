"""`plyforge course`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plyforge.cli.games import tile_game
from plyforge.cli.options import Encoding, Functions, Json, Seed, Spawn, Threads

if TYPE_CHECKING:
    from plyforge.tiles import Rules
    from plyforge.tiles.records.tally import Tally


def course(
    context: typer.Context,
    total: Annotated[
        int | None,
        typer.Option(metavar="N", help="Games in all.  [default: 1000; after --load, no more]"),
    ] = None,
    block: Annotated[
        int, typer.Option(metavar="N", help="Print statistics every N games; 0 is the total.")
    ] = 0,
    limit: Annotated[
        int, typer.Option(metavar="N", help="Keep only the last N games, or a block; 0 is all.")
    ] = 0,
    load: Annotated[Path | None, typer.Option(metavar="FILE", help="Read records first.")] = None,
    save: Annotated[
        Path | None,
        typer.Option(
            "--save",
            "--dump",
            metavar="FILE",
            help="Write the records: .txt, .jsonl, or else binary.",
        ),
    ] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="End with statistics over all kept games.")
    ] = False,
    play: Annotated[
        str,
        typer.Option(
            "--play",
            "--slide",
            metavar='"K=V ..."',
            help="The player: name, seed, and agent; or a network's alpha, load, save, patterns, "
            "ranks, method, lambda and depth.",
        ),
    ] = "",
    evil: Annotated[
        str,
        typer.Option(
            "--evil",
            "--place",
            "--env",
            metavar='"K=V ..."',
            help="The spawner: name, seed, and agent, or load for an adversary's network.",
        ),
    ] = "",
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="2048 or 2584.  [default: 2584, or --load's]"),
    ] = None,
    shell: Annotated[
        bool,
        typer.Option("--shell", help="Play in the course's arena, on standard input and output."),
    ] = False,
    account: Annotated[
        str | None, typer.Option("--name", "--account", metavar="NAME", help="In the arena.")
    ] = None,
    login: Annotated[
        str | None, typer.Option(metavar="NAME|PASSWORD", help="The same, with a password.")
    ] = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file, and do not set it aside.")
    ] = False,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Stand in for the framework of the course Theory of Computer Games."""
    from plyforge import InputError, NotSaved
    from plyforge.cli.output import say_json, say_verbatim
    from plyforge.cli.progress import showing_progress
    from plyforge.tiles.course.session import Course, Flags

    game = None if game is None else tile_game(context, game)
    flags = Flags(
        game,
        spawn,
        total,
        block,
        limit,
        load,
        save,
        summary,
        play,
        evil,
        seed,
        threads,
        force,
        encoding,
    )
    if shell and not as_json:
        from plyforge.cli.course_shell import serve_arena

        serve_arena(flags, login or account or "anonymous")
        return
    if shell or account or login:
        raise InputError("--name and --login go with --shell, and --json does not.")
    session = Course(flags)
    rules, out, blocks = session.game.rules, sys.stdout, []

    def show(number: int, tally: "Tally") -> None:
        if as_json:
            blocks.append(_as_json(number, tally, rules))
        else:
            say_verbatim(tally.as_block(number, rules), out)

    failure = None
    with showing_progress() as progress:
        # On a terminal, the blocks are the progress, and a bar would cut through them.
        quiet = bool(block) and out.isatty() and not as_json
        try:
            session.run(show, (lambda state: None) if quiet else progress)
        except NotSaved as error:
            failure = error
    if summarised := session.is_summarised and session.games:
        show(session.games, session.summary())
    if as_json:
        whole = blocks.pop() if summarised else None
        speed = session.moves / session.seconds if session.seconds else None
        totals = {"games": session.games, "moves": session.moves, "seconds": session.seconds}
        facts = {"game": rules.name, "seed": session.players.seed, **totals}
        say_json({**facts, "moves_per_second": speed, "blocks": blocks, "summary": whole})
    if failure:
        raise failure


def _as_json(number: int, tally: "Tally", rules: "Rules") -> dict[str, Any]:
    endings = tally.endings(rules)
    return {
        "last_game": number,
        "games": tally.games,
        "mean_score": tally.mean_score,
        "max_score": tally.max_score,
        "ops": tally.slides_per_second,
        "reach": {face: reached / tally.games for face, (reached, _) in endings.items()},
    }
