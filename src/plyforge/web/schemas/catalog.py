"""The bodies that say what this server has."""

from plyforge.web.schemas.common import ResponseBody


class TileGameFacts(ResponseBody):
    faces: list[int]
    goal: int


class Limits(ResponseBody):
    seconds: float
    """The most search time for one request."""
    depth: int
    moves: int
    """The most moves in a record."""
    position_characters: int
    games: int
    """The last game of a file that can be read."""
    json_bytes: int
    file_bytes: int


class About(ResponseBody):
    version: str
    tile_games: dict[str, TileGameFacts]
    limits: Limits


class AgentEntry(ResponseBody):
    agent: str
    """Its name in a request."""
    searches: bool
    """Whether it takes a budget."""


class Agents(ResponseBody):
    agents: list[AgentEntry]
    tables: list[str]
    """The formations of the runs folder's endgame tables, for that board and its usual odds."""


class RunModel(ResponseBody):
    """A run's latest checkpoint."""

    agent: str
    kind: str
    game: str
    size: str | None
    """Rows by columns. Null if it plays on any board."""
    spawn: str | None


class RunEntry(ResponseBody):
    name: str
    updated: float
    """When its files last changed, in seconds since 1970."""
    active: bool
    """Its log has grown lately."""
    latest: dict[str, float]
    """The last row of its log."""
    model: RunModel | None
    """Null before the first checkpoint, or if playing it would need a user's code."""


class Runs(ResponseBody):
    runs: list[RunEntry]
    """Newest first."""
    command: str | None
    """One that starts a run in this folder. Null if other machines can reach the server."""


class Metrics(ResponseBody):
    rows: list[dict[str, float]]
    """Each has `seconds`, `games` and `moves`, and the trainer's own figures."""
