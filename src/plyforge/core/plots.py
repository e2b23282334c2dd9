"""Learning curves."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from plyforge.core.errors import InputError, quote
from plyforge.core.metrics import read_metrics, run_files
from plyforge.core.storage import prepare_output, replacing
from plyforge.core.textio import PathLike, printable

_FORMATS = (".png", ".svg", ".pdf")
_AXES = {"seconds": "Training time (s)", "games": "Games", "moves": "Moves"}
# A panel for each figure that some run logged: its label and its tick format.
_PANELS = {
    "mean_score": ("Mean score while training", "{x:,.0f}"),
    "goal_rate": ("Games that reach the goal tile", "{x:.0%}"),
}
_SMOOTHING = 0.04  # the share of a curve's rows that each point averages, on either side


def plot_runs(runs: PathLike | Iterable[PathLike], out: PathLike, *, x: str = "seconds") -> Path:
    """Draw the runs' learning curves, against `seconds`, `games` or `moves`, in a picture."""
    # Imported here, so that only plotting pays for it.
    from matplotlib.figure import Figure

    path = Path(out)
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot draw {path}: end its name in {', '.join(_FORMATS)}.")
    if x not in _AXES:
        raise InputError(f"{quote(x)} is not an axis. Choose {', '.join(_AXES)}.")
    names = [os.fspath(run) for run in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    logs = {name: read_metrics(name) for name in names}
    panels = [key for key in _PANELS if any(_points(rows, x, key) for rows in logs.values())]
    if not panels:
        raise InputError("No finished game is logged yet, so there is nothing to draw.")
    prepare_output(path)

    figure = Figure(figsize=(8, 1.5 + 2.5 * len(panels)), dpi=120, layout="constrained")
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    curves = {}
    for axes, key in zip(all_axes, panels, strict=True):
        for number, (name, rows) in enumerate(logs.items()):
            if points := _points(rows, x, key):
                places, values = zip(*points, strict=True)
                axes.plot(places, values, color=f"C{number}", alpha=0.25, linewidth=1)
                marker = "o" if len(points) < 5 else None
                (curves[name],) = axes.plot(places, _smooth(values), f"C{number}", marker=marker)
        axes.set_title(_PANELS[key][0], loc="left", fontsize=11)
        axes.yaxis.set_major_formatter(_PANELS[key][1])
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    all_axes[-1].set_xlabel(_AXES[x])
    stems = [run_files(name).stem for name in curves]
    labels = stems if len(set(stems)) == len(stems) else list(curves)
    legend = all_axes[0].legend(curves.values(), map(printable, labels), loc="lower right")
    for label in legend.get_texts():
        label.set_parse_math(False)
    with replacing(path) as (draft,):
        figure.savefig(draft, format=path.suffix[1:].lower())
    return path


def _points(rows: list[dict[str, Any]], x: str, key: str) -> list[tuple[float, float]]:
    return [(row[x], row[key]) for row in rows if isinstance(row.get(key), int | float)]


def _smooth(values: tuple[float, ...]) -> list[float]:
    """A centred moving average, narrowing at the ends so that it lags nowhere."""
    smoothed = []
    for place in range(len(values)):
        reach = min(int(len(values) * _SMOOTHING), place, len(values) - 1 - place)
        smoothed.append(sum(values[place - reach : place + reach + 1]) / (2 * reach + 1))
    return smoothed
