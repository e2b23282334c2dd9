"""Running the application under uvicorn."""

from pathlib import Path

import uvicorn

from plyforge import amazons, tiles
from plyforge.web import limits
from plyforge.web.app import create_app
from plyforge.web.connections import ImpatientProtocol
from plyforge.web.guard import Hosts


def warm_up() -> None:
    """Compile and load what the first moves need, so that it takes no request's search time."""
    board = tiles.Board("2048")  # 2584 shares its kernels, and its network loads on first use
    board = board.place(*tiles.make_spawner(board.game).place(board))
    tiles.advise(board, "best:depth=1", threads=1)
    amazons.advise(amazons.Position.start(), "best:time=1ms", threads=1)


def create_server(runs: Path, hosts: Hosts) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(runs, hosts),
        http=ImpatientProtocol,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=limits.MOST_CONNECTIONS,
    )
    return uvicorn.Server(config)
