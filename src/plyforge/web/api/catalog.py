"""What this server has: games, limits, agents and runs."""

import os
import shlex
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request

import plyforge
from plyforge.amazons.agents.names import built_in_agents
from plyforge.amazons.moves import LARGEST_SIZE, board_size
from plyforge.core.runfiles import MODEL_SUFFIX, RunFiles
from plyforge.tiles.agents import names as tile_names
from plyforge.tiles.rules import BUILT_IN, Game
from plyforge.web import limits
from plyforge.web.agents import RUN, run_agents, run_tables
from plyforge.web.queues import queued
from plyforge.web.runs import (
    Version,
    checkpoint_of,
    is_active,
    last_row,
    live_log,
    rows_of,
    runs_of,
)
from plyforge.web.schemas import catalog as schemas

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
            position_characters=limits.LONGEST_POSITION,
            games=limits.LAST_GAME,
            json_bytes=limits.LARGEST_BODY,
            file_bytes=limits.LARGEST_BODY,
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

    def answer() -> schemas.Agents:
        entries = [schemas.AgentEntry(agent=name, searches=s) for name, s in listed().items()]
        tables = run_tables(runs_of(request), Game(game, size)) if game in BUILT_IN else {}
        return schemas.Agents(agents=entries, tables=[str(t.formation) for t in tables.values()])

    return await queued(request, answer)


@router.get("/runs")
async def runs(request: Request) -> schemas.Runs:
    """The runs and models in the served folder."""
    entries = await queued(request, lambda: [*map(_entry, runs_of(request).runs().values())])
    entries.sort(key=lambda entry: -entry.updated)
    return schemas.Runs(runs=entries, command=_training_command(request))


@router.get("/runs/{name}/metrics")
async def run_metrics(request: Request, name: str) -> schemas.Metrics:
    """The numbers in a run's log."""
    rows = await queued(request, lambda: rows_of(live_log(runs_of(request).run(name))))
    return schemas.Metrics(rows=rows)


def _training_command(request: Request) -> str | None:
    if request.app.state.hosts.exposed:
        return None
    out = runs_of(request).path / f"first{MODEL_SUFFIX}"
    quoted = f'"{out}"' if os.name == "nt" else shlex.quote(str(out))
    return f"plyforge train td 2584 --time 1m --out {quoted}"


def _entry(files: RunFiles) -> schemas.RunEntry:
    log, model = live_log(files), None
    is_restarting = log is not None and log.path != files.log
    if not is_restarting and (found := checkpoint_of(files)):
        model = schemas.RunModel(
            agent=RUN + files.stem,
            kind=found.kind,
            game=found.game,
            size=found.size,
            spawn=found.spawn,
        )
    return schemas.RunEntry(
        name=files.stem,
        updated=max((file.changed for file in (log, Version.of(files.model)) if file), default=0),
        active=is_active(log),
        latest=last_row(log),
        model=model,
    )
