"""Progress on standard error: a live bar on a terminal, and now and then a line elsewhere."""

import contextlib
from collections.abc import Callable, Iterator

import rich.progress
from rich.table import Column

from plyforge.cli.output import messages, result_only, tell
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.units import format_duration

_QUIET_SECONDS = 5.0  # between plain lines, at the least
_FIGURES: dict[str, Callable[[float], str]] = {
    "games": lambda count: f"{count:,.0f} games",
    "mean_score": lambda score: f"mean {score:,.0f}",
    "loss": lambda loss: f"loss {loss:.3g}",
    "moves_per_second": lambda speed: (
        f"{speed / 1e6:.2f}M moves/s" if speed >= 1e5 else f"{speed:,.0f} moves/s"
    ),
}


@contextlib.contextmanager
def showing_progress() -> Iterator[ProgressCallback]:
    with result_only():
        if messages.is_interactive:
            with _live_bar() as callback:
                yield callback
        else:
            yield _plain_lines()


def _details(state: Progress) -> str:
    left = [] if state.seconds_left is None else [f"{format_duration(state.seconds_left)} left"]
    figures = [
        _FIGURES[name](value) if name in _FIGURES else f"{value:,.0f} {name}"
        for name, value in state.figures.items()
    ]
    return "  ".join([f"{state.fraction:4.0%}", *left, *figures])


@contextlib.contextmanager
def _live_bar() -> Iterator[ProgressCallback]:
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(bar_width=None, table_column=Column(ratio=1)),
        rich.progress.TextColumn("{task.fields[details]}", markup=False),
        console=messages,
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


def _plain_lines() -> ProgressCallback:
    task, shown_at = "", 0.0

    def show(state: Progress) -> None:
        nonlocal task, shown_at
        if state.task != task:
            task, shown_at = state.task, 0.0
        if state.seconds - shown_at >= max(_QUIET_SECONDS, shown_at / 10):
            shown_at = state.seconds
            tell(f"{state.task} {_details(state)}")

    return show
