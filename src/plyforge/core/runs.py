"""The run loop that every trainer shares: budget, progress, metrics, checkpoints and Ctrl-C."""

import contextlib
import dataclasses
import itertools
import json
import math
import secrets
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from plyforge.core.errors import InputError, ModelError, TrainingError
from plyforge.core.metrics import MODEL_SUFFIX, RunFiles, append_metrics, rewind_metrics
from plyforge.core.modelfile import Contents, parsing, read_file, write_file
from plyforge.core.notices import notify
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.results import TrainingInterrupted, TrainingResult
from plyforge.core.storage import prepare_output, refuse_to_overwrite, replacing, writing
from plyforge.core.textio import PathLike
from plyforge.core.units import parse_duration, real_number, whole_number

_CHECKPOINT_SECONDS = 30.0  # at the most often
_WORK_PER_CHECKPOINT = 30  # times what a save takes, which keeps saving well under 5% of a run
_GUESSED_DISK_SPEED = 100e6  # bytes a second, until a save has been timed
_DOUBLE_TAP_SECONDS = 2.0  # a second Ctrl-C this soon is taken for part of the first
_SHORTEST_LOG_SECONDS = 0.25
_LOG_GROWTH = 0.01  # rows grow further apart, so a run of days logs about a thousand


@dataclass(frozen=True)
class Budget:
    """Where a run ends, counted from its very start. One of the two is set."""

    seconds: float | None = None
    games: int | None = None

    @classmethod
    def parse(cls, time: float | str | None, games: int | None) -> "Budget | None":
        if time is not None and games is not None:
            raise InputError("Give a time or a number of games, not both.")
        if games is not None:
            return cls(games=whole_number("games", games, 1))
        return None if time is None else cls(seconds=parse_duration(time))

    def __str__(self) -> str:
        return f"--games {self.games}" if self.games else f"--time {self.seconds:.10g}s"


DEFAULT_BUDGET = Budget(seconds=60.0)


@dataclass
class Run:
    """A run's bookkeeping. It is stored in the model, so the two can never disagree."""

    files: RunFiles
    budget: Budget
    command: str = ""
    identity: str = field(default_factory=lambda: secrets.token_hex(8))
    games: int = 0
    moves: int = 0
    seconds: float = 0.0

    @property
    def fraction(self) -> float:
        if self.budget.games is not None:
            return min(self.games / self.budget.games, 1.0)
        return min(self.seconds / (self.budget.seconds or math.inf), 1.0)

    @property
    def seconds_left(self) -> float:
        return (self.budget.seconds or math.inf) - self.seconds


class Trainer(Protocol):
    """What a training method supplies."""

    def advance(self, run: Run) -> None:
        """Do one short chunk of work, and add it to `run.games` and `run.moves`."""

    def take_metrics(self) -> Mapping[str, float | None]:
        """Figures for the work since the last call."""

    def checkpoint(self) -> tuple[Contents, Contents | None]:
        """The model, and whatever only resuming needs."""


def new_run(out: PathLike | None, label: str, budget: Budget, force: bool) -> Run:
    """Check that a run can be written to `out`, or find it a new name in `runs/`."""
    files = _unused_name(label) if out is None else RunFiles(Path(out))
    if files.model.suffix == ".w" or files.stem.endswith((".resume", ".metrics.jsonl")):
        raise InputError(
            f"{files.model} is the name of another kind of file. Use NAME.safetensors."
        )
    prepare_output(files.model)
    prepare_output(files.log)
    refuse_to_overwrite(files.model, force, "add --resume to go on training it, ")
    for twin in (files.stem, files.stem + MODEL_SUFFIX):
        if (
            twin != files.model.name
            and (files.model.parent / twin).is_file()
            and files.log.exists()
        ):
            raise InputError(f"{files.model} would share {files.log} with {twin}. Rename one.")
    return Run(files, budget)


def resumed_run(
    out: PathLike | None, kind: str, more: Budget | None, force: bool
) -> tuple[Run, Contents]:
    """Reopen a run and its model. `more` is added to the work done; None keeps the old budget."""
    if out is None or force:
        raise InputError("--resume needs --out with the run's model, and does not go with --force.")
    files = RunFiles(Path(out))
    model = read_file(files.model)
    if model.metadata.get("kind") != kind or "run" not in model.metadata:
        raise ModelError(f"{files.model} is not a checkpoint of this trainer, so it cannot resume.")
    with parsing(files.model):
        stored = json.loads(model.metadata["run"])
        budget = Budget.parse(stored["budget"]["seconds"], stored["budget"]["games"])
        if budget is None:
            raise ValueError("it has no budget")
        run = Run(files, budget, model.metadata["command"], str(stored["identity"]))
        run.games, run.moves = (whole_number(key, stored[key], 0) for key in ("games", "moves"))
        run.seconds = real_number("seconds", stored["seconds"], 0, 1e12)
    if more is not None:
        run.budget = Budget(
            seconds=more.seconds and more.seconds + run.seconds,
            games=more.games and more.games + run.games,
        )
        run.command += f"; then --resume {more}"
    elif run.fraction >= 1:
        raise InputError(f"{files.model} has used its budget. Add --time or --games to train more.")
    prepare_output(files.model)
    prepare_output(files.log)
    return run, model


def resume_state(run: Run) -> Contents | None:
    """What the run saved beside its model, if it is still there."""
    if not run.files.state.exists():
        return None
    state = read_file(run.files.state)
    if state.metadata.get("identity") != run.identity:
        raise ModelError(f"{run.files.state} belongs to another run. Restore the right one.")
    return state


def train(trainer: Trainer, run: Run, progress: ProgressCallback) -> TrainingResult:
    """Train until the budget is used or Ctrl-C is pressed, then save."""
    parts = [part for part in trainer.checkpoint() if part is not None]
    size = sum(tensor.nbytes for part in parts for tensor in part.tensors.values())
    prepare_output(run.files.model, size)
    rewind_metrics(run.files, run.moves)
    start = dataclasses.replace(run)
    saved_at, save_cost = run.seconds, size / _GUESSED_DISK_SPEED
    logged = dataclasses.replace(run)
    shown: dict[str, float] = {}
    with _deferred_interrupt() as interrupted:
        while True:
            began = time.perf_counter()
            _advance(trainer, run, has_checkpoint=saved_at > 0)
            run.seconds += time.perf_counter() - began
            last = run.fraction >= 1 or interrupted.is_set()
            interval = max(_SHORTEST_LOG_SECONDS, _LOG_GROWTH * run.seconds)
            if last or run.seconds - logged.seconds >= interval:
                row = _log(trainer, run, logged)
                logged = dataclasses.replace(run)
                keys = ("mean_score", "moves_per_second")
                shown |= {key: row[key] for key in keys if row.get(key) is not None}
            done = (run.fraction - start.fraction) / (1 - start.fraction)
            spent = run.seconds - start.seconds
            progress(Progress("Training", done, spent, {"games": run.games, **shown}))
            if last and interrupted.is_set():
                notify("Stopped. Saving the run.")
            wait = max(_CHECKPOINT_SECONDS, _WORK_PER_CHECKPOINT * save_cost)
            if last or (run.seconds - saved_at >= wait and run.seconds_left > wait / 2):
                began = time.perf_counter()
                _save(trainer, run)
                saved_at, save_cost = run.seconds, time.perf_counter() - began
            if last:
                break
    result = TrainingResult(run.files.model, run.games, run.moves, run.seconds)
    if interrupted.is_set():
        raise TrainingInterrupted(result)
    return result


def _advance(trainer: Trainer, run: Run, has_checkpoint: bool) -> None:
    try:
        trainer.advance(run)
    except TrainingError as error:
        kept = f"{run.files.model} holds the last good checkpoint."
        raise TrainingError(
            f"{error} {kept if has_checkpoint else 'Nothing was saved.'}"
        ) from error


def _log(trainer: Trainer, run: Run, previous: Run) -> dict[str, Any]:
    row = {
        "seconds": round(run.seconds, 3),
        "games": run.games,
        "moves": run.moves,
        "moves_per_second": round((run.moves - previous.moves) / (run.seconds - previous.seconds)),
        **trainer.take_metrics(),
    }
    append_metrics(run.files, row)
    return row


def _save(trainer: Trainer, run: Run) -> None:
    model, state = trainer.checkpoint()
    record = dataclasses.asdict(run)
    del record["files"], record["command"]
    metadata = {**model.metadata, "command": run.command, "run": json.dumps(record)}
    files = {run.files.model: Contents(metadata, model.tensors)}
    if state is not None:
        metadata = {**state.metadata, "kind": "resume-state", "identity": run.identity}
        files[run.files.state] = Contents(metadata, state.tensors)
    with replacing(*files) as drafts:
        for draft, contents in zip(drafts, files.values(), strict=True):
            write_file(draft, contents)
    if state is None:
        with writing(run.files.state):
            run.files.state.unlink(missing_ok=True)  # of a run that this one replaced


def _unused_name(label: str) -> RunFiles:
    """Claim a name by creating its log, so that runs started together get different ones."""
    for number in itertools.count(1):
        files = RunFiles(Path("runs", f"{label}-{number}{MODEL_SUFFIX}"))
        if not files.model.exists():
            prepare_output(files.log)
            with writing(files.log), contextlib.suppress(FileExistsError):
                files.log.touch(exist_ok=False)
                break
    return files


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Let the first Ctrl-C only set an event, so that it never lands in the middle of a save."""
    interrupted, first = threading.Event(), math.inf
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )

    def note(*_: object) -> None:
        nonlocal first
        first = min(first, time.perf_counter())
        interrupted.set()
        if time.perf_counter() - first > _DOUBLE_TAP_SECONDS:
            raise KeyboardInterrupt

    if ours:
        signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
