"""A training run: its budget and its counts, and how it is begun or reopened."""

import contextlib
import itertools
import json
import math
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from plyforge.core.checks import real_number, whole_number
from plyforge.core.errors import InputError, ModelError
from plyforge.core.flags import as_flags
from plyforge.core.modelfile import Contents, parsing, read_file
from plyforge.core.notices import notify
from plyforge.core.runfiles import MODEL_SUFFIX, RunFiles, model_path
from plyforge.core.storage import prepare_output, refuse_to_overwrite, writing
from plyforge.core.textio import PathLike
from plyforge.core.units import parse_duration

Settings = TypeVar("Settings")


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
        return as_flags({"time": time, "games": self.games, "generations": self.generations})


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
    # A trainer whose chunks can be long calls this often. It shows progress, and ends the chunk
    # with an exception after Ctrl-C or once the time is up.
    tick: Callable[[], None] = lambda: None

    @property
    def fraction(self) -> float:
        used = (getattr(self, name) / limit for name, limit in vars(self.budget).items() if limit)
        return 1.0 if self.is_done else min(max(used, default=0.0), 1.0)

    @property
    def seconds_left(self) -> float:
        return (self.budget.seconds or math.inf) - self.seconds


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


@contextlib.contextmanager
def releasing_name(run: Run) -> Iterator[None]:
    """If the run fails before it has written anything, remove the log that claimed its name."""
    try:
        yield
    except BaseException:
        with contextlib.suppress(OSError):
            if not (run.files.model.exists() or run.files.log.stat().st_size):
                run.files.log.unlink()
        raise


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


def stored_settings(
    run: Run, model: Contents, check: Callable[[dict[str, Any]], Settings]
) -> Settings:
    with parsing(run.files.model):
        return check(dict(json.loads(model.metadata["settings"])))


def take_seed(settings: dict[str, Any]) -> int:
    return whole_number("seed", settings.pop("seed"), 0, 2**63 - 1)


def changed_settings(
    run: Run,
    own: Mapping[str, Any],
    asked: Mapping[str, Any],
    fixed: Collection[str],
    flags: Callable[[Mapping[str, Any]], str] = as_flags,
) -> dict[str, Any]:
    """What a resumed run is asked to do differently, which is added to its command."""
    changes = {name: value for name, value in asked.items() if value not in (None, own[name])}
    if kept := {name: own[name] for name in changes if name in fixed}:
        raise InputError(f"{run.files.model} was made with {flags(kept)}, which cannot change.")
    if changes:
        run.command += f"; then {flags(changes)}"
    return changes


def optional_state(run: Run, otherwise: str) -> Contents | None:
    """What the run saved beside its model. If that is gone, `otherwise` says what follows."""
    if run.files.state.exists():
        return required_state(run)
    notify(f"{run.files.state} is missing, so {otherwise}.")
    return None


def required_state(run: Run) -> Contents:
    if not run.files.state.exists():
        raise ModelError(f"{run.files.state} is missing, and this run cannot go on without it.")
    state = read_file(run.files.state)
    if state.metadata.get("identity") != run.identity:
        raise ModelError(
            f"{run.files.state} belongs to another run. Restore the right one, or delete it."
        )
    return state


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
