"""The bodies for Amazons."""

from typing import Annotated, Literal

from pydantic import Field

from plyforge.amazons.moves import LARGEST_SIZE, SMALLEST_SIZE
from plyforge.web import limits
from plyforge.web.schemas.common import AgentChoice, RequestBody, ResponseBody, Seconds

_SQUARES = LARGEST_SIZE**2

SideName = Literal["white", "black"]
BoardSize = Annotated[int, Field(ge=SMALLEST_SIZE, le=LARGEST_SIZE)]
Squares = Annotated[list[Annotated[str, Field(max_length=3)]], Field(max_length=_SQUARES)]
Fen = Annotated[str, Field(max_length=1000)]
MoveText = Annotated[str, Field(max_length=30)]
Moves = Annotated[list[MoveText], Field(max_length=_SQUARES)]

EXAMPLE = "1q2q1/q4q/6/6/Q4Q/1Q2Q1 w"


class Pieces(RequestBody):
    """A position by its squares, such as `d1`."""

    size: BoardSize
    white: Squares
    black: Squares
    arrows: Squares = Field(default_factory=list)
    turn: SideName = "white"


class AmazonsStart(RequestBody):
    size: BoardSize = LARGEST_SIZE


class AmazonsPosition(RequestBody):
    position: Annotated[str, Field(max_length=limits.LONGEST_POSITION)] | Pieces = Field(
        examples=[EXAMPLE]
    )
    """Text in any form that `advise` reads, such as a FEN; or the pieces' squares."""
    moves: Moves = Field(default_factory=list)
    """Moves to play from that position first."""


class AmazonsMove(AmazonsPosition):
    move: MoveText = Field(examples=["b1-b4/d4"])
    """The amazon's square, its landing and its arrow."""


class AmazonsAgent(AgentChoice):
    seconds: Seconds = 1.0
    """For each search. An agent that does not search ignores it."""


class AmazonsPlay(AmazonsAgent, AmazonsPosition):
    pass


class AmazonsAdvise(AmazonsPlay):
    count: Annotated[int, Field(ge=1, le=50)] = 5
    """How many moves to rank."""


class AmazonsBoard(ResponseBody):
    fen: str
    size: int
    white: list[str]
    black: list[str]
    arrows: list[str]
    turn: SideName
    over: bool
    winner: SideName | None


class Territory(ResponseBody):
    """The empty squares that each side reaches in fewer queen moves."""

    white: list[str]
    black: list[str]
    ties: list[str]


class AmazonsState(AmazonsBoard):
    legal: dict[str, dict[str, list[str]]]
    """For each amazon that can move, and each of its landings, where it can then shoot."""
    territory: Territory


class AmazonsStep(AmazonsState):
    """A move, and the position after it."""

    move: str | None
    """Null if the agent was asked to play a game that was over."""
    value: float | None
    """The mover's chance to win, if an agent chose the move and gave it a value."""


class AmazonsMoveAdvice(ResponseBody):
    move: str
    value: float | None
    """The mover's chance to win."""
    line: list[str]
    """The play expected, starting with this move."""
    proven: bool


class AmazonsAdvice(ResponseBody):
    best: str | None
    """Null when the game is over."""
    moves: list[AmazonsMoveAdvice]
    """Best first."""
    nodes: int
    """The positions evaluated."""
