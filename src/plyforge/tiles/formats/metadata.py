"""How a model file says which game it is for."""

import json
from collections.abc import Mapping
from pathlib import Path

from plyforge.core.errors import ModelError
from plyforge.core.flags import join_steps
from plyforge.core.jsontext import parse_json
from plyforge.core.modelfile import parsing, read_metadata
from plyforge.core.notices import notify
from plyforge.core.runs import Run
from plyforge.tiles.rules import BUILT_IN, Game, GameLike, Rules, as_game, format_spawn


def describe_game(game: Game) -> dict[str, str]:
    metadata = {"game": game.name, "size": game.size, "spawn": format_spawn(game)}
    rules = game.rules
    if rules != BUILT_IN.get(rules.name):  # a user's own, stored as data
        merges = [[rules.face(rank) for rank in merge] for merge in rules.merges]
        metadata["rules"] = json.dumps({"faces": rules.faces, "goal": rules.goal, "merges": merges})
    return metadata


def described_game(metadata: Mapping[str, str]) -> Game:
    rules: Rules | str = metadata["game"]
    if "rules" in metadata:
        stored = parse_json(metadata["rules"])
        made = {(front, back): face for front, back, face in stored["merges"]}
        rules = Rules(metadata["game"], stored["faces"], stored["goal"], lambda *two: made.get(two))
    return Game(rules, metadata["size"], metadata["spawn"])


def stored_game(path: Path) -> Game:
    metadata = read_metadata(path)
    with parsing(path):
        return described_game(metadata)


def require_models_game(model: str, trained_for: Game, used_for: Game) -> None:
    """Refuse a model that was made for other rules or another board."""
    if (trained_for.rules, trained_for.size) != (used_for.rules, used_for.size):
        fix = f"Use the game {trained_for.name} with --size {trained_for.size}, or another model."
        other = " under other rules" if str(trained_for) == str(used_for) else ""
        raise ModelError(f"{model} is for {trained_for}, not {used_for}{other}. {fix}")


def check_same_game(model: str, trained_for: Game, used_for: Game) -> None:
    """The same, with a notice if only the spawn odds differ."""
    require_models_game(model, trained_for, used_for)
    if trained_for.spawn != used_for.spawn:
        notify(
            f"{model} was trained with the spawn odds {format_spawn(trained_for)}, "
            f"and is used with {format_spawn(used_for)}."
        )


def game_flags(game: Game) -> str:
    """A game as it would be typed on the command line."""
    usual = Game(game.rules)
    size = f" --size {game.size}" if game.size != usual.size else ""
    spawn = f" --spawn {format_spawn(game)}" if game.spawn != usual.spawn else ""
    return game.name + size + spawn


def run_game(given: GameLike, run: Run) -> Game:
    """The game that a run trains on. On resuming, a bare name stands for its own board and odds."""
    game = as_game(given)
    if run.resumed is None:
        return game
    with parsing(run.files.model):
        trained_for = described_game(run.resumed.metadata)
    if not isinstance(given, Game) and game.rules == trained_for.rules:
        return trained_for
    check_same_game(str(run.files.model), trained_for, game)
    if game.spawn != trained_for.spawn:
        run.command = join_steps(run.command, f"--spawn {format_spawn(game)}")
    return game
