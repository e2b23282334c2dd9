"""A training run: its budget and its counts, and how it is begun or reopened."""

import contextlib
import itertools
import math
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from plyforge.core.checks import choose_seed, real_number, whole_number
from plyforge.core.errors import InputError, ModelError
from plyforge.core.flags import as_flags, join_steps
from plyforge.core.jsontext import parse_json
from plyforge.core.modelfile import Contents, parsing, read_file
from plyforge.core.notices import notify
from plyforge.core.options import REQUIRED, Options, Settings
from plyforge.core.runfiles import MODEL_SUFFIX, RunFiles, model_path
from plyforge.core.storage import prepare_output, refuse_to_overwrite, stamp, writing
from plyforge.core.textio import PathLike
from plyforge.core.units import parse_duration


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
    settings: dict[str, Any] = field(default_factory=dict)
    flags: str = ""  # the settings, as they would be typed
    resumed: Contents | None = None  # the model that the run goes on from, until training starts
    needs_name: bool = False  # `files` has only the stem of a name in runs/, until training starts
    stamp: tuple[int, int] | None = None  # of the model's file, when the run was opened

    @property
    def fraction(self) -> float:
        used = (getattr(self, name) / limit for name, limit in vars(self.budget).items() if limit)
        return 1.0 if self.is_done else min(max(used, default=0.0), 1.0)

    @property
    def seconds_left(self) -> float:
        return (self.budget.seconds or math.inf) - self.seconds


def open_run(
    options: Options[Any],
    kind: str,
    label: str,
    out: PathLike | None,
    budget: Budget | None,
    resume: bool,
    force: bool,
) -> Run:
    """A new run, or else the one at `out`, with its model and its stored settings."""
    if not resume:
        return new_run(out, label, budget or DEFAULT_BUDGET, force)
    run, model = resumed_run(out, kind, budget, force)
    if (trainer := model.metadata.get("method", options.name)) != options.name:
        raise ModelError(f"{run.files.model} is a run of `train {trainer}`. Resume it with that.")
    with parsing(run.files.model):
        stored = options.checked(dict(parse_json(model.metadata["settings"])))
        for name, declared in options.fields.items():
            run.settings[name] = stored.get(name, declared.default)
            if run.settings[name] is REQUIRED:
                raise ValueError(f"its settings lack {name}")
    run.resumed = model
    return run


def settle(
    run: Run,
    options: Options[Settings],
    given: Mapping[str, Any],
    game: str,
    choose: Callable[[str | None, Mapping[str, Any]], Settings] | None = None,
    preset: str | None = None,
    threads: int | None = None,
) -> Settings:
    """Decide a run's settings from the checked options `given`, and note them in its command.

    `choose` fills in what is not given from a preset, and checks the whole. `game` is as it would
    be typed. `threads` is for a trainer whose result depends on them.
    """
    choose = choose or (lambda _, values: options.settings(**values))
    if run.resumed is None:
        settings = choose(preset, {"seed": choose_seed(None), **given})
    else:
        settings = _resumed_settings(run, options, given, choose, preset)
    run.settings, unused = options.values(settings), options.unused(settings)
    run.flags = options.flags({k: value for k, value in run.settings.items() if k not in unused})
    for name in (name for name in unused if name in given):
        notify(f"--{name} has no effect {unused[name]}.")
    if run.resumed is None:
        run.command = f"plyforge train {options.name} {game} {run.budget} {run.flags}"
        run.command += f" --threads {threads}" if threads else ""
    return settings


def _resumed_settings(
    run: Run,
    options: Options[Settings],
    given: Mapping[str, Any],
    choose: Callable[[str | None, Mapping[str, Any]], Settings],
    preset: str | None,
) -> Settings:
    """The stored settings with the changes asked for. A preset stands for what it sets."""
    with parsing(run.files.model):
        before = options.values(choose(None, run.settings))
    if preset is not None and str(preset).lower() != "auto":
        implied = options.values(choose(preset, given))
        given = {k: value for k, value in implied.items() if k in options.set_by_preset} | {**given}
    settings = choose(None, {**before, **given})
    changes = {k: value for k, value in options.values(settings).items() if value != before[k]}
    if fixed := {name: before[name] for name in changes if not options[name].may_change}:
        flags = options.flags(fixed) or f"no --{next(iter(fixed))}"
        raise InputError(f"{run.files.model} was made with {flags}, which cannot change.")
    if changes:
        run.command = join_steps(run.command, options.flags(changes))
    return settings


def new_run(out: PathLike | None, label: str, budget: Budget, force: bool) -> Run:
    """Check that a run can be written to `out`. Without one, it will be named in `runs/`."""
    if out is None:
        return Run(RunFiles(Path("runs", label)), budget, needs_name=True)
    files = RunFiles(model_path(out))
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
    return Run(files, budget, stamp=stamp(files.model))


@contextlib.contextmanager
def claimed_name(run: Run) -> Iterator[None]:
    """Give the run a name if it needs one, and release it if the run fails with nothing written."""
    if run.needs_name:
        run.files, run.needs_name = _unused_name(run.files.model), False
    try:
        yield
    except BaseException:
        with contextlib.suppress(OSError):
            if not (run.files.model.exists() or run.files.log.stat().st_size):
                run.files.log.unlink()
        raise


def note_origin(run: Run, metadata: Mapping[str, str]) -> None:
    """The file that `--init` names may not last, so the steps that made it are kept too."""
    run.command = join_steps(metadata.get("command"), run.command)


def note_records(run: Run, records: PathLike | None) -> None:
    """They are no setting, since a resumed run has already learned from them."""
    if records is not None:
        run.command += f" {as_flags({'records': Path(records).name})}"


def resumed_run(
    out: PathLike | None, kind: str, more: Budget | None, force: bool
) -> tuple[Run, Contents]:
    """Reopen a run and its model. `more` is added to the work done; None keeps the old budget."""
    if out is None or force:
        raise InputError("--resume needs --out with the run's model, and does not go with --force.")
    files = RunFiles(Path(out))
    opened, model = stamp(files.model), read_file(files.model)
    if model.metadata.get("kind") != kind or "run" not in model.metadata:
        raise ModelError(f"{files.model} is not a checkpoint of this trainer, so it cannot resume.")
    with parsing(files.model):
        stored = parse_json(model.metadata["run"])
        limits = dict(stored["budget"])
        budget = Budget.parse(limits["seconds"], limits["games"], limits.get("generations"))
        if budget is None:
            raise ValueError("it has no budget")
        run = Run(files, budget, model.metadata["command"], str(stored["identity"]), stamp=opened)
        run.games, run.moves = (whole_number(key, stored[key], 0) for key in ("games", "moves"))
        run.seconds = real_number("seconds", stored["seconds"], 0, 1e12)
        run.generations = whole_number("generations", stored.get("generations", 0), 0)
    if more is not None:
        run.budget = Budget(
            seconds=more.seconds and more.seconds + run.seconds,
            games=more.games and more.games + run.games,
            generations=more.generations and more.generations + run.generations,
        )
        run.command = join_steps(run.command, f"--resume {more}")
    elif run.fraction >= 1:
        flags = "--time or --generations" if run.generations else "--time or --games"
        raise InputError(f"{files.model} has used its budget. Add {flags} to train more.")
    for path in (files.model, files.log, files.state):
        prepare_output(path)
    return run, model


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


def _unused_name(stem: Path) -> RunFiles:
    """Claim a name by creating its log, so that runs started together get different ones."""
    for number in itertools.count(1):
        files = RunFiles(Path(f"{stem}-{number}{MODEL_SUFFIX}"))
        if not files.model.exists():
            prepare_output(files.log)
            with writing(files.log), contextlib.suppress(FileExistsError):
                files.log.touch(exist_ok=False)
                break
    return files
