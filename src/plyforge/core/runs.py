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
from typing import Protocol

from plyforge.core.errors import InputError, ModelError, TrainingError
from plyforge.core.metrics import (
    MODEL_SUFFIX,
    MetricsLog,
    RunFiles,
    model_path,
)
from plyforge.core.modelfile import Contents, parsing, read_file, write_file
from plyforge.core.notices import notify
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.results import TrainingInterrupted, TrainingResult
from plyforge.core.storage import locked, prepare_output, refuse_to_overwrite, replacing, writing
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
    """Where a run ends, counted from its very start. Only generations go with another limit."""

    seconds: float | None = None
    games: int | None = None
    generations: int | None = None

    @classmethod
    def parse(
        cls, time: float | str | None, games: int | None, generations: int | None = None
    ) -> "Budget | None":
        if time is not None and games is not None:
            raise InputError("Give a time or a number of games, not both.")
        budget = cls(
            None if time is None else parse_duration(time),
            None if games is None else whole_number("games", games, 1),
            None if generations is None else whole_number("generations", generations, 1),
        )
        return None if budget == cls() else budget

    def __str__(self) -> str:
        time = self.seconds and f"{self.seconds:.10g}s"
        limits = {"time": time, "games": self.games, "generations": self.generations}
        return " ".join(f"--{name} {limit}" for name, limit in limits.items() if limit)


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
    generations: int = 0  # of a trainer that has them
    is_done: bool = False  # a trainer sets it to end the run early
    # Set by Ctrl-C. A trainer whose chunks can be long watches it.
    interrupted: threading.Event = field(default_factory=threading.Event)

    @property
    def fraction(self) -> float:
        used = (getattr(self, name) / limit for name, limit in vars(self.budget).items() if limit)
        return 1.0 if self.is_done else min(max(used, default=0.0), 1.0)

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
    files = _unused_name(label) if out is None else RunFiles(model_path(out))
    for path in (files.model, files.log, files.state):
        prepare_output(path)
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
        limits = dict(stored["budget"])
        budget = Budget.parse(limits["seconds"], limits["games"], limits.get("generations"))
        if budget is None:
            raise ValueError("it has no budget")
        run = Run(files, budget, model.metadata["command"], str(stored["identity"]))
        run.games, run.moves = (whole_number(key, stored[key], 0) for key in ("games", "moves"))
        run.seconds = real_number("seconds", stored["seconds"], 0, 1e12)
        run.generations = whole_number("generations", stored.get("generations", 0), 0)
    if more is not None:
        run.budget = Budget(
            seconds=more.seconds and more.seconds + run.seconds,
            games=more.games and more.games + run.games,
            generations=more.generations and more.generations + run.generations,
        )
        run.command += f"; then --resume {more}"
    elif run.fraction >= 1:
        flags = "--time or --generations" if run.generations else "--time or --games"
        raise InputError(f"{files.model} has used its budget. Add {flags} to train more.")
    for path in (files.model, files.log, files.state):
        prepare_output(path)
    return run, model


def resume_state(run: Run) -> Contents | None:
    """What the run saved beside its model, if it is still there."""
    if not run.files.state.exists():
        return None
    state = read_file(run.files.state)
    if state.metadata.get("identity") != run.identity:
        raise ModelError(
            f"{run.files.state} belongs to another run. Restore the right one, or delete it."
        )
    return state


def train(trainer: Trainer, run: Run, progress: ProgressCallback) -> TrainingResult:
    """Train until the budget is used or Ctrl-C is pressed, then save."""
    with locked(run.files.model), _deferred_interrupt(run.interrupted):
        _Loop(trainer, run).finish(progress)
    result = TrainingResult(run.files.model, run.games, run.moves, run.seconds)
    if run.interrupted.is_set():
        raise TrainingInterrupted(result)
    return result


def generations_per_row(generations: int) -> int:
    """However quick they are, a run's first generations each get a row of the log."""
    return max(int(_LOG_GROWTH * generations), 1)


class _Loop:
    def __init__(self, trainer: Trainer, run: Run) -> None:
        self.trainer, self.run = trainer, run
        self.start, self.logged = dataclasses.replace(run), dataclasses.replace(run)
        parts = [part for part in trainer.checkpoint() if part is not None]
        size = sum(tensor.nbytes for part in parts for tensor in part.tensors.values())
        self.saved_at, self.save_cost = run.seconds, size / _GUESSED_DISK_SPEED
        # While a checkpoint is replaced, the disk holds the old one and the new.
        saves_twice = run.moves == 0 and run.seconds_left > 1.5 * self._checkpoint_interval()
        prepare_output(run.files.model, 2 * size if saves_twice else size)
        self.log = MetricsLog(run.files, run.moves)
        self.shown: dict[str, float] = {}

    def finish(self, progress: ProgressCallback) -> None:
        run = self.run
        while run.fraction < 1 and not (run.interrupted.is_set() and run.seconds):
            self._advance()
            try:
                self._report(progress)
            except BaseException:
                self._save()  # a fault in reporting is no reason to lose the training
                raise
            wait = self._checkpoint_interval()
            if run.seconds - self.saved_at >= wait and run.seconds_left > wait / 2:
                self._save()
        if run.interrupted.is_set():
            notify("Stopped. Saving the run.")
        if run.seconds > self.saved_at:
            self._save()
        self._log()

    def _checkpoint_interval(self) -> float:
        return max(_CHECKPOINT_SECONDS, _WORK_PER_CHECKPOINT * self.save_cost)

    def _advance(self) -> None:
        began = time.perf_counter()
        try:
            self.trainer.advance(self.run)
        except TrainingError as error:
            kept = f"{self.run.files.model} holds the last good checkpoint."
            raise TrainingError(
                f"{error} {kept if self.saved_at else 'Nothing was saved.'}"
            ) from error
        self.run.seconds += time.perf_counter() - began

    def _report(self, progress: ProgressCallback) -> None:
        run, start, logged = self.run, self.start, self.logged
        late = run.seconds - logged.seconds >= max(_SHORTEST_LOG_SECONDS, _LOG_GROWTH * run.seconds)
        if late or run.generations - logged.generations >= generations_per_row(logged.generations):
            self._log()
        done = (run.fraction - start.fraction) / (1 - start.fraction)
        figures = {"games": run.games, **self.shown}
        progress(Progress("Training", done, run.seconds - start.seconds, figures))

    def _log(self) -> None:
        run, previous = self.run, self.logged
        if run.seconds > previous.seconds:
            speed = (run.moves - previous.moves) / (run.seconds - previous.seconds)
            figures = {"moves_per_second": round(speed), **self.trainer.take_metrics()}
            self.logged = dataclasses.replace(run)
            for key in ("mean_score", "loss", "moves_per_second"):
                if (figure := figures.get(key)) is not None:
                    self.shown[key] = figure
            totals = {"seconds": round(run.seconds, 3), "games": run.games, "moves": run.moves}
            self.log.append(totals | figures)

    def _save(self) -> None:
        began = time.perf_counter()
        _save(self.trainer, self.run)
        self.saved_at, self.save_cost = self.run.seconds, time.perf_counter() - began
        self.log.note_checkpoint()


def _save(trainer: Trainer, run: Run) -> None:
    model, state = trainer.checkpoint()
    record = {key: getattr(run, key) for key in ("identity", "games", "moves", "seconds")}
    if run.generations:
        record["generations"] = run.generations
    record["budget"] = dataclasses.asdict(run.budget)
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
def _deferred_interrupt(interrupted: threading.Event) -> Iterator[None]:
    """Let the first Ctrl-C only set an event, so that it never lands in the middle of a save."""
    first = math.inf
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
        yield
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
