"""What every tile model answers for itself, and how one is opened and saved."""

import os
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

from plyforge.core.errors import InputError, ModelError, quote
from plyforge.core.flags import join_steps
from plyforge.core.modelfile import (
    Contents,
    lasting_bytes,
    map_bytes,
    parsing,
    read_file,
    save_file,
)
from plyforge.core.pickling import Picklable
from plyforge.core.runfiles import model_path
from plyforge.core.storage import claimed, prepare_output
from plyforge.core.textio import PathLike
from plyforge.tiles.agent import BuiltInAgent
from plyforge.tiles.evaluator import LeafModel
from plyforge.tiles.formats.coursework import refuse_course_weights
from plyforge.tiles.formats.metadata import check_same_game, describe_game, described_game
from plyforge.tiles.formats.tdl import SUFFIX, is_tdl
from plyforge.tiles.rules import Game

# Each stored `kind`, and its class. By name, since those classes build on this module.
KINDS = {
    "ntuple": "plyforge.tiles.ntuple.network:Network",
    "heuristic": "plyforge.tiles.heuristic.model:Heuristic",
    "evolved": "plyforge.tiles.evolve.network:EvolvedNetwork",
    "endgame": "plyforge.tiles.formations.table:EndgameTable",
}
_READ_TDL = "plyforge.tiles.ntuple.network:Network.read_tdl"


class NewerFormat(Exception):
    """From `Model.decode`, with a key of the metadata and a value that this version lacks."""


class Model(LeafModel, Picklable, ABC):
    """Something learned, tuned or solved for one game, which can be stored and can play."""

    kind: ClassVar[str]  # its key in KINDS
    noun: ClassVar[str]  # for messages, with its article
    is_shared = False  # as a bundled one is, so that users must not change it

    def __init__(self, game: Game) -> None:
        self.game = game
        self.name = f"The {self.noun.partition(' ')[2]}"  # once loaded, its file's
        self.metadata: dict[str, str] = {}
        self._checked_for: Game | None = None

    @classmethod
    @abstractmethod
    def decode(cls, game: Game, contents: Contents) -> Self:
        """The inverse of `encode`. ValueError or LookupError means that the file is damaged."""

    @abstractmethod
    def encode(self) -> Contents:
        """What must be stored, beside the kind and the game."""

    @abstractmethod
    def agent(
        self, game: Game, depth: int | None = None, time: float | None = None
    ) -> BuiltInAgent:
        """How it plays when it is given as an agent. It has a budget only if it `can_search`."""

    @classmethod
    def can_search(cls, metadata: Mapping[str, str]) -> bool:
        """Whether a stored model has an evaluator, told without loading it."""
        return cls.evaluator is not Model.evaluator

    def check_game(self, game: Game) -> None:
        """Refuse other rules or another board, and give one notice of other spawn odds."""
        if game != self._checked_for:
            check_same_game(self.name, self.game, game)
            self._checked_for = game

    def describe(self) -> dict[str, Any]:
        """What `plyforge info` shows."""
        return dict(self.metadata)

    def save_tdl(self, path: Path) -> None:
        raise ModelError("Only an n-tuple network can be a .w file.", "Use .safetensors.")

    @classmethod
    def read(cls, path: Path, contents: Contents) -> Self:
        try:
            with parsing(path):
                model = cls.decode(described_game(contents.metadata), contents)
        except NewerFormat as error:
            key, value = error.args
            raise ModelError(f"{path} has the {key} {quote(value)}. Upgrade Plyforge.") from None
        model.name, model.metadata = str(path), dict(contents.metadata)
        return model

    @classmethod
    def of(cls, source: "Model | PathLike", advice: str) -> Self:
        """A model or its path, for a job that only this kind can do."""
        model = load_model(source) if isinstance(source, str | os.PathLike) else source
        if not isinstance(model, cls):
            raise ModelError(f"{getattr(model, 'name', quote(model))} is not {cls.noun}.", advice)
        return model

    def contents(self) -> Contents:
        own = self.encode()
        return replace(
            own, metadata={"kind": self.kind, **describe_game(self.game), **own.metadata}
        )

    def copy_contents(self, step: str = "") -> Contents:
        """With its training metadata and a further `step` in its command, but not resumable."""
        contents = self.contents()
        metadata = {**self.metadata, **contents.metadata}
        metadata.pop("encoding", None)
        if "run" in metadata:
            metadata["trained"] = metadata.pop("run")
        if step:
            metadata["command"] = join_steps(metadata.get("command"), step)
        return replace(contents, metadata=metadata)


def model_class(kind: str | None) -> type[Model] | None:
    return pkgutil.resolve_name(KINDS[kind]) if kind in KINDS else None


def load_model(path: PathLike) -> Model:
    """Open one of our models, or TDL2048+'s weights. The contents decide, not the name."""
    path = Path(path)
    data = map_bytes(path)
    if is_tdl(data):
        network: Model = pkgutil.resolve_name(_READ_TDL)(path, lasting_bytes(path))
        return network
    refuse_course_weights(path, data)
    contents = read_file(path)
    kind = contents.metadata.get("kind")
    if (known := model_class(kind)) is None:
        raise ModelError(f"{path} is of the kind {quote(kind)}, so it is no tile model.")
    return known.read(path, contents)


def save_model(model: Model, path: PathLike, *, force: bool = False) -> None:
    """Write a model in our format, uncompressed; or for TDL2048+, if the name ends in .w."""
    if not isinstance(model, Model):
        raise InputError(f"{quote(model)} is not a model. load_model(path) gives one.")
    is_for_tdl = Path(path).suffix.lower() == SUFFIX
    out = Path(path) if is_for_tdl else model_path(path)
    with claimed(out, force):
        if is_for_tdl:
            model.save_tdl(out)
        else:
            contents = model.copy_contents()
            prepare_output(out, sum(tensor.nbytes for tensor in contents.tensors.values()))
            save_file(out, contents)
