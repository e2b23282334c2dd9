"""Files of recorded games, of any game and in any format: reading, writing, judging, reviewing."""

from plyforge.core.reviews import Review, ReviewedMove
from plyforge.core.verdicts import Problem, Verdict
from plyforge.records.animation import draw
from plyforge.records.arrays import to_arrays
from plyforge.records.graph import plot_review
from plyforge.records.judging import judge
from plyforge.records.reading import read, read_game
from plyforge.records.reviewing import review
from plyforge.records.writing import Conversion, convert, to_bytes

__all__ = [
    "Conversion",
    "Problem",
    "Review",
    "ReviewedMove",
    "Verdict",
    "convert",
    "draw",
    "judge",
    "plot_review",
    "read",
    "read_game",
    "review",
    "to_arrays",
    "to_bytes",
]
