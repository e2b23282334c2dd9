"""`plyforge train`: one command for each trainer, with the options that it declares."""

import functools
import importlib
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plyforge.cli.games import AMAZONS
from plyforge.cli.options import (
    AmazonsName,
    AmazonsSize,
    AnyGameName,
    AnySize,
    Encoding,
    Force,
    GameName,
    Json,
    Ray,
    Size,
    Spawn,
    Threads,
)
from plyforge.core.errors import InputError
from plyforge.core.flags import as_flags, flag_name
from plyforge.core.jsontext import parse_json
from plyforge.core.known import stored_names
from plyforge.core.options import Options
from plyforge.core.results import TrainingInterrupted, TrainingResult
from plyforge.settings import alphazero, book, evaluator, evolution, heuristic, td

if TYPE_CHECKING:
    from plyforge.tiles import Game

app = typer.Typer(no_args_is_help=True, help="Train an agent.", rich_markup_mode=None)


def _flag(metavar: str, meaning: str, *names: str) -> Any:
    """Its value goes to the library as text, which checks it."""
    return Annotated[str | None, typer.Option(*names, metavar=metavar, help=meaning)]


def _switch(name: str, meaning: str) -> Any:
    return Annotated[bool | None, typer.Option(name, help=meaning)]


_BUDGET = {
    "out": _flag("FILE", "The model.  [default: a new name in runs/]"),
    "time": _flag("T", "How long, such as 45s, 10m or 2h.  [default: 1m]"),
    "games": _flag("N", "How many games, instead of a time."),
}
_RUN = {
    "seeds": _flag("N", "Train so many runs, with successive seeds, as a group named by --out."),
    "threads": Threads,
    "resume": _switch(
        "--resume", "Go on with the run at --out: for --time or --games more, or else to its end."
    ),
    "force": Force,
    "as_json": Json,
}
_RECORDS = {"records": _flag("FILE", "Recorded games, to learn from first."), "encoding": Encoding}
_TILES = {"game": GameName, "size": Size, "spawn": Spawn}


def _add_command(options: Options[Any], summary: str, /, **arguments: Any) -> None:
    """`arguments` are the trainer's other parameters, which a run does not store as settings."""

    def command(as_json: bool | None, **flags: Any) -> None:
        given = {name: value for name, value in flags.items() if value is not None}
        (_run_group if "seeds" in given else _run)(options.name, given, bool(as_json))

    declared = {}
    for name, field in options.fields.items():
        flag, meaning = flag_name(name), options.help(name)
        if field.type is bool:
            declared[name] = _switch(f"--{flag}/--no-{flag}", meaning)
        else:
            declared[name] = _flag(options[name].metavar, meaning, f"--{flag}")
    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    parameters = [
        keyword(name, default=inspect.Parameter.empty if name == "game" else None, annotation=kind)
        for name, kind in (_BUDGET | arguments | declared | _RUN).items()
    ]
    vars(command)["__signature__"] = inspect.Signature(parameters)  # Typer reads the options here
    command.__annotations__ = {}
    app.command(options.name, help=summary)(command)


_add_command(
    td.OPTIONS,
    "Train an n-tuple network by temporal-difference learning.\n\n"
    "With no options, it picks the patterns and the method that suit the budget and the memory.",
    games=_flag("N", "How many games, or as many moves as they would take, instead of a time."),
    preset=_flag(
        "P",
        "auto, small, medium, large or textbook.  "
        "[default: auto, but --method or --alpha alone gives that method plain]",
    ),
    **_TILES,
)
_add_command(
    heuristic.OPTIONS,
    "Tune the weights of a heuristic's terms, or of your own.\n\n"
    "For tiles it uses CMA-ES. For Amazons it fits them to the engine's games, and has no "
    "--search, --depth or --trials.",
    game=AnyGameName,
    size=AnySize,
    spawn=Spawn,
    ray=Ray,
)
for _method, _summary in {
    "ga": "Evolve a network with a genetic algorithm.",
    "es": "Evolve a network with evolution strategies.",
    "neat": "Evolve a network's shape and weights with NEAT.",
}.items():
    _add_command(
        evolution.OPTIONS[_method],
        f"{_summary}\n\n`plyforge info MODEL` shows the settings that a run used.",
        games=_flag("N", "Stop at the end of the generation that makes this many games."),
        generations=_flag("N", "Stop after this many, or after --time if that is sooner."),
        **_TILES,
        ray=Ray,
        preset=_flag("P", "default, or classic: the published recipe. It sets the options below."),
    )
_add_command(
    alphazero.OPTIONS,
    "Train an Amazons network by self-play. It needs PyTorch, from the extra `zero`.\n\n"
    "Try: plyforge train alphazero amazons --size 6 --time 5m",
    game=AmazonsName,
    size=AmazonsSize,
    **_RECORDS,
    ray=Ray,
    device=_flag("D", "cpu, cuda or mps; auto takes cuda if it is there.  [default: auto]"),
    bootstrap=_switch(
        "--bootstrap", "Start from the classical engine's games, by default for half the budget."
    ),
    preset=_flag("P", "auto, small, medium or large: the network and --sims."),
)
_add_command(
    evaluator.OPTIONS,
    "Train an evaluator for `mcts` by self-play. It needs no PyTorch.",
    game=AmazonsName,
    **_RECORDS,
    ray=Ray,
)
_add_command(
    book.OPTIONS,
    "Grow an opening book for Amazons.",
    games=_flag("N", "How many positions to search, instead of a time."),
    game=AmazonsName,
    ray=Ray,
)


def _train(
    trainer: str, game: str, size: str | None = None, spawn: str | None = None, **given: Any
) -> TrainingResult:
    package = importlib.import_module("plyforge.amazons" if game == AMAZONS else "plyforge.tiles")
    train: Callable[..., TrainingResult] = getattr(package, f"train_{trainer}")
    if game == AMAZONS and spawn is not None:
        raise InputError("--spawn is for 2048 and 2584, not amazons. Leave it out.")
    resumed = given.get("out") if given.get("resume") else None
    return train(size if game == AMAZONS else _tile_game(game, size, spawn, resumed), **given)


def _tile_game(name: str, size: str | None, spawn: str | None, resumed: str | None) -> "Game":
    """A resumed run keeps its own board and odds, unless they are given."""
    from plyforge import tiles
    from plyforge.tiles.formats.metadata import stored_game

    if resumed is not None and (own := stored_game(Path(resumed))).name == name:
        return tiles.Game(name, size or own.size, spawn or own.spawn)
    return tiles.Game(name, size, spawn)


def _run(trainer: str, given: Mapping[str, Any], as_json: bool) -> None:
    from plyforge.cli.output import say, say_json, shell_word, tell
    from plyforge.cli.progress import showing_progress
    from plyforge.core.modelfile import read_metadata
    from plyforge.core.specs import names_code
    from plyforge.core.units import format_duration

    interruption = None
    try:
        with showing_progress() as progress:
            result = _train(trainer, progress=progress, **given)
    except TrainingInterrupted as error:
        result, interruption = error.result, error
    model = shell_word(result.model)
    metadata = read_metadata(result.model)
    game, settings = metadata["game"], parse_json(metadata["settings"])
    keys, lines = _champion(metadata) if "champion" in metadata else ({}, "")
    if as_json:
        figures = {"moves_per_second": result.moves_per_second, "interrupted": bool(interruption)}
        say_json({**vars(result), "model": str(result.model), **figures, **keys})
    else:
        say(
            f"Searched {result.games:,} positions in {format_duration(result.seconds)}.\n"
            f"Saved {result.model}"
            if trainer == "book"
            else f"Trained on {result.games:,} games in {format_duration(result.seconds)}: "
            f"{result.moves:,} moves, {result.moves_per_second:,.0f} a second.\n"
            f"{lines}Saved {result.model}"
        )
    # A model holds no code, so a user's own must be named each time.
    given_again = ("network", "fitness", "against", "features", "terms")
    own = {key: settings[key] for key in given_again if names_code(str(settings.get(key)))}
    if interruption:
        resume = f"--out {model} --resume {as_flags(own)}".rstrip()
        tell(f"To go on: plyforge train {trainer} {game} {resume}")
        raise interruption
    if not as_json:
        test = _test_command(trainer, game, result.model, own.get("network"))
        functions = as_flags({"functions": ",".join(stored_names(metadata)) or None})
        tell(f"To test it: plyforge {test} {functions}".rstrip())


def _run_group(trainer: str, given: Mapping[str, Any], as_json: bool) -> None:
    from plyforge.cli.output import say, say_json, say_table, shell_word, tell
    from plyforge.cli.progress import showing_progress
    from plyforge.core.groups import new_group, train_seeds

    options = {"out": new_group(f"{trainer}-{given['game']}"), **given}
    group = shell_word(options["out"])
    try:
        with showing_progress() as progress:
            results = train_seeds(_train, trainer, progress=progress, **options)
    except TrainingInterrupted:
        tell(f"To go on, repeat the command with --out {group} --resume")
        raise
    if as_json:
        runs = [
            {**vars(each), "model": str(each.model), "moves_per_second": each.moves_per_second}
            for each in results
        ]
        say_json({"group": str(options["out"]), "runs": runs})
        return
    rows = ((r.model, f"{r.games:,}", f"{r.moves:,}", f"{r.seconds:,.1f}") for r in results)
    say_table(("Model", "Games", "Moves", "Seconds"), rows)
    say(f"Saved the group {options['out']}")
    tell(f"To draw it: plyforge plot {group} --out curves.png")


def _champion(metadata: Mapping[str, str]) -> tuple[dict[str, Any], str]:
    """An evolution's further JSON keys, and its further line of text."""
    generations = parse_json(metadata["run"]).get("generations", 0)
    champion = parse_json(metadata["champion"])
    text = (
        "The champion is from generation {generation:,} of {generations:,}: "
        "fitness {fitness:,.6g}, mean score {mean_score:,.0f}, in {games:,} fresh games.\n"
    ).format(generations=generations, **champion)
    return {"generations": generations, "champion": champion}, text if generations else ""


def _test_command(trainer: str, game: str, model: Path, network: str | None) -> str:
    from plyforge.cli.output import shell_word

    if trainer == "book":
        return f"play amazons --agent {shell_word(model)}"
    if game == AMAZONS:
        agent = f"zero:model={model},network={network}" if network else model
        return f"match amazons {shell_word(agent)} greedy"
    from plyforge.tiles.formats.metadata import game_flags, stored_game

    return f"eval {game_flags(stored_game(model))} {shell_word(model)}"
