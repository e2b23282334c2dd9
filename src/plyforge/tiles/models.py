"""Opening and saving the models that play a tile game, the bundled ones included."""

import functools
import os
from pathlib import Path

from plyforge.core.errors import InputError, ModelError, quote
from plyforge.core.metrics import model_path
from plyforge.core.modelfile import BUNDLED, Contents, map_bytes, read_file, save_file
from plyforge.core.specs import import_object, names_object
from plyforge.core.storage import prepare_output, refuse_to_overwrite
from plyforge.core.textio import PathLike
from plyforge.tiles.formats.metadata import check_same_game
from plyforge.tiles.formats.tdl import is_tdl, read_tables
from plyforge.tiles.ntuple import files
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.rules import BUILT_IN, Game, GameLike, as_game
from plyforge.tiles.search import heuristic
from plyforge.tiles.search.heuristic import Heuristic
from plyforge.tiles.search.sides import CompiledFunction, LeafFunction, Model
from plyforge.tiles.search.state import MINIMAX

ModelLike = Network | Heuristic | LeafFunction | PathLike | None


def load_model(path: PathLike) -> Network | Heuristic:
    """Open one of our models, or TDL2048+'s weights. The contents decide, not the name."""
    path = Path(path)
    data = map_bytes(path)
    if is_tdl(data):
        return files.tdl_network(path, read_tables(path, data))
    contents = read_file(path)
    kind = contents.metadata.get("kind")
    if kind == files.KIND:
        return files.stored_network(path, contents)
    if kind == heuristic.KIND:
        return heuristic.stored_heuristic(path, contents)
    raise ModelError(
        f"{path} is of the kind {quote(kind)}, which cannot play a tile game. Give a model."
    )


def save_model(model: Network | Heuristic, path: PathLike, *, force: bool = False) -> None:
    """Write a model in our format, uncompressed."""
    if not isinstance(model, Network | Heuristic):
        raise InputError(f"{quote(model)} is not a Network or a Heuristic.")
    tensors = _contents(model).tensors
    out = check_model_output(path, force)
    prepare_output(out, sum(tensor.nbytes for tensor in tensors.values()))
    save_file(out, Contents(saved_metadata(model), tensors))


def check_model_output(path: PathLike, force: bool) -> Path:
    out = model_path(path)
    refuse_to_overwrite(out, force)
    return out


def saved_metadata(model: Network | Heuristic, step: str = "") -> dict[str, str]:
    """A copy keeps the story of its model, but is no checkpoint: its run's files stay behind."""
    metadata = {**model.metadata, **_contents(model).metadata}
    metadata.pop("encoding", None)
    if "run" in metadata:
        metadata["trained"] = metadata.pop("run")
    if step:
        metadata["command"] = "; then ".join(filter(None, (metadata.get("command"), step)))
    return metadata


def _contents(model: Network | Heuristic) -> Contents:
    if isinstance(model, Network):
        return files.network_contents(model)
    return heuristic.heuristic_contents(model)


def has_champion(game: Game) -> bool:
    return game.size == "4x4" and game.rules == BUILT_IN.get(game.name)


def champion(game: GameLike) -> Network:
    """The bundled network for 2048 or 2584, on 4x4."""
    game = as_game(game)
    if not has_champion(game):
        raise ModelError(
            f"The bundled networks are for 2048 and 2584 on 4x4, not {game}. "
            "Leave the model out to use the heuristic, or make one with `plyforge train td`."
        )
    network = _bundled(f"{game.name}-ntuple")
    assert isinstance(network, Network)
    return network


def default_heuristic(game: Game, algorithm: int) -> Heuristic:
    """The bundled weights, which serve any board. A user's own rules get those of 2048."""
    name = game.name if game.name in BUILT_IN else "2048"
    tuned = _bundled(f"{name}-{'minimax' if algorithm == MINIMAX else 'expectimax'}")
    assert isinstance(tuned, Heuristic)
    return tuned


def search_model(game: Game, model: ModelLike, algorithm: int) -> Model:
    """Whatever a search's `model` option names, checked against the game."""
    if model is None or model == "heuristic":
        return default_heuristic(game, algorithm)
    if model == "best":
        model = champion(game)
    elif isinstance(model, str) and names_object(model) and not os.path.exists(model):
        model = import_object(model)
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if isinstance(model, Network | Heuristic):
        check_same_game(model._name, model.game, game)
        return model
    if not callable(model):
        raise InputError(f"{quote(model)} is no model: give a model, its path, or a function.")
    return CompiledFunction(model, game)


@functools.cache
def _bundled(name: str) -> Network | Heuristic:
    model = load_model(BUNDLED / f"{name}.safetensors")
    model._name = "The bundled model"
    return model
