"""The graph of a review."""

import itertools
from pathlib import Path
from typing import Any

from plyforge.core.errors import InputError
from plyforge.core.plots import picture_path, save_picture
from plyforge.core.reviews import Review
from plyforge.core.textio import PathLike, one_line
from plyforge.records.reading import AMAZONS

_SIDE_COLOURS = {None: "C3", "white": "C1", "black": "C0"}
_DIGIT_WIDTH = 0.013  # of the graph's width
_FAIR_SPREAD = 1.96 / 12**0.5  # 95% of a fair spawn's luck, which is about uniform


def plot_review(review: Review, out: PathLike, *, force: bool = False) -> Path:
    """Draw the game's value, each move's loss and, for tiles, the luck so far."""
    from matplotlib.figure import Figure  # slow to import

    path = picture_path(out, force)
    if not review.moves:
        raise InputError("The game has no moves, so there is nothing to draw.")
    panels = [_chances, _losses] if review.game == AMAZONS else [_values, _losses, _luck]
    figure = Figure(figsize=(8, 1 + 2.2 * len(panels)), dpi=120, layout="constrained")
    figure.suptitle(f"Reviewed by {one_line(review.agent)}", parse_math=False, fontsize=12)
    for axes, draw in zip(figure.subplots(len(panels), sharex=True), panels, strict=True):
        axes.set_title(draw(axes, review), loc="left", fontsize=11)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Move")
    axes.set_xlim(0, 1.02 * len(review.moves) + 0.5)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    save_picture(figure, path)
    return path


def _numbers(review: Review) -> list[int]:
    return [move.number for move in review.moves]


def _values(axes: Any, review: Review) -> str:
    axes.plot(_numbers(review), [move.value for move in review.moves], linewidth=1.2)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    return "Value of the move played"


def _chances(axes: Any, review: Review) -> str:
    chances = [move.value if move.side == "white" else 1 - move.value for move in review.moves]
    axes.plot(_numbers(review), chances, color="0.2", linewidth=1.2)
    for side in ("white", "black"):
        leads = [(chance > 0.5) == (side == "white") for chance in chances]
        style = {"color": _SIDE_COLOURS[side], "alpha": 0.3, "linewidth": 0, "interpolate": True}
        axes.fill_between(_numbers(review), chances, 0.5, where=leads, **style)
    axes.set_ylim(-0.02, 1.02)
    axes.yaxis.set_major_formatter("{x:.0%}")
    return "White's chance to win"


def _losses(axes: Any, review: Review) -> str:
    width = min(max(250 / len(review.moves), 0.8), 6)
    by_side: Any = review.accuracy_by_side or {None: review.accuracy}
    for side, accuracy in by_side.items():
        moves = [move for move in review.moves if move.side == side]
        label = f"{side.title()}: accuracy" if side else "Accuracy"
        axes.vlines(
            [move.number for move in moves],
            0,
            [move.loss for move in moves],
            color=_SIDE_COLOURS[side],
            linewidth=width,
            label=label + (" unknown" if accuracy is None else f" {accuracy:.1%}"),
        )
    labelled: list[int] = []
    for move in review.worst():
        text = f"{move.number:,}"
        room = _DIGIT_WIDTH * len(text) * len(review.moves)
        if all(abs(move.number - other) > room for other in labelled):
            style = {"textcoords": "offset points", "ha": "center", "fontsize": 9}
            axes.annotate(text, (move.number, move.loss), (0, 3), **style)
            labelled.append(move.number)
    axes.set_ylim(0, 1.15 * max(move.loss for move in review.moves) or 1)
    axes.yaxis.set_major_formatter("{x:.0%}" if review.game == AMAZONS else "{x:,.0f}")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    return "Loss against the best move"


def _luck(axes: Any, review: Review) -> str:
    numbers = _numbers(review)
    gains = (0 if move.luck is None else move.luck - 0.5 for move in review.moves)
    spread = [_FAIR_SPREAD * number**0.5 for number in numbers]
    axes.fill_between(numbers, [-edge for edge in spread], spread, color="0.5", alpha=0.15, lw=0)
    axes.plot(numbers, list(itertools.accumulate(gains)), color="C2", linewidth=1.2)
    return "Cumulative luck; fair spawns mostly stay in the band"
