"""The policy's three parts, which all come from one evaluation of the position.

The network gives each square a row of numbers. An amazon's logit is one of them. A landing's logit
depends on the amazon, and an arrow's on both, in the manner of attention: the target's key is
multiplied by a query from the squares already chosen. To that the target adds a term for the
direction that it is approached from, and one for the distance.
"""

from typing import NamedTuple

from plyforge.core.arrays import F32
from plyforge.core.jit import inline


class Part(NamedTuple):
    """Where in a row the numbers for the landing, or for the arrow, begin."""

    directions: int  # 8 of them, in the order of `STEPS`
    slope: int
    key: int
    query: int  # in the row of the square that the piece flies from
    width: int  # of the key and of a query


AMAZON_LOGIT = 0
LANDING = Part(directions=1, slope=9, key=10, query=14, width=4)
ARROW = Part(directions=18, slope=26, key=27, query=34, width=7)
VACATED_QUERY = 41  # the amazon's share in the arrow's query
ROW = 48

DISTANCE_SCALE = 0.25


@inline
def flight_logit(
    rows: F32, part: Part, start: int, target: int, direction: int, distance: int
) -> float:
    """For a flight from one cell to another. `rows` is [cell, number]."""
    logit = rows[target, part.slope] * distance * DISTANCE_SCALE
    logit += rows[target, part.directions + direction]
    for index in range(part.width):
        logit += rows[start, part.query + index] * rows[target, part.key + index]
    return float(logit)


@inline
def vacated_logit(rows: F32, amazon: int, target: int) -> float:
    """The term of an arrow's logit that depends on the cell that the amazon left."""
    logit = 0.0
    for index in range(ARROW.width):
        logit += rows[amazon, VACATED_QUERY + index] * rows[target, ARROW.key + index]
    return logit
