"""Saving a player's network. Students name such files freely, so any name serves."""

import os
from pathlib import Path

from plyforge.core.errors import InputError, ModelError, PlyforgeError
from plyforge.core.modelfile import Contents, save_file
from plyforge.core.notices import notify
from plyforge.core.runfiles import model_path
from plyforge.tiles.course.learner import Learning
from plyforge.tiles.formats import tdl
from plyforge.tiles.models import load_model
from plyforge.tiles.ntuple.calibrating import calibrate
from plyforge.tiles.ntuple.network import Network

_CALIBRATION_GAMES = 200


def weights_path(name: str, force: bool) -> Path:
    """The course's scripts reuse the names of models. Any other file may be a student's own."""
    path = Path(name) if name.endswith(tdl.SUFFIX) else model_path(name, any_name=True)
    if os.path.isfile(path) and os.path.getsize(path) and not force:
        try:
            load_model(path)
        except ModelError:
            raise InputError(
                f"{path} exists, and is not a model of ours. Choose another name, or --force."
            ) from None
    return path


def save_weights(
    network: Network, path: Path, learning: Learning | None, is_its_own_file: bool
) -> None:
    """A name in .w gets TDL2048+'s format if that can hold the network. No training is lost."""
    network.preload()  # the file that it is mapped from may be the one to replace
    network.require_numbers(network.weights)
    if learning and network.discount:  # its values no longer stand for the same points
        network.set_calibration(calibrate(network, _CALIBRATION_GAMES, threads=1).calibration)
    if path.suffix.lower() == tdl.SUFFIX:
        try:
            network.save_tdl(path)
            return
        except PlyforgeError as error:
            notify(f"{error.cause} So {path} gets Plyforge's format, which TDL2048+ cannot load.")
    contents = network.copy_contents(f"plyforge course: {learning}" if learning else "")
    metadata = dict(contents.metadata)
    if is_its_own_file and "run" in network.metadata:
        metadata["run"] = metadata.pop("trained")  # so that `train td --resume` still can
    elif learning:
        metadata.pop("trained", None)  # those figures are of the network as it was loaded
    save_file(path, Contents(metadata, contents.tensors))
