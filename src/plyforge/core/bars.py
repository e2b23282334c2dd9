"""Progress bars, for `progress=True` and for the command line."""

import contextlib
import functools
import html
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from plyforge.core.errors import InputError, quote
from plyforge.core.progress import Progress, ProgressCallback, ignore_progress
from plyforge.core.units import format_duration

Function = TypeVar("Function", bound=Callable[..., Any])
ProgressOption = Any  # a `ProgressCallback`, or True for a bar

_QUIET_SECONDS = 5.0  # between plain lines, at the least
_FIGURES: dict[str, Callable[[float], str]] = {
    "games": lambda count: f"{count:,.0f} games",
    "mean_score": lambda score: f"mean {score:,.0f}",
    "loss": lambda loss: f"loss {loss:.3g}",
    "moves_per_second": lambda speed: (
        f"{speed / 1e6:.2f}M moves/s" if speed >= 1e5 else f"{speed:,.0f} moves/s"
    ),
}


def takes_progress(function: Function) -> Function:
    """Let a public function's `progress` be True or False, as well as a callback."""

    @functools.wraps(function)
    def with_progress(*arguments: Any, progress: ProgressOption = None, **options: Any) -> Any:
        if not (callable(progress) or progress is None or isinstance(progress, bool)):
            raise InputError(f"progress is True, False or a function, not {quote(progress)}.")
        with _own_bar() if progress is True else contextlib.nullcontext(progress) as callback:
            return function(*arguments, progress=callback or ignore_progress, **options)

    return cast(Function, with_progress)


def _own_bar() -> contextlib.AbstractContextManager[ProgressCallback]:
    from rich.console import Console

    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    if console.is_jupyter:
        return _notebook_bar()
    return terminal_bar(console, console.out)


def terminal_bar(
    console: Any, say: Callable[[str], None]
) -> contextlib.AbstractContextManager[ProgressCallback]:
    """A live bar on a Rich console; or, where that is no terminal, now and then a line."""
    return _live_bar(console) if console.is_interactive else contextlib.nullcontext(_lines(say))


def _details(state: Progress) -> str:
    left = [] if state.seconds_left is None else [f"{format_duration(state.seconds_left)} left"]
    figures = [
        _FIGURES[name](value) if name in _FIGURES else f"{value:,.0f} {name}"
        for name, value in state.figures.items()
    ]
    return "  ".join([f"{state.fraction:4.0%}", *left, *figures])


@contextlib.contextmanager
def _notebook_bar() -> Iterator[ProgressCallback]:
    """Plain HTML, which needs no widgets."""
    from IPython.display import display

    shown = display({"text/plain": ""}, raw=True, display_id=True)

    def show(state: Progress) -> None:
        task, details = html.escape(state.task), html.escape(_details(state))
        bar = f'{task} <progress value="{state.fraction:.3f}"></progress> {details}'
        shown.update({"text/html": bar, "text/plain": state.task}, raw=True)

    try:
        yield show
    finally:
        shown.update({"text/plain": ""}, raw=True)


@contextlib.contextmanager
def _live_bar(console: Any) -> Iterator[ProgressCallback]:
    import rich.progress
    from rich.table import Column

    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(bar_width=None, table_column=Column(ratio=1)),
        rich.progress.TextColumn("{task.fields[details]}", markup=False),
        console=console,
        auto_refresh=False,  # a drawing thread would hold the GIL when workers need it
        transient=True,
        expand=True,
    )
    task = bar.add_task("", total=1, details="")

    def show(state: Progress) -> None:
        bar.start()
        bar.update(task, completed=state.fraction, description=state.task, details=_details(state))
        bar.refresh()

    try:
        yield show
    finally:
        bar.stop()


def _lines(say: Callable[[str], None]) -> ProgressCallback:
    task, shown_at = "", 0.0

    def show(state: Progress) -> None:
        nonlocal task, shown_at
        if state.task != task:
            task, shown_at = state.task, 0.0
        if state.seconds - shown_at >= max(_QUIET_SECONDS, shown_at / 10):
            shown_at = state.seconds
            say(f"{state.task} {_details(state)}")

    return show
