"""Learning curves."""

import itertools
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from plyforge.core.errors import InputError, quote
from plyforge.core.groups import members
from plyforge.core.metrics import read_metrics
from plyforge.core.runfiles import run_files
from plyforge.core.sheets import SUFFIX, write_csv
from plyforge.core.storage import prepare_output, refuse_to_overwrite, replacing, writing
from plyforge.core.textio import PathLike, printable

_FORMATS = (".png", ".svg", ".pdf")
_MAKER, _LARGEST_PICTURE = "Drawn by Plyforge", 64 << 20
_AXES = {
    "seconds": "Training time (s)",
    "games": "Games",
    "moves": "Moves",
    "generation": "Generation",
}
# A panel for each figure that some run logged: its label and its tick format. Figures such as
# `loss_policy` and `elo_greedy` join the panel that their names start with.
_PANELS = {
    "mean_score": ("Mean score while training", "{x:,.0f}"),
    "goal_rate": ("Games that reach the goal tile", lambda x, _: f"{100 * x:.3g}%"),
    "fitness": ("Fitness", "{x:,.10g}"),
    "diversity": ("Diversity: a weight's spread over the population", "{x:.3g}"),
    "loss": ("Losses", "{x:.3g}"),
    "elo": ("Elo against fixed opponents", "{x:+,.0f}"),
}
_LINE_STYLES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
_SMOOTHING = 0.04  # the share of a curve's rows that each point averages, on either side

_BAND_POINTS = 200

_Log = list[dict[str, Any]]
_Logs = dict[str, _Log]


def plot_runs(
    runs: PathLike | Iterable[PathLike], out: PathLike, *, x: str | None = None, force: bool = False
) -> Path:
    """Draw the runs' learning curves against `seconds`, `games`, `moves` or `generation`.

    The default is the last if all the runs are evolutions, and otherwise the first. A group of
    seeds is drawn as its mean, with a 95% band. If `out` ends in .csv, it gets the logs' rows.
    """
    given = [runs] if isinstance(runs, str | os.PathLike) else [*runs]
    if Path(out).suffix.lower() == SUFFIX:
        rows = (
            {"run": os.fspath(path), "group": os.fspath(run) if group else None, **row}
            for run, group in zip(given, map(members, given), strict=True)
            for path in group or [run]
            for row in read_metrics(path)
        )
        return write_csv(rows, out, force=force)
    path = picture_path(out, force)
    save_picture(curves_figure(given, x), path)
    return path


def curves_figure(runs: Iterable[PathLike], x: str | None) -> Any:
    # Imported here, so that only plotting pays for it.
    from matplotlib.figure import Figure

    if x not in (None, *_AXES):
        raise InputError(f"{quote(x)} is not an axis. Choose {', '.join(_AXES)}.")
    groups = {os.fspath(run): [*map(read_metrics, members(run) or [run])] for run in runs}
    logs = {name: [row for log in group for row in log] for name, group in groups.items()}
    panels = [panel for panel in _PANELS if _keys(panel, logs)]
    if "goal_rate" in panels[1:] and not any(r.get("goal_rate") for n in logs for r in logs[n]):
        panels.remove("goal_rate")
    if not panels:
        raise InputError("No finished game is logged yet, so there is nothing to draw.")
    if x is None:
        evolved = all(_points(rows, "generation", "diversity") for rows in logs.values())
        x = "generation" if evolved else "seconds"
    for name, rows in logs.items():
        if x == "generation" and not _points(rows, x, x):
            raise InputError(f"{name} has no generations. Draw it against seconds, games or moves.")

    figure = Figure(figsize=(8, 1.5 + 2.5 * len(panels)), dpi=120, layout="constrained")
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    curves: dict[str, Any] = {}
    for axes, panel in zip(all_axes, panels, strict=True):
        curves |= _draw_panel(axes, panel, _keys(panel, logs), groups, x)
    all_axes[-1].set_xlabel(_AXES[x])
    stems = [run_files(name).stem for name in curves]
    labels = stems if len(set(stems)) == len(stems) else list(curves)
    legend = figure.legend(
        curves.values(), map(printable, labels), loc="outside lower center", ncols=3, frameon=False
    )
    for label in legend.get_texts():
        label.set_parse_math(False)
    return figure


def picture_path(out: PathLike, force: bool) -> Path:
    """Check where a picture is to go. Only an earlier one of ours is replaced unasked."""
    path = Path(out)
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot draw {path}: end its name in {', '.join(_FORMATS)}.")
    refuse_to_overwrite(path, force or _is_our_picture(path))
    return path


def _is_our_picture(path: Path) -> bool:
    with writing(path):
        is_small = path.is_file() and path.stat().st_size <= _LARGEST_PICTURE
        return is_small and _MAKER.encode() in path.read_bytes()


def save_picture(figure: Any, path: Path) -> None:
    prepare_output(path)
    format = path.suffix[1:].lower()
    with replacing(path) as (draft,):
        maker = {"Software" if format == "png" else "Creator": _MAKER}
        figure.savefig(draft, format=format, metadata=maker)


def _keys(panel: str, logs: _Logs) -> list[str]:
    rows = [row for rows in logs.values() for row in rows]
    named = {key: None for row in rows for key in row if f"{key}_".startswith(f"{panel}_")}
    return [key for key in named if _points(rows, "seconds", key)]


def _draw_panel(
    axes: Any, panel: str, keys: list[str], groups: dict[str, list[_Log]], x: str
) -> dict[str, Any]:
    """A colour for each run and a line style for each figure. Returns a curve of each run."""
    styles = dict(zip(keys, itertools.cycle(_LINE_STYLES)))
    curves: dict[str, Any] = {}
    for (number, name), key in itertools.product(enumerate(groups), styles):
        own = [points for log in groups[name] if (points := _points(log, x, key))]
        look = {"color": f"C{number}", "linestyle": styles[key]}
        if len(own) > 1:
            curves.setdefault(name, _draw_band(axes, own, look))
        elif own:
            places, values = zip(*(points := own[0]), strict=True)
            axes.plot(places, values, alpha=0.25, linewidth=1, **look)
            marker = "o" if len(points) < 5 else None
            curves.setdefault(name, *axes.plot(places, _smooth(values), marker=marker, **look))
    if list(styles) != [panel]:
        samples = [axes.plot([], color="gray", linestyle=style)[0] for style in styles.values()]
        labels = [printable(key.removeprefix(f"{panel}_")).replace("$", r"\$") for key in styles]
        axes.legend(samples, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes.set_title(_PANELS[panel][0], loc="left", fontsize=11)
    if panel == "loss":  # its parts differ a hundredfold
        axes.set_yscale("log")
        if (limits := axes.get_ylim())[1] < 10 * limits[0]:  # too narrow for powers of ten
            axes.set_yscale("linear")
    elif panel not in ("elo", "fitness"):
        axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(_PANELS[panel][1])
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return curves


def _draw_band(axes: Any, runs: list[list[tuple[float, float]]], look: dict[str, Any]) -> Any:
    """Over the stretch that all the runs cover; or at one point, if they share none."""
    import numpy as np

    from plyforge.core.statistics import mean_interval

    first, last = max(run[0][0] for run in runs), min(run[-1][0] for run in runs)
    places = np.linspace(first, last, _BAND_POINTS) if first < last else np.array([first])
    curves = [(zip(*run, strict=True)) for run in runs]
    values = np.array([np.interp(places, own, _smooth(figures)) for own, figures in curves])
    low, high = np.array([*map(mean_interval, values.T)]).T
    if first >= last:
        axes.vlines(places, low, high, color=look["color"], alpha=0.2, linewidth=8)
    axes.fill_between(places, low, high, color=look["color"], alpha=0.2, linewidth=0)
    return axes.plot(places, values.mean(axis=0), marker="o" * (first >= last), **look)[0]


def _points(rows: list[dict[str, Any]], x: str, key: str) -> list[tuple[float, float]]:
    pairs: list[Any] = [(row.get(x), row.get(key)) for row in rows]
    return [pair for pair in pairs if all(map(_is_drawable, pair))]


def _is_drawable(figure: Any) -> bool:
    return isinstance(figure, int | float) and abs(figure) <= sys.float_info.max


def _smooth(values: tuple[float, ...]) -> list[float]:
    """A centred moving average, narrowing at the ends so that it lags nowhere."""
    smoothed, sums = [], [*itertools.accumulate(values, initial=0.0)]
    for place in range(len(values)):
        reach = min(int(len(values) * _SMOOTHING), place, len(values) - 1 - place)
        smoothed.append((sums[place + reach + 1] - sums[place - reach]) / (2 * reach + 1))
    return smoothed
