"""The bodies for 2048 and 2584."""

from typing import Annotated, Literal

from pydantic import Field

from plyforge.web import limits
from plyforge.web.schemas.common import AgentChoice, RequestBody, ResponseBody, Seconds, Seeded

TileGameName = Literal["2048", "2584"]
Direction = Literal["up", "right", "down", "left"]
SpawnerName = Literal["random", "evil", "evil:tile=choose", "none"]
Rows = Annotated[list[Annotated[list[int], Field(max_length=5)]], Field(max_length=5)]
TileSize = Annotated[str, Field(pattern="^[2-5]x[2-5]$")]

EXAMPLE = [[2, 4, 8, 16], [0, 2, 32, 64], [0, 0, 4, 256], [0, 0, 2, 1024]]


class Tile(RequestBody):
    cell: Annotated[int, Field(ge=0, lt=25)]
    """Counted from 0, row by row from the top left."""
    face: int


class TileRules(RequestBody):
    game: TileGameName = Field(examples=["2048"])
    spawn: Annotated[str, Field(max_length=100, examples=["2:0.9,4:0.1"])] | None = None
    """The odds of new tiles, if they are not the game's own."""


class TileStart(TileRules, Seeded):
    size: TileSize = "4x4"
    """Rows by columns."""


class TileBoard(TileRules):
    board: Rows | Annotated[str, Field(max_length=limits.LONGEST_POSITION)] = Field(
        examples=[EXAMPLE]
    )
    """Rows of face values, with 0 for an empty cell; or text, in any form that `advise` reads."""


class TileTurn(TileBoard, Seeded):
    spawner: SpawnerName = "random"
    """Who places the new tile. With `none`, the board comes back as the slide leaves it."""


class TileMove(TileTurn):
    move: Direction = Field(examples=["left"])


class TileAgent(AgentChoice):
    depth: Annotated[int, Field(ge=1, le=limits.DEEPEST_SEARCH)] | None = None
    """The slides to look ahead. An agent that does not search ignores this and `seconds`."""
    seconds: Seconds | None = None
    """Search deeper and deeper for this long."""
    tables: bool = False
    """Follow the runs folder's endgame tables, where one applies."""


class TilePlay(TileAgent, TileTurn):
    pass


class TileAdvise(TileAgent, TileBoard):
    pass


class TileState(ResponseBody):
    board: Rows
    legal: list[Direction]
    over: bool
    """No slide changes the board."""
    won: bool
    """The board holds the goal tile, or a larger one. The game may go on."""
    spawn_faces: list[int]
    """The tiles that can appear, likeliest first."""


class TileStep(TileState):
    """A move, and the board after it and after its new tile."""

    move: Direction | None
    """Null if the agent was asked to play a game that was over."""
    reward: int
    paths: list[tuple[int, int]]
    """Each tile's cell before and after the slide. Two tiles that end in one cell have merged."""
    spawned: Tile | None


class TileMoveAdvice(ResponseBody):
    move: Direction
    value: float | None
    """It includes the reward."""
    reward: int
    after: Rows
    """Before the new tile."""
    chance: float | None
    """Of making `chance_tile`, if the agent's network or a table can tell."""


class TileAdvice(ResponseBody):
    best: Direction | None
    """Null when the game is over."""
    moves: list[TileMoveAdvice]
    """The legal ones, best first."""
    depth: int | None
    """How many slides deep a search got."""
    chance_tile: int | None
    """The next large tile, or a table's target, if the moves have chances."""
    formation: str | None
    """That of the table, if one gave the chances. A move that leaves it has none."""
