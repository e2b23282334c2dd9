"""`plyforge serve`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from plyforge.cli.options import Functions
from plyforge.core.errors import InputError


def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on. 0.0.0.0 lets others in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free one.")] = 8048,
    runs: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The runs to show and to play.  [default: runs]"),
    ] = None,
    browse: Annotated[
        bool | None,
        typer.Option(
            "--open/--no-open", help="Open the page in a browser.  [default: from a terminal]"
        ),
    ] = None,
    functions: Functions = None,
) -> None:
    """Serve the web app: play, get advice, review games and watch training.

    Its HTTP API is described at /openapi.json. Ctrl-C stops it.
    """
    import logging
    import threading
    import webbrowser

    from plyforge.cli.output import say, tell
    from plyforge.core.notices import LOGGER
    from plyforge.web.listening import is_exposed, listen, url_of

    if runs is not None and os.path.exists(runs) and not os.path.isdir(runs):
        raise InputError(f"{runs} is not a folder. Give the folder that holds your runs.")
    with listen(host, port) as listener:
        from plyforge.web.guard import Hosts
        from plyforge.web.server import create_server, warm_up

        url, exposed = url_of(listener), is_exposed(listener)
        if exposed:
            tell(
                f"Warning: the server is listening on {host}, with no password and no encryption. "
                "Anyone who can reach this machine can use its CPU and see the runs folder."
            )
        if runs is not None and not os.path.exists(runs):
            tell(f"{runs} does not exist yet. Its runs will show once it does.")
        server = create_server(runs or Path("runs"), Hosts(host, exposed))
        warm_up()
        LOGGER.setLevel(logging.WARNING)  # from here on, notices would be about others' requests
        say(f"Plyforge is at {url}")
        tell("Ctrl-C stops it.")
        if _is_on_a_desktop() if browse is None else browse:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run([listener])


def _is_on_a_desktop() -> bool:
    """With no display, a text browser might take over the terminal."""
    display = sys.platform in ("win32", "darwin") or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}
    return bool(display) and sys.stdout.isatty()
