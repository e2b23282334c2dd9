"""`plyforge endgame`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from plyforge.cli.options import Encoding, Force, GameName, Json, Ranks, Size, Spawn, Threads

if TYPE_CHECKING:
    from plyforge.tiles import Endgame


class GoalCells(TyperCommand):
    """Lets `--goal` take several cells, parted by spaces or commas."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in (part for each in args for part in re.split(r"(?<=^--goal)=", each)):
            follows_goal = "--goal" in words[-2:]
            if follows_goal and re.fullmatch(r"\d\d?(?:[, ]+\d\d?)*,?", word):
                words = words[:-1] if words[-1] == "--goal" else words
                words += [part for cell in re.findall(r"\d+", word) for part in ("--goal", cell)]
            else:
                words.append(word)
        return super().parse_args(ctx, words)


def endgame(
    game: GameName,
    position: Annotated[
        str,
        typer.Argument(
            metavar="POSITION",
            help='Rows with x for a locked tile, such as "x x x 0/x x x 0/x x 4 2/2 2 2 2"; a '
            "board, whose tiles above the target are locked; a file that holds either; or a "
            "formation: L3, 442, 44, PDF, 4421, 4431, 444 or LL.",
        ),
    ],
    target: Annotated[int | None, typer.Option(metavar="TILE", help="The tile to make.")] = None,
    goal: Annotated[
        list[int] | None,
        typer.Option(
            metavar="CELL...", help="Where it counts: cells from 0, row by row.  [default: any]"
        ),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the whole formation's table.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Look the position up in a saved table.")
    ] = None,
    compress: Annotated[
        bool, typer.Option("--compress", help="Save 4 places of each chance, and not 6.")
    ] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish a stopped table.")] = False,
    force: Force = False,
    ranks: Ranks = False,
    size: Size = None,
    spawn: Spawn = None,
    threads: Threads = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Find the exact chance of making a tile in a formation."""
    from plyforge import tiles
    from plyforge.cli.output import say, say_json
    from plyforge.cli.positions.tiles import position_text
    from plyforge.cli.progress import showing_progress
    from plyforge.core.runfiles import model_path
    from plyforge.tiles.formations.formation import named_cells
    from plyforge.tiles.formations.positions import read_position

    text = position if named_cells(position) else position_text(position, encoding)
    if spawn and not size:
        size = read_position(game, text, ranks).game.size
    if table and size and not spawn:
        spawn = tiles.load_model(table).metadata.get("spawn")
    with showing_progress() as progress:
        result = tiles.endgame(
            tiles.Game(game, size, spawn) if size else game,
            text,
            target,
            goal=goal or (),
            save=save,
            table=table,
            compress=compress,
            resume=resume,
            force=force,
            ranks=ranks,
            threads=threads,
            progress=progress,
        )
    saved = None if save is None else str(model_path(save))
    if as_json:
        moves = [{"move": str(move), "chance": chance} for move, chance in result.chances.items()]
        facts = {
            key: value for key, value in vars(result).items() if key not in ("chances", "table")
        }
        say_json(
            {"best": moves[0]["move"] if moves else None, "moves": moves, **facts, "model": saved}
        )
        return
    _report(result)
    if saved:
        say(f"Saved {saved}")


def _report(result: "Endgame") -> None:
    from plyforge.cli.output import say, say_table

    width = max(len(str(cell)) for row in result.board for cell in row)
    say("\n".join(" ".join(f"{cell or '.':>{width}}" for cell in row) for row in result.board))
    if result.best is None:
        say("\nNo slide is allowed: each would move a locked tile, or change nothing.")
    else:
        is_lost = not any(result.chances.values())
        say("\nNo move has a chance.\n" if is_lost else f"\nBest move: {result.best}\n")
        rows = ((move, f"{chance:.6f}") for move, chance in result.chances.items())
        say_table(("Move", f"Chance of {result.target}"), rows)
    say(f"\n{result.formation}: {result.states:,} afterstates.")
