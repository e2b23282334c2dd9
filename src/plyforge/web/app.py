"""The application: the API, the page's files, and the middleware that guards both."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

import plyforge
from plyforge.web.api import amazons, catalog, drills, files, reviews, tiles
from plyforge.web.errors import RESPONSES, add_error_handlers
from plyforge.web.guard import Guard, Hosts
from plyforge.web.queues import JobQueues
from plyforge.web.runs import RunsFolder

API = "/api/v1"
STATIC = Path(__file__).parent / "static"


def create_app(runs: Path, hosts: Hosts) -> FastAPI:
    app = FastAPI(
        title="Plyforge",
        version=plyforge.__version__,
        summary="Rules, agents and reviews for 2048, 2584 and the Game of the Amazons.",
        description="The server keeps no game: each request carries its position. "
        "Responses may gain keys, so ignore those that you do not know.",
        docs_url=None,  # FastAPI's own viewers load their scripts from the network
        redoc_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.runs, app.state.queues, app.state.hosts = RunsFolder(runs), JobQueues(), hosts
    for module in (tiles, drills, amazons, files, reviews, catalog):
        app.include_router(module.router, prefix=API, responses=RESPONSES)
    add_error_handlers(app, app.state.runs.path)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    # Windows may map .js to text/plain, which a browser refuses to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(Guard, hosts=hosts)
    return app
