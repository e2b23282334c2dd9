"""What this server has: games, limits, agents and runs."""

import time
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request

import plyforge
from plyforge.amazons.agents.names import built_in_agents
from plyforge.amazons.moves import LARGEST_SIZE, board_size
from plyforge.core.runfiles import RunFiles
from plyforge.tiles.agents import names as tile_names
from plyforge.tiles.rules import BUILT_IN, Game
from plyforge.web import limits
from plyforge.web.agents import RUN, run_agents
from plyforge.web.queues import queued
from plyforge.web.runs import Version, checkpoint_of, last_row, rows_of, runs_of
from plyforge.web.schemas import catalog as schemas

# A log's rows grow further apart as its run gets older.
_QUIET_SECONDS, _QUIET_SHARE = 15.0, 0.03

router = APIRouter(tags=["The server"])


@router.get("/about")
async def about() -> schemas.About:
    """The version, the tile games' faces, and the limits."""
    return schemas.About(
        version=plyforge.__version__,
        tile_games={
            name: schemas.TileGameFacts(faces=list(rules.faces), goal=rules.goal)
            for name, rules in BUILT_IN.items()
        },
        limits=schemas.Limits(
            seconds=limits.LONGEST_SEARCH,
            depth=limits.DEEPEST_SEARCH,
            moves=limits.MOST_MOVES,
            json_bytes=limits.LARGEST_JSON,
            file_bytes=limits.LARGEST_FILE,
        ),
    )


@router.get("/agents")
async def agents(
    request: Request,
    game: Literal["2048", "2584", "amazons"],
    size: Annotated[str | None, Query(max_length=5, description="Such as `3x4` or `8`.")] = None,
) -> schemas.Agents:
    """The agents that can play a game on a board: by default 4x4, or 10x10 in Amazons."""

    def listed() -> dict[str, bool]:
        if game in BUILT_IN:
            tile_game = Game(game, size)
            return tile_names.built_in_agents(tile_game) | run_agents(
                runs_of(request), game, tile_game.size
            )
        side = board_size(size or LARGEST_SIZE)
        return built_in_agents(side) | run_agents(runs_of(request), game, f"{side}x{side}")

    offer = await queued(request, listed)
    return schemas.Agents(agents=[schemas.AgentEntry(agent=a, searches=offer[a]) for a in offer])


@router.get("/runs")
async def runs(request: Request) -> schemas.Runs:
    """The runs and models in the served folder."""
    entries = await queued(request, lambda: [*map(_entry, runs_of(request).runs().values())])
    return schemas.Runs(runs=sorted(entries, key=lambda entry: -entry.updated))


@router.get("/runs/{name}/metrics")
async def run_metrics(request: Request, name: str) -> schemas.Metrics:
    """The numbers in a run's log."""
    return await queued(request, lambda: schemas.Metrics(rows=rows_of(runs_of(request).run(name))))


def _entry(files: RunFiles) -> schemas.RunEntry:
    latest, log, model = last_row(files), Version.of(files.log), None
    if found := checkpoint_of(files):
        model = schemas.RunModel(
            agent=RUN + files.stem,
            kind=found.kind,
            game=found.game,
            size=found.size,
            spawn=found.spawn,
        )
    patience = max(_QUIET_SECONDS, _QUIET_SHARE * latest.get("seconds", 0))
    return schemas.RunEntry(
        name=files.stem,
        updated=max((file.changed for file in (log, Version.of(files.model)) if file), default=0),
        active=log is not None and time.time() - log.changed < patience,
        latest=latest,
        model=model,
    )
