"""A search's `model` option: what values its leaves."""

import os
from collections.abc import Mapping

from plyforge.core.callbacks import POLICY, VALUES
from plyforge.core.errors import InputError, quote
from plyforge.core.specs import import_object, names_object, shown_name
from plyforge.core.textio import PathLike
from plyforge.tiles.bundled import champion, default_heuristic
from plyforge.tiles.evaluator import LeafModel
from plyforge.tiles.functions import BoardFunction, RanksFunction
from plyforge.tiles.models import Model, load_model
from plyforge.tiles.protocols import ValueNetwork
from plyforge.tiles.rules import Game
from plyforge.tiles.search.function import FunctionModel
from plyforge.tiles.search.outside import OutsideModel

ModelLike = Model | RanksFunction | ValueNetwork | PathLike | None


def leaf_model(
    game: Game,
    model: ModelLike,
    search: str,
    rewards: bool = True,
    weights: Mapping[str, float] | None = None,
) -> LeafModel:
    """Whatever the options name, checked against the game."""
    named = _named(game, model, search)
    named = named.with_weights(weights) if weights else named
    return named if rewards else named.without_rewards()


def _named(game: Game, model: ModelLike, search: str) -> LeafModel:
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
    if hasattr(model, VALUES):
        return OutsideModel(model, game, VALUES)
    if hasattr(model, POLICY):
        raise InputError(f"A search values its leaves, so {shown_name(model)} needs {VALUES}.")
    if not callable(model):
        raise InputError(f"{quote(model)} is not a model. Give a model, its path, or a function.")
    return FunctionModel(BoardFunction(model, game, "evaluator"))
