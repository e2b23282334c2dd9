"""A run's files, and its metrics log in JSON Lines."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plyforge.core.errors import InputError, ModelError
from plyforge.core.storage import replacing, writing
from plyforge.core.textio import PathLike, read_text

MODEL_SUFFIX = ".safetensors"

_LOG_SUFFIX = ".metrics.jsonl"
_LARGEST_LOG = 64 << 20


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
    def state(self) -> Path:
        return self.model.parent / f"{self.stem}.resume{MODEL_SUFFIX}"


def run_files(run: PathLike) -> RunFiles:
    """The files of a run, from its model's path or its log's."""
    return RunFiles(Path(str(run).removesuffix(_LOG_SUFFIX)))


def read_metrics(run: PathLike) -> list[dict[str, Any]]:
    """The rows of a run's metrics log. Each has `seconds`, `games` and `moves`, counted from the
    run's start, and the trainer's own figures for the time since the row before."""
    path = run_files(run).log
    try:
        with path.open("rb") as file:
            text = read_text(file, str(path), _LARGEST_LOG)
    except OSError as error:
        raise ModelError(
            f"Cannot read the metrics log {path}: {error.strerror}. "
            "Give the path of a model that was trained here, with its log beside it."
        ) from None
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            row = json.loads(line)
            if not all(isinstance(row[key], int | float) for key in ("seconds", "games", "moves")):
                raise TypeError
            rows.append(row)
        except (ValueError, LookupError, TypeError, RecursionError):
            # A last line with no end is still being written, or was cut off by a kill.
            if line.strip() and line.endswith("\n"):
                raise InputError(
                    f"Line {number} of {path} is not a row of metrics. Mend or delete that line."
                ) from None
    return rows


def append_metrics(files: RunFiles, row: Mapping[str, Any]) -> None:
    with writing(files.log), files.log.open("a", encoding="utf-8") as file:
        file.write(json.dumps(row) + "\n")


def rewind_metrics(files: RunFiles, moves: int) -> None:
    """Drop the rows logged after a checkpoint, whose work is about to be done again."""
    rows = read_metrics(files.log) if moves and files.log.exists() else []
    kept = "".join(json.dumps(row) + "\n" for row in rows if row["moves"] <= moves)
    with replacing(files.log) as (draft,):
        draft.write_text(kept, encoding="utf-8")
