"""Runs that differ only in their seeds. The group `NAME` is `NAME.seed1`, `NAME.seed2`..."""

import contextlib
import dataclasses
import itertools
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import choose_seed, whole_number
from plyforge.core.errors import InputError, PlyforgeError, quote
from plyforge.core.jsontext import parse_json
from plyforge.core.notices import notify
from plyforge.core.progress import ignore_progress, renamed
from plyforge.core.results import TrainingResult
from plyforge.core.runfiles import MODEL_SUFFIX, RunFiles, model_path
from plyforge.core.specs import without_folders
from plyforge.core.storage import locked, prepare_output, refuse_to_overwrite, replacing
from plyforge.core.textio import PathLike

MOST_SEEDS = 1000

_BUDGET = ("time", "games", "generations")
_DAMAGED = "damaged"  # so that reading it is tried, and fails aloud
_MAY_DIFFER = ("threads", "ray", "device")


@dataclasses.dataclass(frozen=True)
class _Order:
    """The latest command, which each run is to follow once. It is stored beside them."""

    seed: int  # the first run's
    is_new: bool  # or else it trains finished runs some more
    given: dict[str, str]  # only ever compared, since it may name code
    before: list[str]  # each run's `_mark` when it was given

    def has_begun(self, group: PathLike, at: int) -> bool:
        return _mark(member(group, at + 1)) not in ("", self.before[at])


def member(group: PathLike, number: int) -> Path:
    path = Path(group)
    return path.parent / f"{RunFiles(path).stem}.seed{number}{MODEL_SUFFIX}"


def members(name: object) -> list[PathLike]:
    """A group's models. There are none for anything else, or if a file has that very name."""
    if not isinstance(name, str | os.PathLike) or os.path.isfile(name):
        return []
    if (order := _stored_order(name)) is None:
        return [*itertools.takewhile(os.path.isfile, (member(name, n) for n in itertools.count(1)))]
    count = len(order.before)
    begun = [member(name, at + 1) for at in range(count) if order.has_begun(name, at)]
    if len(begun) < count or not all(_stored(path)[1] for path in begun):
        notify(
            f"The group {name} is not finished, and only {len(begun)} of its {count} runs count "
            "here. To finish it, repeat its last command with --resume."
        )
    return [*begun]


def new_group(label: str) -> Path:
    names = (Path("runs", f"{label}-group-{number}") for number in itertools.count(1))
    return next(name for name in names if not _order_path(name).exists() and not members(name))


@takes_progress
def train_seeds(
    train: Callable[..., TrainingResult],
    *arguments: Any,
    seeds: int,
    out: PathLike,
    seed: int | None = None,
    resume: bool = False,
    force: bool = False,
    progress: ProgressOption = ignore_progress,
    **options: Any,
) -> list[TrainingResult]:
    """Call a trainer once for each of `seeds` successive seeds, and save the group `out`.

    With `resume`, the same call finishes a group that was stopped. A finished one trains more.
    """
    paths = [member(out, n + 1) for n in range(whole_number("seeds", seeds, 1, MOST_SEEDS))]
    if os.path.isfile(model_path(out)):
        raise InputError(f"{out} is a file, so it cannot name a group. Choose another name.")
    given = {"the first argument": _text(arguments)} | {
        key: _text(value) for key, value in options.items() if key not in _MAY_DIFFER
    }
    prepare_output(file := _order_path(out))
    with locked(file):
        old = _stored_order(out)
        order = _next_order(out, paths, old, given, seed, resume, force)
        _write_order(file, order)
        results = []
        try:
            for at, path in enumerate(paths):
                own = {"out": path, "progress": renamed(progress, f"Run {at + 1} of {len(paths)}")}
                if not order.has_begun(out, at):
                    start = {"seed": order.seed + at, "force": True} if order.is_new else {}
                    results.append(train(*arguments, resume=not start, **start, **own, **options))
                elif (stored := _stored(path))[1]:
                    results.append(stored[2])
                else:
                    rest = {key: value for key, value in options.items() if key not in _BUDGET}
                    results.append(train(*arguments, resume=True, **own, **rest))
        finally:
            if not order.has_begun(out, 0):  # it was refused, so the earlier order stands
                _write_order(file, old) if old else file.unlink()
    return results


def _next_order(
    group: PathLike,
    paths: list[Path],
    old: _Order | None,
    given: dict[str, str],
    seed: int | None,
    resume: bool,
    force: bool,
) -> _Order:
    marks = [*map(_mark, paths)]
    if not resume:
        for path in paths:
            refuse_to_overwrite(path, force, "add --resume to go on with the group, ")
        return _Order(choose_seed(seed), True, given, marks)
    if force or old is None:
        raise InputError("--resume needs --out with a group's name, and does not go with --force.")
    if len(old.before) != len(paths):
        raise InputError(f"{group} has {len(old.before)} runs. Give that many seeds.")
    if all(old.has_begun(group, at) and _stored(path)[1] for at, path in enumerate(paths)):
        return _Order(old.seed, False, given, marks)
    for key in sorted({*given, *old.given}):
        if given.get(key) != old.given.get(key):
            had = quote(old.given[key]) if key in old.given else "left out"
            raise InputError(
                f"{group} was stopped, and its runs must be alike.",
                f"Repeat its last command, in which {key} was {had}, with --resume.",
            )
    return old


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    if callable(value):
        return str(getattr(value, "__name__", type(value).__name__))
    return without_folders(str(value))


def _order_path(group: PathLike) -> Path:
    return Path(group).parent / f"{RunFiles(Path(group)).stem}.group.json"


def _write_order(path: Path, order: _Order) -> None:
    with replacing(path) as (draft,):
        draft.write_text(json.dumps(dataclasses.asdict(order)) + "\n", "utf-8")


def _stored_order(group: PathLike) -> _Order | None:
    from plyforge.core.modelfile import map_bytes, parsing

    if not os.path.isfile(path := _order_path(group)):
        return None
    with parsing(path):
        order = _Order(**parse_json(map_bytes(path).tobytes()))
        whole_number("its runs", len(order.before), 1, MOST_SEEDS)
        seed, given = whole_number("seed", order.seed, 0), dict(order.given)
        return _Order(seed, order.is_new, given, [*order.before])


def _mark(path: Path) -> str:
    """It changes when a run is replaced or given more to do, and is empty if there is none."""
    with contextlib.suppress(PlyforgeError):
        return _stored(path)[0]
    return _DAMAGED if path.exists() else ""


def _stored(path: Path) -> tuple[str, bool, TrainingResult]:
    """A run's mark, whether it has ended, and its totals."""
    from plyforge.core.modelfile import parsing, read_metadata

    with parsing(path):
        run = parse_json(read_metadata(path)["run"])
        budget: Mapping[str, Any] = dict(run["budget"])
        is_spent = any(limit and run.get(name, 0) >= limit for name, limit in budget.items())
        is_done = is_spent or "is_done" in run
        totals = TrainingResult(path, run["games"], run["moves"], run["seconds"])
        return " ".join(map(str, (run["identity"], *budget.values()))), is_done, totals
