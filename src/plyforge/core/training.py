"""The loop that every trainer shares: progress, metrics, checkpoints and Ctrl-C."""

import contextlib
import dataclasses
import json
import math
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Protocol

from plyforge.core.errors import ClusterError, InputError, ResourceError, TrainingError
from plyforge.core.interrupts import deferred_interrupt
from plyforge.core.metrics import MetricsLog
from plyforge.core.modelfile import Contents, save_files
from plyforge.core.notices import notify
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.results import TrainingInterrupted, TrainingResult
from plyforge.core.runs import Run, claimed_name
from plyforge.core.storage import locked, prepare_output, stamp, writing
from plyforge.core.threads import CHUNK_SECONDS

_CHECKPOINT_SECONDS = 30.0  # at the most often
_WORK_PER_CHECKPOINT = 30  # times what a save takes, which keeps saving well under 5% of a run
_GUESSED_DISK_SPEED = 100e6  # bytes a second, until a save has been timed
_SHORTEST_LOG_SECONDS = 0.25
_LOG_GROWTH = 0.01  # rows grow further apart, so a run of days logs about a thousand
_ROW_SHARE = 0.04  # of a budget of games, so that even a quick run has a curve
_COUNTERS = ("generation", "iteration", "evaluations")  # figures that are exact after any work

ROW_GAMES = 100  # the fewest games in a row of the log, unless a trainer has a number of its own


class Trainer(Protocol):
    """What a training method supplies."""

    def advance(self, run: Run) -> None:
        """Do one short chunk of work, and add it to `run.games` and `run.moves`.

        If `run.tick` or a pool raises, the trainer must still be fit for a checkpoint.
        """

    def take_metrics(self) -> Mapping[str, float | None]:
        """Figures for the work since the last call."""

    def checkpoint(self) -> tuple[Contents, Contents | None]:
        """The model, and whatever only resuming needs."""


def train(
    trainer: Trainer, run: Run, progress: ProgressCallback, row_games: int = ROW_GAMES
) -> TrainingResult:
    """Train until the budget is used or a signal stops it, then save.

    A row of the log waits for `row_games` games.
    """
    run.resumed = None  # which frees its memory
    if run.flags:
        notify(f"Settings: {run.flags}")
    with claimed_name(run), locked(run.files.model), deferred_interrupt() as interrupted:
        if stamp(run.files.model) != run.stamp:
            raise InputError(
                f"Another run has just written {run.files.model}. Choose another name."
            )
        loop = _Loop(trainer, run, progress, interrupted, row_games)
        try:
            loop.finish()
        finally:
            loop.log.drop_draft()
    result = TrainingResult(run.files.model, run.games, run.moves, run.seconds)
    if interrupted.is_set():
        raise TrainingInterrupted(result)
    return result


def generations_per_row(generations: int) -> int:
    """However quick they are, a run's first generations each get a row of the log."""
    return max(int(_LOG_GROWTH * generations), 1)


class _Abandoned(Exception):
    """The run ends in the middle of a chunk."""


class _Loop:
    def __init__(
        self,
        trainer: Trainer,
        run: Run,
        progress: ProgressCallback,
        interrupted: threading.Event,
        row_games: int,
    ) -> None:
        self.trainer, self.run, self.row_games = trainer, run, row_games
        self.progress, self.interrupted = progress, interrupted
        self.fault: BaseException | None = None  # raised once the run has been saved
        self.began = self.showed = time.perf_counter()  # the chunk's start; the last report
        self.failed_at = 0.0  # the last checkpoint that could not be written
        run.tick = self._tick
        self.start, self.logged = dataclasses.replace(run), dataclasses.replace(run)
        parts = [part for part in trainer.checkpoint() if part is not None]
        size = sum(tensor.nbytes for part in parts for tensor in part.tensors.values())
        self.saved_at, self.save_cost = run.seconds, size / _GUESSED_DISK_SPEED
        # While a checkpoint is replaced, the disk holds the old one and the new.
        saves_twice = run.moves == 0 and run.seconds_left > 1.5 * self._checkpoint_interval()
        prepare_output(run.files.model, 2 * size if saves_twice else size)
        self.log = MetricsLog(run.files, run.moves)
        self.shown: dict[str, float] = {}

    def finish(self) -> None:
        run = self.run
        while run.fraction < 1 and not (self.fault or (self.interrupted.is_set() and run.seconds)):
            self._advance()
            self._report()
            wait = self._checkpoint_interval()
            if (
                run.seconds - max(self.saved_at, self.failed_at) >= wait
                and run.seconds_left > wait / 2
            ):
                self._checkpoint()
        if self.interrupted.is_set():
            with self._faults_kept():
                notify("Stopped. Saving the run.")
        if run.seconds > self.saved_at:
            self._save()
        if run.seconds > self.logged.seconds:
            with self._faults_kept():
                self._end_log()
                if self.saved_at:
                    self.log.note_checkpoint()
        if isinstance(self.fault, ClusterError):
            kept = f"{run.files.model} holds the run so far, and --resume goes on with it."
            raise ClusterError(f"{self.fault} {kept}") from self.fault
        if self.fault:
            raise self.fault

    def _checkpoint_interval(self) -> float:
        return max(_CHECKPOINT_SECONDS, _WORK_PER_CHECKPOINT * self.save_cost)

    def _advance(self) -> None:
        self.began = time.perf_counter()
        try:
            self.trainer.advance(self.run)
        except _Abandoned:
            pass
        except ClusterError as error:
            self.fault = error
        except TrainingError as error:
            kept = f"{self.run.files.model} holds the last good checkpoint."
            raise TrainingError(
                f"{error} {kept if self.saved_at else 'Nothing was saved.'}"
            ) from error
        self.run.seconds += time.perf_counter() - self.began

    def _tick(self) -> None:
        now = time.perf_counter()
        if now - self.showed >= 2 * CHUNK_SECONDS:
            with self._faults_kept():
                self._show(
                    dataclasses.replace(self.run, seconds=self.run.seconds + now - self.began)
                )
        if self.fault or self.interrupted.is_set() or now - self.began >= self.run.seconds_left:
            raise _Abandoned

    def _report(self) -> None:
        run, logged = self.run, self.logged
        late = run.seconds - logged.seconds >= max(_SHORTEST_LOG_SECONDS, _LOG_GROWTH * run.seconds)
        late |= run.games - logged.games >= _ROW_SHARE * (run.budget.games or math.inf)
        due = run.generations - logged.generations >= generations_per_row(logged.generations)
        # The last row takes in the one before it, rather than be the shorter of the two.
        leaves_enough = 1 - run.fraction >= run.fraction - logged.fraction
        with self._faults_kept():
            if self._has_enough_games() and (due or (late and leaves_enough)):
                self._log()
            elif late:
                self.log.touch()
            self._show(run)

    def _show(self, run: Run) -> None:
        start, self.showed = self.start, time.perf_counter()
        done = (run.fraction - start.fraction) / (1 - start.fraction)
        figures = {"games": run.games, **self.shown}
        if run.moves and run.seconds:  # the first row may be minutes away
            figures.setdefault("moves_per_second", run.moves / run.seconds)
        self.progress(Progress("Training", done, run.seconds - start.seconds, figures))

    @contextlib.contextmanager
    def _faults_kept(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.fault = self.fault or error

    def _has_enough_games(self) -> bool:
        run, logged = self.run, self.logged
        return run.games - logged.games >= self.row_games and run.moves > logged.moves

    def _totals(self) -> dict[str, float | None]:
        run = self.run
        return {"seconds": round(run.seconds, 3), "games": run.games, "moves": run.moves}

    def _log(self) -> None:
        run, previous = self.run, self.logged
        seconds, figures = run.seconds - previous.seconds, dict(self.trainer.take_metrics())
        if speed := figures.pop("moves_per_second", (run.moves - previous.moves) / seconds):
            figures = {"moves_per_second": round(speed) or float(f"{speed:.2g}"), **figures}
        self.logged = dataclasses.replace(run)
        for key in ("mean_score", "loss", "moves_per_second"):
            if (figure := figures.get(key)) is not None:
                self.shown[key] = figure
        self.log.append(self._totals() | figures)

    def _end_log(self) -> None:
        """Bring the log up to the run's totals. Too few games give no figures of their own."""
        if self._has_enough_games() or not self.logged.moves:  # or they are all that the run has
            self._log()
            return
        figures = self.trainer.take_metrics()
        counts = self._totals() | {key: figures[key] for key in _COUNTERS if key in figures}
        if self.logged.moves > self.start.moves:
            self.log.update_last(counts)
        else:  # rows from before a resume stay as they are
            self.log.append(counts)

    def _checkpoint(self) -> None:
        """To stop because one fails would lose the very work that it was to keep."""
        try:
            self._save()
        except ResourceError as error:
            self.failed_at = self.run.seconds
            notify(f"{error} Training goes on, and will try again.")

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
    if run.is_done:
        record["is_done"] = True
    record["budget"] = dataclasses.asdict(run.budget)
    metadata = {**model.metadata, "command": run.command, "run": json.dumps(record)}
    if run.settings:
        metadata["settings"] = json.dumps(run.settings)
    files = {run.files.model: dataclasses.replace(model, metadata=metadata)}
    if state is not None:
        metadata = {**state.metadata, "kind": "resume-state", "identity": run.identity}
        files[run.files.state] = dataclasses.replace(state, metadata=metadata)
    save_files(files)
    if state is None:
        with writing(run.files.state):
            run.files.state.unlink(missing_ok=True)  # left by a run that this one replaced
