"""`plyforge engine`: an agent behind a competition's protocol."""

import gc
import io
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TextIO

import typer

from plyforge.cli.options import AMAZONS_AGENT_HELP, AmazonsName, Functions, Seed, Threads

_DEFAULT_TIME = "1s"
_LONGEST_LINE = 1 << 20


def engine(
    game: AmazonsName,
    protocol: Annotated[
        str, typer.Option(metavar="NAME", help="botzone or localai (8x8), or sau (10x10).")
    ],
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
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add each move's depth, value, line and time to it."),
    ] = None,
    address_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="For localai: holds your address.  [default: $PLYFORGE_BOTZONE_ADDRESS]",
        ),
    ] = None,
    seed: Seed = None,
    threads: Threads = None,
    functions: Functions = None,
) -> None:
    """Play Amazons for a referee or a GUI, on standard input and output; or on Botzone's site."""
    if protocol.lower() == "sau":
        sys.stderr = _SauStderr(sys.stderr)  # permanent, as main() prints errors later

    from plyforge import amazons
    from plyforge.amazons.protocols.clock import ClockedAgent
    from plyforge.amazons.protocols.localai import LOCAL_AI, LocalAi
    from plyforge.amazons.protocols.movelog import MoveLog
    from plyforge.amazons.protocols.program import BOTZONE, SIZES
    from plyforge.amazons.protocols.sessions import BotzoneSession, SauSession
    from plyforge.cli.output import result_only, tell
    from plyforge.core.checks import choose_seed, one_of
    from plyforge.core.hooks import call
    from plyforge.core.units import parse_duration

    protocol, seed = one_of("protocol", protocol, [*SIZES, LOCAL_AI]), choose_seed(seed)
    if agent is None and time is None and game_time is None:
        time = _DEFAULT_TIME
    per_move, per_game = (None if at is None else parse_duration(at) for at in (time, game_time))
    size, logger = SIZES.get(protocol, SIZES[BOTZONE]), MoveLog(log) if log else None

    def new_player() -> tuple[amazons.Agent, ClockedAgent]:
        with result_only():
            player = amazons.make_agent(agent or "best", size, threads=threads, seed=seed)
            return player, ClockedAgent(player, per_move, per_game, seed, logger)

    site = LocalAi(_address(address_file), new_player) if protocol == LOCAL_AI else None
    player, clocked = new_player()  # which compiles, and shows any fault before a match does
    try:
        gc.freeze()  # a full garbage collection would take much of a move's time
        if site:
            tell("Waiting for matches on Botzone. Ctrl-C stops it.")
            site.run()
        else:
            _serve((BotzoneSession if protocol == BOTZONE else SauSession)(clocked).respond)
    finally:
        with result_only():
            call(player, "close")


def _address(file: Path | None) -> str:
    from plyforge import InputError
    from plyforge.amazons.protocols.localai import ADDRESS_VARIABLE
    from plyforge.core.textio import decoded

    in_environment = os.environ.pop(ADDRESS_VARIABLE, "")  # so that no other program gets it
    try:
        return decoded(file.read_bytes()) if file else in_environment
    except OSError as error:  # its name may be the address itself, given by mistake
        raise InputError(f"Cannot read --address-file: {error.strerror}.") from None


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
