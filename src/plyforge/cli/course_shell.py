"""`plyforge course --shell`."""

import contextlib
import io
import sys
from pathlib import Path
from typing import cast

from plyforge.cli.output import result_only, say_verbatim, tell
from plyforge.core.errors import InputError, ResourceError, quote
from plyforge.core.progress import ignore_progress
from plyforge.core.sources import Source
from plyforge.core.storage import locked, prepare_output
from plyforge.core.textio import read_lines
from plyforge.core.threads import thread_count
from plyforge.tiles.batches import prepare_agent
from plyforge.tiles.course.arena import PLAYER, SPAWNER, Arena
from plyforge.tiles.course.players import make_players
from plyforge.tiles.course.session import USUAL_GAME, Flags
from plyforge.tiles.records.files import format_of, is_blank
from plyforge.tiles.records.writing import TEXT
from plyforge.tiles.rules import Game


def serve_arena(flags: Flags, login: str) -> None:
    """With neither `--play` nor `--evil`, it offers both."""
    if flags.total is not None or any((flags.block, flags.limit, flags.load, flags.summary)):
        raise InputError("With --shell, leave out --total, --block, --limit, --load and --summary.")
    game, out = Game(flags.game or USUAL_GAME, spawn=flags.spawn), sys.stdout
    roles = [role for role, own in ((PLAYER, flags.play), (SPAWNER, flags.evil)) if own]
    with result_only(), _appendable(flags.save):
        players = make_players(game, flags.play, flags.evil, 0, flags.seed, flags.force)
        if players.learning or players.save:
            raise InputError("A player does not learn in the arena. Leave out alpha and save.")
        for name in (login, *players.names):
            if len(name.split()) != 1:
                raise InputError(f"A name in the arena is one word, unlike {quote(name)}.")
        prepare_agent(players.agent, thread_count(flags.threads), ignore_progress)
        arena = Arena(game, players, roles or [PLAYER, SPAWNER], login, flags.save)
        stream = cast(io.BufferedReader, sys.stdin.buffer)
        for number, line in read_lines(stream, "standard input", flags.encoding):
            try:
                if (answer := arena.respond(line)) is None:
                    return
            except (InputError, ResourceError) as error:
                tell(f"Line {number}, {quote(line.strip())}: {error}")
                continue
            say_verbatim("".join(f"{each}\n" for each in answer), out)
            out.flush()


def _appendable(path: Path | None) -> contextlib.AbstractContextManager[None]:
    if path is None:
        return contextlib.nullcontext()
    if path.suffix.lower() in (".bin", ".jsonl"):
        raise InputError(f"The arena's matches are saved as text, so {path} would be misnamed.")
    prepare_output(path)
    if path.exists() and not (is_blank(old := Source.of(path)) or format_of(old) == TEXT):
        raise InputError(f"{path} exists, and is not a file of text records. Choose another name.")
    return locked(path)
