"""`plyforge convert`."""

import dataclasses
import mimetypes
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from plyforge.cli.judge import FAILED
from plyforge.cli.options import (
    Encoding,
    Force,
    Functions,
    Json,
    RecordedGame,
    RecordedSize,
    Seed,
    Spawn,
    Threads,
)

if TYPE_CHECKING:
    from plyforge.tiles import Compression

_MODEL_SUFFIXES = (".safetensors", ".w")


def convert(
    source: Annotated[
        str,
        typer.Argument(
            metavar="IN",
            help="Recorded games, a model, or TDL2048+'s .w file; to be drawn, also a position.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Argument(
            metavar="OUT",
            help="For tile games .jsonl, .bin or .txt, for Amazons .sgf or .txt, for a model "
            ".safetensors or .w. A position or a game is drawn as .png or .gif.",
        ),
    ],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="For games, whatever OUT's name: jsonl, binary, text, sgf, little-golem, "
            "championship or moves.",
        ),
    ] = None,
    index: Annotated[
        int | None, typer.Option(metavar="N", help="Which game to draw, from 1.")
    ] = None,
    game: RecordedGame = None,
    size: RecordedSize = None,
    spawn: Spawn = None,
    compress: Annotated[
        bool, typer.Option("--compress", help="Prune and quantise it, and measure the cost.")
    ] = False,
    max_size: Annotated[
        str | None, typer.Option(metavar="SIZE", help="With --compress.  [default: 20MB]")
    ] = None,
    games: Annotated[
        int, typer.Option(metavar="N", help="With --compress: games to sample, and to test on.")
    ] = 1000,
    seed: Seed = None,
    threads: Threads = None,
    force: Force = False,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Write games or a model in another format, draw a game, or compress a model."""
    from plyforge import InputError, records, tiles
    from plyforge.cli.output import say, say_json
    from plyforge.cli.positions.drawn import drawn_subject
    from plyforge.cli.progress import showing_progress
    from plyforge.core.sources import Source
    from plyforge.records.animation import SUFFIXES
    from plyforge.records.reading import is_model

    if out.suffix.lower() in SUFFIXES:
        if to or compress or max_size:
            raise InputError("--to, --compress and --max-size are not for a picture.")
        records.draw(drawn_subject(source, index, game, size, spawn, encoding), out, force=force)
        say_json({"out": str(out)}) if as_json else say(f"Saved {out}")
        return
    if str(mimetypes.guess_type(out.name)[0]).startswith("image/"):
        raise InputError(f"Cannot draw {out}: end its name in .png or .gif.")
    if index is not None:
        raise InputError("--index chooses the game to draw, as .png or .gif.")
    if max_size is not None and not compress:
        raise InputError("--max-size goes with --compress.")
    opened, suffix = Source.of(source, encoding), out.suffix.lower()
    if not (is_model(opened) or compress or suffix in _MODEL_SUFFIXES):
        done = records.convert(opened, out, game, to=to, size=size, spawn=spawn, force=force)
        if as_json:
            say_json({"out": str(out), **dataclasses.asdict(done)})
        else:
            say(f"Saved {out}: {done.games:,} games of {done.game}, in the format {done.format}")
        raise typer.Exit(FAILED if done.bad_games else 0)
    if any((to, game, size, spawn)):
        raise InputError("--to, --game, --size and --spawn are for games, not for a model.")
    if suffix not in ("", *_MODEL_SUFFIXES):
        raise InputError(f"A model cannot be written as {out.suffix}. Use .safetensors or .w.")
    if compress:
        with showing_progress() as progress:
            result = tiles.compress(
                source,
                out,
                max_size=max_size or "20MB",
                games=games,
                seed=seed,
                threads=threads,
                force=force,
                progress=progress,
            )
        _report_compression(result, out, as_json)
        return
    tiles.save_model(tiles.load_model(source), out, force=force)
    if as_json:
        say_json({"model": str(out), "bytes": out.stat().st_size})
    else:
        say(f"Saved {out}")


def _report_compression(result: "Compression", out: Path, as_json: bool) -> None:
    from plyforge.cli.evaluate import evaluation_json, margin
    from plyforge.cli.output import say, say_json

    before, after = result.before, result.after
    if as_json:
        tests = {"before": evaluation_json(before), "after": evaluation_json(after)}
        say_json({**vars(result), "model": str(out), **tests})
        return
    say(f"Saved {out}: {result.bytes / 1e6:,.2f} MB")
    say(f"Weights     {result.weights_after:,} kept of {result.weights_before:,}")
    say(
        f"Mean score  {before.mean_score:,.0f} before and {after.mean_score:,.0f} after: "
        f"{after.difference:+,.0f}{margin(after.difference_ci95)}, in {after.games:,} games each"
    )
