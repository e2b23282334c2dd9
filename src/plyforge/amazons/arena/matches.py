"""A match: pairs of games between two agents, with colours swapped."""

import contextlib
import functools
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from plyforge.amazons.agents.names import AgentLike, required_size
from plyforge.amazons.arena.openings import openings
from plyforge.amazons.arena.referee import GameJob, takes_openings
from plyforge.amazons.arena.results import MatchInterrupted, MatchResult, Tally
from plyforge.amazons.arena.workers import MatchWorker, Pairing, open_pairing
from plyforge.amazons.formats.record import FORFEIT
from plyforge.amazons.formats.sgf import write_sgf
from plyforge.amazons.moves import LARGEST_SIZE, board_size
from plyforge.amazons.position import Position
from plyforge.core.checks import choose_seed, whole_number
from plyforge.core.elo import Sprt
from plyforge.core.errors import InputError, NotSaved, ResourceError
from plyforge.core.interrupts import deferred_interrupt, interrupted_by_signals
from plyforge.core.notices import notify
from plyforge.core.pools.opening import is_on_this_machine, open_pool
from plyforge.core.progress import Progress, ProgressCallback, ignore_progress
from plyforge.core.storage import claimed, names_another_kind
from plyforge.core.textio import PathLike
from plyforge.core.threads import thread_count

_DEFAULT_OPENING = 2


def match(
    a: AgentLike,
    b: AgentLike,
    games: int = 100,
    *,
    size: int | None = None,
    position: Position | str | None = None,
    opening: int | None = None,
    sprt: tuple[float, float] | str | None = None,
    adjudicate: bool = False,
    save: PathLike | None = None,
    force: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> MatchResult:
    """Play `a` against `b`, twice from each opening of `opening` random moves, colours swapped.

    With `sprt`, two Elo leads, the match ends early once the games favour one of them. Without a
    clock, the same seed gives the same games on any number of threads. If either agent is an
    object, the games are played in order, on the calling thread. With `ray`, a cluster's address
    or "local", each worker there plays with copies of the agents.
    """
    games, seed = whole_number("games", games, 1), choose_seed(seed)
    if is_on_this_machine(ray):  # clocks are fair only with a core for each thread
        threads = min(thread_count(threads), thread_count(None))
    start = _start(position, size, (a, b))
    if opening is not None:
        opening = whole_number("opening", opening, 0, len(start.empty) // 2)
    tally = Tally(None if sprt is None else Sprt.parse(sprt))
    path = None if save is None else Path(save)
    if path is not None and names_another_kind(
        path, "sgf", "text/plain", "application/octet-stream"
    ):
        raise InputError(f"The games are saved as SGF, so end the name {path} in .sgf.")
    claim = contextlib.nullcontext() if path is None else claimed(path, force)
    with claim, interrupted_by_signals(), open_pairing(a, b, start) as pairing:
        opening, paired = _opening_for(pairing, start, opening)
        jobs = itertools.islice(_jobs(start, opening, paired, seed), games)

        def report() -> None:
            winners = [game.winner for game in tally.finished]
            figures = {"won": winners.count(0), "lost": winners.count(1)}
            progress(
                Progress("Playing", len(winners) / games, time.perf_counter() - began, figures)
            )

        def result() -> MatchResult:
            return tally.result(pairing.names, seed, opening, time.perf_counter() - began)

        with open_pool(threads, ray, max_workers=games, cpus_per_worker=pairing.cores) as pool:
            # On the calling thread, Ctrl-C need not wait for the end of a move.
            runs_inline = pairing.are_users_own or pool.size == 1
            task = functools.partial(MatchWorker, pairing, adjudicate, runs_inline)
            pool.prepare(task)
            began = time.perf_counter()
            try:
                for _, game in pool.map(task, jobs, report, in_order=False):
                    if game.record.reason == FORFEIT:
                        loser = pairing.names[1 - game.winner]
                        notify(f"{loser} forfeited a game: {game.forfeit}")
                    if not tally.add(game):
                        break
                report()
            except BaseException as error:
                so_far = tally.finished and _saved(result(), path)
                if so_far and isinstance(error, KeyboardInterrupt):
                    raise MatchInterrupted(so_far) from None
                raise
            return _saved(result(), path)


def _start(
    position: Position | str | None, size: int | None, agents: tuple[AgentLike, AgentLike]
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


def _opening_for(pairing: Pairing, start: Position, asked: int | None) -> tuple[int, bool]:
    """The openings' length, and whether both agents can play them."""
    unable = [
        name
        for name, agent in zip(pairing.names, pairing.agents, strict=True)
        if not takes_openings(agent)
    ]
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
        notify(f"{cause}, so the games have no random opening.")
    return asked or 0, False


def _jobs(start: Position, length: int, paired: bool, seed: int) -> Iterator[GameJob]:
    for pair, position in enumerate(openings(start, length if paired else 0, seed)):
        for number in (2 * pair, 2 * pair + 1):
            yield GameJob(number, seed, position, 0 if paired else length)


def _saved(result: MatchResult, path: Path | None) -> MatchResult:
    try:
        with deferred_interrupt():
            if path is not None:
                write_sgf(result.records, path, force=True)
    except ResourceError as error:
        raise NotSaved(error, result) from error
    return result
