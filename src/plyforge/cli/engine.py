"""`plyforge engine`: an agent behind a competition's protocol."""

import gc
import io
import re
import sys
from collections.abc import Callable
from typing import Annotated, TextIO

import typer

from plyforge.cli.options import AMAZONS_AGENT_HELP, AmazonsName, Seed, Threads

_DEFAULT_TIME = "1s"
_LONGEST_LINE = 1 << 20


def engine(
    game: AmazonsName,
    protocol: Annotated[str, typer.Option(metavar="NAME", help="botzone (8x8) or sau (10x10).")],
    agent: Annotated[
        str | None,
        typer.Option("--agent", metavar="AGENT", help=f"{AMAZONS_AGENT_HELP}  [default: best]"),
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(
            metavar="T",
            help="The referee's limit for a turn.  [default: 1s, or the budget in --agent]",
        ),
    ] = None,
    game_time: Annotated[
        str | None, typer.Option(metavar="T", help="Its limit for all our turns, such as 15m.")
    ] = None,
    seed: Seed = None,
    threads: Threads = None,
) -> None:
    """Play Amazons for a referee or a GUI, on standard input and output."""
    if protocol.lower() == "sau":
        sys.stderr = _SauStderr(sys.stderr)  # permanent, as main() prints errors later

    from plyforge import amazons
    from plyforge.amazons.protocols.clock import ClockedAgent
    from plyforge.amazons.protocols.program import BOTZONE, SIZES
    from plyforge.amazons.protocols.sessions import BotzoneSession, SauSession
    from plyforge.cli.output import result_only
    from plyforge.core.checks import choose_seed, one_of
    from plyforge.core.hooks import call
    from plyforge.core.units import parse_duration

    protocol, seed = one_of("protocol", protocol, SIZES), choose_seed(seed)
    if agent is None and time is None and game_time is None:
        time = _DEFAULT_TIME
    per_move, per_game = (None if at is None else parse_duration(at) for at in (time, game_time))
    with result_only():
        player = amazons.make_agent(agent or "best", SIZES[protocol], threads=threads, seed=seed)
    try:
        with result_only():
            clocked = ClockedAgent(player, per_move, per_game, seed)
        gc.freeze()  # a full garbage collection would take much of a move's time
        _serve((BotzoneSession if protocol == BOTZONE else SauSession)(clocked).respond)
    finally:
        with result_only():
            call(player, "close")


def _serve(respond: Callable[[str], list[str] | None]) -> None:
    from plyforge import InputError
    from plyforge.cli.output import result_only, say, tell

    while data := sys.stdin.buffer.readline(_LONGEST_LINE):
        # The SAU GUI ends each message with a zero byte.
        if not (line := data.decode("utf-8-sig", errors="replace").replace("\0", "").strip()):
            continue
        try:
            with result_only():
                answers = respond(line)
        except InputError as error:
            tell(f"Ignored a line: {error}")
            continue
        if answers is None:
            return
        if answers:
            say("\n".join(answers))


class _SauStderr(io.TextIOBase):
    """An SAU GUI reads standard error too, and takes the word `move` anywhere for a move."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._unfinished = ""  # held back, since the word may come in pieces

    def write(self, text: str) -> int:
        lines, end, self._unfinished = (self._unfinished + text).rpartition("\n")
        self._stream.write(re.sub("(?i)move", "turn", lines + end))
        self._stream.flush()
        return len(text)

    def fileno(self) -> int:
        return self._stream.fileno()
