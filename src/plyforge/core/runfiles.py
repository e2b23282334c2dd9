"""The names of a run's files."""

import itertools
import os
from dataclasses import dataclass
from pathlib import Path

from plyforge.core.errors import InputError
from plyforge.core.storage import move, names_another_kind
from plyforge.core.textio import PathLike

MODEL_SUFFIX = ".safetensors"

_LOG_SUFFIX = ".metrics.jsonl"


@dataclass(frozen=True)
class RunFiles:
    """A run is its model's path. The other files lie beside it."""

    model: Path

    @property
    def stem(self) -> str:
        # Only our own suffix is dropped, or `run.1` and `run.2` would share their files.
        return self.model.name.removesuffix(MODEL_SUFFIX)

    @property
    def log(self) -> Path:
        return self.model.parent / (self.stem + _LOG_SUFFIX)

    @property
    def draft_log(self) -> Path:
        """The rows of a run that is to replace the model, until its first checkpoint does."""
        return self.model.parent / f".{self.stem}.draft{_LOG_SUFFIX}"

    @property
    def state(self) -> Path:
        return self.model.parent / f"{self.stem}.resume{MODEL_SUFFIX}"


def model_path(name: PathLike, any_name: bool = False) -> Path:
    """Check the name for a model that is about to be written."""
    path = Path(name)
    if os.fspath(name).endswith(("/", os.sep)):
        raise InputError(
            f"{name} names a folder. Give a file, such as {path / 'NAME'}.safetensors."
        )
    if path.suffix == ".w" or RunFiles(path).stem.endswith((".resume", _LOG_SUFFIX)):
        raise InputError(f"{path} is the name of another kind of file. Use NAME.safetensors.")
    if not any_name and names_another_kind(path, "safetensors", "application/octet-stream"):
        raise InputError(f"A model cannot be written as {path.suffix}. Use NAME.safetensors.")
    return path


def run_files(run: PathLike) -> RunFiles:
    """The files of a run, from its model's path or its log's."""
    return RunFiles(Path(str(run).removesuffix(_LOG_SUFFIX)))


def set_aside(path: Path) -> Path:
    """Rename a file, and the rest of its run if it is one's model: `a.bin` becomes `a.old1.bin`."""
    old = RunFiles(Path(os.path.realpath(path)))
    names = (f"{old.model.stem}.old{number}{old.model.suffix}" for number in itertools.count(1))
    new = next(RunFiles(each) for each in map(old.model.with_name, names) if not each.exists())
    for source, target in ((old.model, new.model), (old.log, new.log), (old.state, new.state)):
        if source.exists():
            move(source, target)
    return new.model
