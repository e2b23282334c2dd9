"""`plyforge train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from plyforge.cli.options import Force, GameName, Json, Seed, Size, Spawn, Threads
from plyforge.core.progress import ProgressCallback
from plyforge.core.results import TrainingInterrupted, TrainingResult

app = typer.Typer(no_args_is_help=True, help="Train an agent.", rich_markup_mode=None)

Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The model.  [default: a new name in runs/]")
]
Time = Annotated[
    str | None, typer.Option(metavar="T", help="How long, such as 45s, 10m or 2h.  [default: 1m]")
]
Games = Annotated[int | None, typer.Option(metavar="N", help="How many games, instead of a time.")]
Resume = Annotated[
    bool,
    typer.Option(
        "--resume",
        help="Go on with the run at --out: for --time or --games more, or else to its end.",
    ),
]


@app.command()
def td(
    game: GameName,
    out: Out = None,
    time: Time = None,
    games: Games = None,
    preset: Annotated[
        str | None,
        typer.Option(metavar="P", help="auto, small, medium, large or textbook.  [default: auto]"),
    ] = None,
    patterns: Annotated[
        str | None,
        typer.Option(
            metavar="SET",
            help="2x4patt, 5x4patt, 4x5patt, 4x6patt, 8x6patt, or cells such as 012345,456789.",
        ),
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="td|tc", help="One learning rate, or temporal coherence.")
    ] = None,
    alpha: Annotated[
        float | None,
        typer.Option(metavar="A", help="The learning rate, shared out among a board's weights."),
    ] = None,
    lambda_: Annotated[
        float | None,
        typer.Option("--lambda", metavar="L", help="From 0 to 1: how far back an error reaches."),
    ] = None,
    schedule: Annotated[
        str | None,
        typer.Option(
            metavar="S", help="How alpha falls: constant, linear, cosine, step, cooldown."
        ),
    ] = None,
    optimism: Annotated[
        float | None, typer.Option(metavar="SCORE", help="Every board's value before training.")
    ] = None,
    stages: Annotated[
        str | None,
        typer.Option(
            metavar="TILE,...", help="Tiles at which a further set of weights takes over."
        ),
    ] = None,
    restarts: Annotated[
        float | None,
        typer.Option(metavar="P", help="The chance that a lost game restarts from part-way."),
    ] = None,
    ranks: Annotated[
        int | None, typer.Option(metavar="N", help="How many kinds of cell the tables tell apart.")
    ] = None,
    table_size: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Hash the weights into this much, such as 256MiB."),
    ] = None,
    size: Size = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    resume: Resume = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train an n-tuple network by temporal-difference learning.

    With no options, it picks the patterns and the method that suit the budget and the memory.
    """
    from plyforge import tiles

    played = game if size is None and spawn is None else tiles.Game(game, size, spawn)
    run_training(
        lambda progress: tiles.train_td(
            played,
            out=out,
            time=time,
            games=games,
            preset=preset,
            patterns=patterns,
            ranks=ranks,
            table_size=table_size,
            stages=stages,
            optimism=optimism,
            method=method,
            alpha=alpha,
            lambda_=lambda_,
            schedule=schedule,
            restarts=restarts,
            seed=seed,
            threads=threads,
            resume=resume,
            force=force,
            progress=progress,
        ),
        "td",
        as_json,
    )


def run_training(
    train: Callable[[ProgressCallback], TrainingResult], trainer: str, as_json: bool
) -> None:
    from plyforge.cli.output import say, say_json, shell_word, tell
    from plyforge.cli.progress import showing_progress
    from plyforge.core.modelfile import read_file
    from plyforge.core.units import format_duration
    from plyforge.tiles.formats.metadata import described_game, game_flags

    interruption = None
    try:
        with showing_progress() as progress:
            result = train(progress)
    except TrainingInterrupted as error:
        result, interruption = error.result, error
    model = shell_word(result.model)
    game = described_game(read_file(result.model).metadata)
    if as_json:
        figures = {"moves_per_second": result.moves_per_second, "interrupted": bool(interruption)}
        say_json({**vars(result), "model": str(result.model), **figures})
    else:
        say(
            f"Trained on {result.games:,} games in {format_duration(result.seconds)}: "
            f"{result.moves:,} moves, {result.moves_per_second:,.0f} a second.\n"
            f"Saved {result.model}"
        )
    if interruption:
        tell(f"To go on: plyforge train {trainer} {game.name} --out {model} --resume")
        raise interruption
    if not as_json:
        tell(f"To test it: plyforge eval {game_flags(game)} {model}")
