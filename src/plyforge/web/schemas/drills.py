"""The bodies for practising endgames."""

from typing import Annotated

from pydantic import Field

from plyforge.web import limits
from plyforge.web.schemas import tiles
from plyforge.web.schemas.common import ResponseBody, Seeded

DrillName = Annotated[str, Field(max_length=300, examples=["32:0,1,2,3,4,5,6,7"])]


class Drill(ResponseBody):
    drill: str
    """Its name in a request: `run:NAME`, a target and its locked cells, or `network`."""
    title: str


class Drills(ResponseBody):
    drills: list[Drill]


class DrillRequest(tiles.TileRules, Seeded):
    """Give a drill, to be dealt a board; or a board, to be told its drill."""

    drill: DrillName | None = None
    board: tiles.Rows | None = None


class DrillStart(ResponseBody):
    drill: str
    board: tiles.Rows


class GradesRequest(tiles.TileRules):
    drill: DrillName
    boards: Annotated[list[tiles.Rows], Field(max_length=limits.MOST_GRADED)]


class GradedMove(ResponseBody):
    move: tiles.Direction
    chance: float
    grade: float
    """The chance as a share of the best move's."""
    rating: str
    wins: bool
    """It makes the target."""


class GradedBoard(ResponseBody):
    target: int
    locked: list[int]
    moves: list[GradedMove]
    """Those that keep the formation, best first."""


class Grades(ResponseBody):
    title: str
    boards: list[GradedBoard | None]
    """Null for one that is outside the drill."""
