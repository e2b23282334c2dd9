"""`plyforge review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plyforge.cli.games import AMAZONS
from plyforge.cli.options import (
    ANY_AGENT_HELP,
    Encoding,
    Force,
    Functions,
    Json,
    RecordedGame,
    RecordedSize,
    RecordFile,
    Seed,
    Spawn,
    Tables,
    Threads,
)

if TYPE_CHECKING:
    from plyforge.records import Review, ReviewedMove

_CHANCES = "chance", "best_chance", "chance_tile", "chance_source", "grade", "rating"


def review(
    file: RecordFile,
    index: Annotated[int, typer.Option(metavar="N", help="Which game, counted from 1.")] = 1,
    agent: Annotated[
        str | None,
        typer.Option(
            "--agent",
            metavar="AGENT",
            help=f"{ANY_AGENT_HELP}  "
            "[default: best; on a small board, perfect; for Amazons, best:time=200ms]",
        ),
    ] = None,
    table: Tables = None,
    worst: Annotated[int, typer.Option(metavar="N", help="How many bad moves to show.")] = 3,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a graph: .png, .svg or .pdf.")
    ] = None,
    game: RecordedGame = None,
    size: RecordedSize = None,
    spawn: Spawn = None,
    seed: Seed = None,
    threads: Threads = None,
    force: Force = False,
    encoding: Encoding = None,
    functions: Functions = None,
    as_json: Json = False,
) -> None:
    """Go through a recorded game with an agent, and find its worst moves."""
    from plyforge import InputError, records
    from plyforge.cli.output import say, say_json, tell
    from plyforge.cli.progress import showing_progress
    from plyforge.core.checks import whole_number
    from plyforge.core.plots import picture_path
    from plyforge.core.storage import prepare_output
    from plyforge.records.reading import legal_part, open_records

    whole_number("--worst", worst, 0)
    whole_number("--index", index, 1)
    record, problem = legal_part(open_records(file, game, size, spawn, encoding), index)
    if problem:
        tell(f"{problem} The {len(record.moves):,} moves before it are reviewed.")
    if plot is not None:
        if not record.moves:
            raise InputError(f"Game {index} has no moves to draw. Choose another with --index.")
        prepare_output(picture_path(plot, force))
    with showing_progress() as progress:
        result = records.review(
            record, agent, table=table, seed=seed, threads=threads, progress=progress
        )
    if plot is not None:
        records.plot_review(result, plot, force=force)
    if as_json:
        say_json({"index": index, "problem": problem and vars(problem), **_as_json(result, worst)})
        return
    say(f"Game {index} of {file}: {_described(record)}")
    say(f"Reviewed by {result.agent}\n")
    _report(result, worst)
    if plot is not None:
        say(f"\nSaved {plot}")


def _described(record: Any) -> str:
    from plyforge import tiles
    from plyforge.core.textio import one_line

    moves = f"{len(record.moves):,} moves"
    if isinstance(record, tiles.Record):
        ending = f"score {record.score:,}, largest tile {record.final.max_tile}"
        return f"{record.game.name} by {one_line(record.player)}, {moves}, {ending}"
    white, black = (one_line(name) or "?" for name in (record.white, record.black))
    won = f", won by {record.winner.title()}" if record.winner else ""
    return f"{white} (White) against {black} (Black), {moves}{won}"


def _report(result: "Review", worst: int) -> None:
    from plyforge.cli.amazons_board import draw, move_marks
    from plyforge.cli.output import say, say_drawing

    if result.accuracy is None:
        say("No move of this game involved a choice, so there is nothing to rate.")
        return
    sides = [f"{side.title()} {share:.1%}" for side, share in result.accuracy_by_side.items()]
    say(f"Accuracy    {', '.join(sides) or f'{result.accuracy:.1%}'}")
    agreed = sum(move.played == move.best for move in result.moves)
    say(f"Best moves  {agreed:,} of {len(result.moves):,}")
    if result.luck is not None:
        say(f"Luck        the new tiles beat {result.luck:.1%} of the possible ones; 50% is fair")
    if result.goodness_of_fit is not None:
        graded = sum(move.grade is not None for move in result.moves)
        ratings = ", ".join(f"{count:,} {word}" for word, count in result.ratings.items())
        say(f"Ratings     {ratings}")
        say(f"Goodness of fit {result.goodness_of_fit:.4f}, over {graded:,} graded moves")
    for move in result.costliest(worst) or result.worst(worst):
        advice = f"{move.played}, but {move.best} was best"
        if move.chance_lost:
            places, rating = (4, f" ({move.rating})") if move.rating else (1, "")
            own, most = (f"{chance:.{places}%}" for chance in (move.chance, move.best_chance))
            chances = f"{own} to make {move.chance_tile}, instead of {most}"
            say(f"\nMove {move.number:,} was {advice}: {chances}{rating}")
            say(str(move.position))
        elif move.side is None:
            say(f"\nMove {move.number:,} was {advice}: a loss of {move.loss:,.1f}")
            say(str(move.position))
        else:
            chances = f"{move.value:.0%} to win, instead of {move.value + move.loss:.0%}"
            say(f"\nMove {move.number} by {move.side.title()} was {advice}: {chances}")
            say_drawing(draw(move.position, None, move_marks(move.played)))
            say(move.position.fen)


def _as_json(result: "Review", worst: int) -> dict[str, Any]:
    amazons = result.game == AMAZONS

    def entry(move: "ReviewedMove") -> dict[str, Any]:
        facts = {**vars(move), "played": str(move.played), "best": str(move.best)}
        facts |= {"grade": move.grade, "rating": move.rating}
        hidden = {
            "position",
            "luck" if amazons else "side",
            *(() if move.chance_source else _CHANCES),
        }
        return {key: value for key, value in facts.items() if key not in hidden}

    def board(move: "ReviewedMove") -> dict[str, Any]:
        return {"fen": move.position.fen} if amazons else {"board": move.position.rows}

    of_tiles = {
        "luck": result.luck,
        "goodness_of_fit": result.goodness_of_fit,
        "ratings": result.ratings,
        "costliest": [entry(move) | board(move) for move in result.costliest(worst)],
    }
    return {
        "game": result.game,
        "agent": result.agent,
        "accuracy": result.accuracy,
        **({"accuracy_by_side": result.accuracy_by_side} if amazons else of_tiles),
        "worst": [entry(move) | board(move) for move in result.worst(worst)],
        "moves": [*map(entry, result.moves)],
    }
