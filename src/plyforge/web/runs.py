"""The runs folder. A name is looked up in its listing, and never joined to a path."""

import contextlib
import functools
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fastapi import HTTPException, Request

from plyforge.amazons.agents.names import model_info
from plyforge.core.errors import PlyforgeError, quote
from plyforge.core.metrics import read_metrics
from plyforge.core.modelfile import parsing, read_metadata
from plyforge.core.runfiles import MODEL_SUFFIX, RunFiles, run_files
from plyforge.tiles.models import model_class

_LARGEST_FIGURE = 1e300
# A log's rows grow further apart as its run gets older.
_QUIET_SECONDS, _QUIET_SHARE = 15.0, 0.03

Row = dict[str, float]


class Version(NamedTuple):
    """A file as it is now, which keys the caches of what it holds."""

    path: Path
    changed: float
    size: int

    @classmethod
    def of(cls, path: Path) -> "Version | None":
        with contextlib.suppress(OSError):
            if path.is_file():
                status = path.stat()
                return cls(path, status.st_mtime, status.st_size)
        return None


@dataclass(frozen=True)
class Checkpoint:
    """A model that the server can play, with no code of a user's."""

    file: Version
    kind: str
    game: str
    size: str | None  # None if it plays on any board
    spawn: str | None
    searches: bool

    def plays(self, game: str, size: str) -> bool:
        return self.game == game and self.size in (size, None)


class RunsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()

    def runs(self) -> dict[str, RunFiles]:
        """Every model and every log, by name. A run has no model until its first checkpoint."""
        try:
            paths = [path for path in self.path.iterdir() if not path.name.startswith(".")]
        except OSError:
            return {}
        found = {}
        for path in sorted(paths):
            files = run_files(path)
            is_model = path.suffix == MODEL_SUFFIX and not files.stem.endswith(".resume")
            is_log_only = path == files.log and files.stem not in found
            if files.stem.isprintable() and (is_model or is_log_only):
                found[files.stem] = files
        return found

    def run(self, name: str) -> RunFiles:
        if (files := self.runs().get(name)) is None:
            raise HTTPException(404, f"The runs folder has no run named {quote(name)}.")
        return files


def runs_of(request: Request) -> RunsFolder:
    folder: RunsFolder = request.app.state.runs
    return folder


def checkpoint_of(files: RunFiles) -> Checkpoint | None:
    version = Version.of(files.model)
    return _checkpoint(version) if version else None


def live_log(files: RunFiles) -> Version | None:
    """The run's log; or that of a run which is replacing it, and has no checkpoint yet."""
    log, draft = Version.of(files.log), Version.of(files.draft_log)
    is_newer = draft and (log is None or draft.changed >= log.changed)
    return draft if is_newer and is_active(draft) else log


def is_active(log: Version | None) -> bool:
    patience = max(_QUIET_SECONDS, _QUIET_SHARE * last_row(log).get("seconds", 0))
    return log is not None and time.time() - log.changed < patience


def rows_of(log: Version | None) -> list[Row]:
    """The log's finite numbers, which are all that JSON can carry and a curve can show."""
    return [
        {
            key: figure
            for key, figure in row.items()
            if key.isprintable() and type(figure) in (int, float) and abs(figure) < _LARGEST_FIGURE
        }
        for row in (read_metrics(log.path) if log else [])
    ]


@functools.lru_cache(maxsize=1024)
def last_row(log: Version | None) -> Row:
    with contextlib.suppress(PlyforgeError, IndexError):
        return rows_of(log)[-1]
    return {}


@functools.lru_cache(maxsize=1024)
def _checkpoint(model: Version) -> Checkpoint | None:
    with contextlib.suppress(PlyforgeError), parsing(model.path):
        facts = read_metadata(model.path)
        kind, game, size = facts["kind"], facts["game"], facts["size"]
        if (tile_model := model_class(kind)) and "rules" not in facts:
            return Checkpoint(model, kind, game, size, facts["spawn"], tile_model.can_search(facts))
        if (info := model_info(model.path, facts)) and not info.needs_code:
            return Checkpoint(model, kind, game, size if info.size else None, None, searches=True)
    return None
