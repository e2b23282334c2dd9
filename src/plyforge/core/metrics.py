"""A run's metrics log, in JSON Lines."""

import contextlib
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from plyforge.core.errors import InputError, ModelError, ResourceError
from plyforge.core.jsontext import parse_json
from plyforge.core.notices import notify
from plyforge.core.runfiles import RunFiles, run_files
from plyforge.core.storage import replacing, writing
from plyforge.core.textio import PathLike, decoded, read_limited

_LARGEST_LOG = 64 << 20


def read_metrics(run: PathLike) -> list[dict[str, Any]]:
    """The rows of a run's metrics log. Each has `seconds`, `games` and `moves`, counted from the
    run's start, and the trainer's own figures for the time since the row before."""
    path = run_files(run).log
    try:
        with path.open("rb") as file:
            data = read_limited(file, str(path), _LARGEST_LOG)
    except OSError as error:
        raise ModelError(
            f"Cannot read the metrics log {path}: {error.strerror}. "
            "Give the path of a model that was trained here, with its log beside it."
        ) from None
    # After a crash, a file system may leave zeros where the last rows were to go.
    rows, text = [], decoded(re.sub(rb"\0{4,}", b"", data))
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            row = parse_json(line)
            if not all(isinstance(row[key], int | float) for key in ("seconds", "games", "moves")):
                raise TypeError
            rows.append(row)
        except (ValueError, LookupError, TypeError):
            # A last line with no newline is still being written, or was cut off by a kill.
            if line.strip() and line.endswith("\n"):
                raise InputError(
                    f"Line {number} of {path} is not a row of metrics. Fix or delete that line."
                ) from None
    return rows


def write_metrics(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with replacing(path) as (draft,):
        draft.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


class MetricsLog:
    """The log of a run that has made `moves` moves so far."""

    def __init__(self, files: RunFiles, moves: int) -> None:
        self._files = files
        # Drop rows logged after the checkpoint, since their work is about to be done again.
        rows = read_metrics(files.log) if moves and files.log.exists() else []
        self._rows = [row for row in rows if row["moves"] <= moves]
        # A model that is about to be replaced keeps its own log until it has been.
        self._path = files.log if moves or not files.model.exists() else files.draft_log
        self._write()

    def append(self, row: Mapping[str, Any]) -> None:
        self._rows.append(dict(row))
        if self._is_written:
            with self._until_next_checkpoint(), self._path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(row) + "\n")

    def update_last(self, changes: Mapping[str, Any]) -> None:
        self._rows[-1].update(changes)
        if self._is_written:
            self._write()

    def touch(self) -> None:
        """Show that the run is live while a row waits: the web app goes by the log's age."""
        if self._is_written:
            with self._until_next_checkpoint():
                self._path.touch()

    @contextlib.contextmanager
    def _until_next_checkpoint(self) -> Iterator[None]:
        """A log that cannot be written is no reason to stop: its rows wait in memory."""
        try:
            with writing(self._path):
                yield
        except ResourceError as error:
            self._is_written = False
            notify(f"{error} Training goes on, and will try again.")

    def note_checkpoint(self) -> None:
        if not self._is_written or self._path != self._files.log:
            self._path = self._files.log
            self._write()
        self.drop_draft()

    def drop_draft(self) -> None:
        with contextlib.suppress(OSError):
            self._files.draft_log.unlink()

    def _write(self) -> None:
        self._is_written = False
        write_metrics(self._path, self._rows)
        self._is_written = True
