"""`plyforge convert`."""

from pathlib import Path
from typing import Annotated

import typer

from plyforge.cli.options import Force, Json, Seed, Threads


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A model, or TDL2048+'s .w file.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The model to write.")],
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
    as_json: Json = False,
) -> None:
    """Write a model in Plyforge's format, whole or compressed."""
    from plyforge import InputError, tiles
    from plyforge.cli.evaluate import evaluation_json, margin
    from plyforge.cli.output import say, say_json
    from plyforge.cli.progress import showing_progress

    if out.suffix.lower() not in ("", ".safetensors"):
        raise InputError(f"No format that can be written ends in {out.suffix}. Use .safetensors.")
    if not compress:
        if max_size is not None:
            raise InputError("--max-size goes with --compress.")
        tiles.save_model(tiles.load_model(source), out, force=force)
        if as_json:
            say_json({"model": str(out), "bytes": out.stat().st_size})
        else:
            say(f"Saved {out}")
        return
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
    before, after = result.before, result.after
    if as_json:
        tests = {"before": evaluation_json(before), "after": evaluation_json(after)}
        say_json({**vars(result), "model": str(out), **tests})
        return
    say(f"Saved {out}: {result.bytes / 1e6:,.2f} MB")
    say(f"Weights     {result.weights_after:,} kept of {result.weights_before:,}")
    say(
        f"Mean score  {before.mean_score:,.0f} before and {after.mean_score:,.0f} after: "
        f"{after.difference:+,.0f}{margin(after.difference_ci95)}, in {games:,} games each"
    )
