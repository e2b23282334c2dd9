"""A match: pairs of games between two agents, with colours swapped."""

import contextlib
import itertools
import time
from pathlib import Path

from plyforge.amazons.agents.names import AgentLike
from plyforge.amazons.arena.games import jobs_of, open_arena, opening_for, sgf_path, start_of
from plyforge.amazons.arena.results import MatchInterrupted, MatchResult, Tally
from plyforge.amazons.arena.workers import open_entrants
from plyforge.amazons.formats.sgf import write_sgf
from plyforge.amazons.position import Position
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import choose_seed, whole_number
from plyforge.core.elo import Sprt
from plyforge.core.errors import NotSaved, ResourceError
from plyforge.core.interrupts import deferred_interrupt, interrupted_by_signals
from plyforge.core.progress import Progress, ignore_progress
from plyforge.core.storage import claimed
from plyforge.core.textio import PathLike
from plyforge.core.units import parse_duration


@takes_progress
def match(
    a: AgentLike,
    b: AgentLike,
    games: int = 100,
    *,
    size: int | None = None,
    position: Position | str | None = None,
    opening: int | None = None,
    game_time: float | str | None = None,
    sprt: tuple[float, float] | str | None = None,
    adjudicate: bool = False,
    save: PathLike | None = None,
    force: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: ProgressOption = ignore_progress,
) -> MatchResult:
    """Play `a` against `b`, twice from each opening of `opening` random moves, colours swapped.

    `game_time` is each side's clock for a whole game, and whoever uses it up loses.
    With `sprt`, two Elo leads, the match ends early once the games favour one of them. Without a
    clock, the same seed gives the same games on any number of threads. If either agent is an
    object, the games are played in order, on the calling thread. With `ray`, a cluster's address
    or "local", each worker there plays with copies of the agents.
    """
    games, seed = whole_number("games", games, 1), choose_seed(seed)
    start, path = start_of(position, size, (a, b)), sgf_path(save)
    game_seconds = None if game_time is None else parse_duration(game_time)
    tally = Tally(None if sprt is None else Sprt.parse(sprt))
    claim = contextlib.nullcontext() if path is None else claimed(path, force)
    with claim, interrupted_by_signals(), open_entrants((a, b), start, game_seconds) as entrants:
        opening, paired = opening_for(entrants, (0, 1), start, opening)
        jobs = itertools.islice(jobs_of((0, 1), start, opening, paired, seed), games)

        def report() -> None:
            winners = [game.winner for game in tally.finished]
            figures = {"won": winners.count(0), "lost": winners.count(1)}
            progress(
                Progress("Playing", len(winners) / games, time.perf_counter() - began, figures)
            )

        def result() -> MatchResult:
            first, second = entrants.names
            return tally.result((first, second), seed, opening, time.perf_counter() - began)

        with open_arena(entrants, games, adjudicate, game_seconds, threads, ray) as play:
            began = time.perf_counter()
            try:
                for _, game in play(jobs, report):
                    if not tally.add(game):
                        break
                report()
            except BaseException as error:
                so_far = tally.finished and _saved(result(), path)
                if so_far and isinstance(error, KeyboardInterrupt):
                    raise MatchInterrupted(so_far) from None
                raise
            return _saved(result(), path)


def _saved(result: MatchResult, path: Path | None) -> MatchResult:
    try:
        with deferred_interrupt():
            if path is not None:
                write_sgf(result.records, path, force=True)
    except ResourceError as error:
        raise NotSaved(error, result) from error
    return result
