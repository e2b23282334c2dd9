"""The bodies for recorded games, and their reviews."""

from typing import Annotated, Literal

from pydantic import Field

from plyforge.web import limits
from plyforge.web.schemas import amazons, tiles
from plyforge.web.schemas.common import RequestBody, ResponseBody, Seconds, Text

Original = Annotated[str, Field(max_length=limits.LARGEST_BODY)]


class TileRecord(tiles.TileRules):
    """A game, or any segment of one."""

    start: tiles.Rows = Field(examples=[tiles.EXAMPLE])
    moves: Annotated[list[tiles.Direction], Field(max_length=limits.MOST_MOVES)]
    spawns: Annotated[list[tiles.Tile], Field(max_length=limits.MOST_MOVES)]
    """The new tile after each move. The last move's may be missing."""
    player: Text = "player"
    spawner: Text = "spawner"
    original: Original = ""
    """The game as its file had it, packed, if that is more than these fields hold. While they
    stay as they were read, it is what gets written."""


class AmazonsRecord(RequestBody):
    """A game, or any segment of one."""

    game: Literal["amazons"]
    start: amazons.Fen = Field(examples=[amazons.EXAMPLE])
    moves: amazons.Moves
    white: Text = ""
    black: Text = ""
    winner: amazons.SideName | None = None
    reason: Literal["", "resignation", "time", "forfeit", "adjudication"] = ""
    """Empty if the game was played out, or is unfinished."""
    event: Text = ""
    date: Text = ""
    place: Text = ""
    comment: Text = ""
    original: Original = ""
    """As in a tile record."""


Record = Annotated[TileRecord | AmazonsRecord, Field(discriminator="game")]


class FileEntry(ResponseBody):
    """One game of a file."""

    record: Record | None
    problem: str | None
    """Why the game cannot be read. With a `record`, that has the moves before the fault."""
    more: bool
    """Another game follows."""


class FileRequest(RequestBody):
    record: Record
    format: Literal["jsonl", "binary", "text", "sgf", "little-golem", "championship", "moves"]
    """The first three are for tile games, and only `jsonl` holds any board and start."""


class TileReplayRequest(RequestBody):
    record: TileRecord


class TileReplay(ResponseBody):
    boards: list[tiles.Rows]
    """Before each move, and then the last."""
    rewards: list[int]


class AmazonsReplayRequest(RequestBody):
    record: AmazonsRecord


class AmazonsReplay(ResponseBody):
    positions: list[amazons.AmazonsBoard]
    """Before each move, and then the last."""


class TileReviewRequest(tiles.TileAgent, TileReplayRequest):
    pass


class AmazonsReviewRequest(amazons.AmazonsAgent, AmazonsReplayRequest):
    seconds: Seconds = 0.2
    """For each search. There are up to two for each move, and one more."""


class ReviewedMove(ResponseBody):
    played: str
    best: str
    loss: float
    """How much less the played move is worth than the best."""
    value: float
    """Of the played move, as `advise` means it."""
    accuracy: float | None
    """From 0 to 1. Null if there was no choice to make."""
    luck: float | None
    """In a tile game, the share of new tiles that would have been worse. 0.5 is fair."""
    chance: float | None
    """The played move's chance of `chance_tile`, if a tile network or a table has one."""
    best_chance: float | None
    chance_tile: int | None
    grade: float | None
    """By a table: `chance` as a share of `best_chance`."""
    rating: str | None
    """The grade in words, or that the move left the table's formation."""


class Review(ResponseBody):
    moves: list[ReviewedMove]
