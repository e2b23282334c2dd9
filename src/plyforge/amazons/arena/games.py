"""What a match and a tournament share: the start, a pair's games, and playing them on a pool."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from plyforge.amazons.agents.names import AgentLike, required_size
from plyforge.amazons.arena.openings import openings
from plyforge.amazons.arena.referee import GameJob, GameResult, takes_openings
from plyforge.amazons.arena.workers import Entrants, MatchWorker
from plyforge.amazons.formats.record import FORFEIT
from plyforge.amazons.moves import LARGEST_SIZE, board_size
from plyforge.amazons.position import Position
from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.pools.opening import is_on_this_machine, open_pool
from plyforge.core.storage import names_another_kind
from plyforge.core.textio import PathLike
from plyforge.core.threads import thread_count

_DEFAULT_OPENING = 2

Play = Callable[[Iterable[GameJob], Callable[[], None]], Iterator[tuple[GameJob, GameResult]]]


def sgf_path(save: PathLike | None) -> Path | None:
    path = None if save is None else Path(save)
    if path and names_another_kind(path, "sgf", "text/plain", "application/octet-stream"):
        raise InputError(f"The games are saved as SGF, so end the name {path} in .sgf.")
    return path


def start_of(
    position: Position | str | None, size: int | None, agents: Sequence[AgentLike]
) -> Position:
    if position is None:
        sizes = [size] if size is not None else filter(None, map(required_size, agents))
        return Position.start(next(iter(sizes), LARGEST_SIZE))
    start = Position.parse(position)
    if size is not None and board_size(size) != start.size:
        raise InputError(f"The position's size is {start.size}, not {size}. Leave the size out.")
    if start.is_over:
        raise InputError(f"The game is already over: {start.turn.title()} has no move.")
    return start


def opening_for(
    entrants: Entrants, pair: tuple[int, int], start: Position, asked: int | None
) -> tuple[int, bool]:
    """The openings' length, and whether both agents can play them."""
    if asked is not None:
        asked = whole_number("opening", asked, 0, len(start.empty) // 2)
    unable = [entrants.names[at] for at in pair if not takes_openings(entrants.agents[at])]
    if not unable:
        return _DEFAULT_OPENING if asked is None else asked, True
    cause = f"{unable[0]} cannot be given opening moves for its own side"
    if start.moves:
        raise InputError(f"{cause}. Play from the standard start.")
    if asked and len(unable) == 2:
        raise InputError(f"{cause}, and neither can its opponent. Leave the opening out.")
    if asked:
        notify(f"{cause}, so only its opponent's opening moves are random, which is a handicap.")
    elif asked is None:
        notify(f"{cause}, so its games have no random opening.")
    return asked or 0, False


def jobs_of(
    pair: tuple[int, int], start: Position, length: int, paired: bool, seed: int
) -> Iterator[GameJob]:
    for at, position in enumerate(openings(start, length if paired else 0, seed)):
        for number in (2 * at, 2 * at + 1):
            yield GameJob(number, seed, position, 0 if paired else length, pair)


@contextlib.contextmanager
def open_arena(
    entrants: Entrants,
    games: int,
    adjudicate: bool,
    game_seconds: float | None,
    threads: int | None,
    ray: str | None,
) -> Iterator[Play]:
    """Gets the workers ready. Yields what plays jobs, and gives each game as it ends."""
    if is_on_this_machine(ray):  # clocks are fair only with a core for each thread
        threads = min(thread_count(threads), thread_count(None))
    with open_pool(threads, ray, max_workers=games, cpus_per_worker=entrants.cores) as pool:
        # On the calling thread, Ctrl-C need not wait for the end of a move.
        runs_inline = entrants.are_users_own or pool.size == 1
        task = functools.partial(MatchWorker, entrants, adjudicate, game_seconds, runs_inline)
        pool.prepare(task)

        def play(
            jobs: Iterable[GameJob], tick: Callable[[], None]
        ) -> Iterator[tuple[GameJob, GameResult]]:
            with contextlib.closing(pool.map(task, jobs, tick, in_order=False)) as finished:
                for job, game in finished:
                    if game.record.reason == FORFEIT:
                        loser = entrants.names[job.pair[1 - game.winner]]
                        notify(f"{loser} forfeited a game: {game.forfeit}")
                    yield job, game

        yield play
