"""A tournament: a round robin, in which every two agents play a match."""

import contextlib
import itertools
import time
from collections.abc import Sequence

from plyforge.amazons.agents.names import AgentLike
from plyforge.amazons.arena.games import jobs_of, open_arena, opening_for, sgf_path, start_of
from plyforge.amazons.arena.standings import TournamentInterrupted, TournamentResult, result_of
from plyforge.amazons.arena.tournament_file import TournamentFile
from plyforge.amazons.arena.workers import open_entrants
from plyforge.amazons.position import Position
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import choose_seed, whole_number
from plyforge.core.errors import InputError, NotSaved, ResourceError
from plyforge.core.interrupts import deferred_interrupt, interrupted_by_signals
from plyforge.core.progress import Progress, ignore_progress
from plyforge.core.specs import shown_name
from plyforge.core.storage import claimed, refuse_to_overwrite
from plyforge.core.textio import PathLike
from plyforge.core.units import parse_duration

_MOST_AGENTS = 64


@takes_progress
def tournament(
    agents: Sequence[AgentLike],
    games: int = 20,
    *,
    size: int | None = None,
    position: Position | str | None = None,
    opening: int | None = None,
    game_time: float | str | None = None,
    adjudicate: bool = False,
    save: PathLike | None = None,
    resume: bool = False,
    force: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    progress: ProgressOption = ignore_progress,
) -> TournamentResult:
    """Every two agents play `games` games, from the same openings, as in `match`.

    Each game goes into `save` as it ends. With `resume`, those that it holds are not played again.
    """
    if isinstance(agents, str) or not 2 <= len(agents) <= _MOST_AGENTS:
        raise InputError(f"A tournament takes from 2 to {_MOST_AGENTS} agents.")
    games, path = whole_number("games", games, 1), sgf_path(save)
    if resume and (path is None or force):
        raise InputError(
            "--resume needs --save with the games so far, and does not go with --force."
        )
    if path and not resume:
        refuse_to_overwrite(path, force, "--resume to go on with it, ")
    start = start_of(position, size, agents)
    game_seconds = None if game_time is None else parse_duration(game_time)
    names = [*map(shown_name, agents)]
    file = TournamentFile(path, (names, start.fen, opening, game_seconds, adjudicate))
    with contextlib.ExitStack() as stack:
        if path:
            stack.enter_context(claimed(path, force or resume))
        if resume:
            file.read(len(agents))
            if seed not in (None, file.seed):
                raise InputError(f"{path} was played with --seed {file.seed}. Leave out --seed.")
        seed = choose_seed(file.seed if resume else seed)
        stack.enter_context(interrupted_by_signals())
        entrants = stack.enter_context(open_entrants(agents, start, game_seconds))
        pairs = [*itertools.combinations(range(len(agents)), 2)]
        matches = [
            jobs_of(p, start, *opening_for(entrants, p, start, opening), seed) for p in pairs
        ]
        # Round by round, so that a stop leaves all pairs about as far on.
        rounds = itertools.islice(zip(*matches, strict=False), games)
        jobs = (job for each in rounds for job in each if (job.pair, job.number) not in file.games)
        before = len(file.games)
        to_play = max(games * len(pairs) - sum(number < games for _, number in file.games), 1)
        play = stack.enter_context(
            open_arena(entrants, to_play, adjudicate, game_seconds, threads, ray)
        )
        began = time.perf_counter()

        def report() -> None:
            done, seconds = len(file.games), time.perf_counter() - began
            progress(Progress("Playing", (done - before) / to_play, seconds, {"games": done}))

        def saved() -> TournamentResult:
            result = result_of(entrants.names, file.games, seed, time.perf_counter() - began)
            try:
                with deferred_interrupt():
                    file.save()
            except ResourceError as error:
                raise NotSaved(error, result) from error
            return result

        try:
            for job, game in play(jobs, report):
                file.add(job, game)
            report()
        except BaseException as error:
            so_far = file.games and saved()
            if so_far and isinstance(error, KeyboardInterrupt):
                raise TournamentInterrupted(so_far) from None
            raise
        return saved()
