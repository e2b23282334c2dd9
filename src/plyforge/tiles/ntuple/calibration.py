"""From a survival network's values to points and chances.

Such a value is the chance of getting past the present danger, times how long games last after it.
So among boards with about the same sum of tiles, the points to come and the chance of a later tile
are in proportion to it. A calibration holds the factors, with a row for each stretch of that sum.
Since one row serves all of a board's moves, they keep their order.
"""

import functools
import math

import numpy as np

from plyforge.core.arrays import F32, I64
from plyforge.tiles.board import Board
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.rules import Rules

# A row: the sum at which its stretch ends; its boards' mean value, points to come and points
# earned; and for each rank, the chance of making that tile for each unit of value.
END, VALUE, TO_COME, EARNED, CHANCES = range(5)
COLUMNS = CHANCES + RANKS

UNCALIBRATED = np.array([[0, 1, 1, 0, *[0] * RANKS]], np.float32)

_NEARLY_SURE, _SUREST = 0.97, 0.999
_LEAST_SHARE = 0.02  # of a row's points to come, for a board that has earned unusually many


@functools.lru_cache(maxsize=16)
def points_to_build(rules: Rules) -> I64:
    """[rank]: the rewards that making a tile from the smallest ones earns."""
    points = np.zeros(RANKS, np.int64)
    for front, back, made in sorted(rules.merges, key=lambda merge: merge[2]):
        points[made] = max(points[made], points[front] + points[back] + rules.face(made))
    return points


def points_of(calibration: F32, board: Board, move_value: float) -> float:
    """A board past the last row counts as itself without its largest tiles."""
    rules, ranks, total = board.game.rules, sorted(board.ranks), sum(board.faces)
    while ranks and total >= calibration[-1, END]:
        total -= rules.face(ranks.pop())
    row = _row(calibration, total)
    # Merges that this board has made and the row's average one has not are no longer to come.
    ahead = int(points_to_build(rules)[ranks].sum()) - row[EARNED]
    typical = max(row[TO_COME] - ahead, _LEAST_SHARE * row[TO_COME], 1.0)
    return typical * _positive(move_value) / row[VALUE]


def chance_of(calibration: F32, board: Board, move_value: float, rank: int) -> float | None:
    """None for a board past the last row, which the network's own games do not reach."""
    if (total := sum(board.faces)) >= calibration[-1, END]:
        return None
    chance = _row(calibration, total)[CHANCES + rank] * _positive(move_value)
    if chance <= _NEARLY_SURE:
        return chance
    # A high value is partly noise, and never a proof.
    return _NEARLY_SURE + (_SUREST - _NEARLY_SURE) * math.tanh(
        (chance - _NEARLY_SURE) / (_SUREST - _NEARLY_SURE)
    )


def checked_calibration(stored: F32) -> F32:
    calibration = np.array(stored, np.float32).reshape(-1, COLUMNS)
    is_sound = np.isfinite(calibration).all() and (calibration >= 0).all()
    if not (len(calibration) and is_sound and calibration[:, VALUE].all()):
        raise ValueError("its calibration is impossible")
    return calibration


def _row(calibration: F32, total: int) -> list[float]:
    place = min(int(np.searchsorted(calibration[:, END], total, "right")), len(calibration) - 1)
    row: list[float] = calibration[place].tolist()
    return row


def _positive(move_value: float) -> float:
    """A legal move lasts at least itself. A lower estimate is squeezed, and keeps its order."""
    return move_value if move_value >= 1 else 1 / (2 - move_value)
