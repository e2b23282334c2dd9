"""A search's `model` option: what values its leaves."""

import os

from plyforge.core.errors import InputError, quote
from plyforge.core.specs import import_object, names_object
from plyforge.core.textio import PathLike
from plyforge.tiles.bundled import champion, default_heuristic
from plyforge.tiles.evaluator import LeafModel
from plyforge.tiles.models import Model, load_model
from plyforge.tiles.rules import Game
from plyforge.tiles.search.function import CompiledFunction, LeafFunction

ModelLike = Model | LeafFunction | PathLike | None


def leaf_model(game: Game, model: ModelLike, search: str) -> LeafModel:
    """Whatever the option names, checked against the game."""
    if model is None or model == "heuristic":
        return default_heuristic(game, search)
    if model == "best":
        model = champion(game)
    elif isinstance(model, str) and names_object(model) and not os.path.exists(model):
        model = import_object(model)
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if isinstance(model, Model):
        model.check_game(game)
        return model
    if not callable(model):
        raise InputError(f"{quote(model)} is not a model. Give a model, its path, or a function.")
    return CompiledFunction(model, game)
