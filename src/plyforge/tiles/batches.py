"""Playing a scoreboard's games by the fastest means that the two players allow."""

import functools
import time

from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.workers import CHUNK_SECONDS, run_together
from plyforge.tiles.agents.simple import BuiltInAgent, Player
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.ntuple.lanes import new_lanes
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.referee import play_refereed
from plyforge.tiles.rules import Game
from plyforge.tiles.scoreboard import CANCELLED, FINISHED, Scoreboard, new_scoreboard
from plyforge.tiles.search.games import play_searches
from plyforge.tiles.search.state import Side
from plyforge.tiles.spawners import Evil, RandomSpawner
from plyforge.tiles.tables import mechanics


def play_batch(
    game: Game,
    agent: Agent,
    spawner: Spawner,
    scoreboard: Scoreboard,
    threads: int,
    progress: ProgressCallback,
) -> float:
    """Return the seconds that the games took, without compiling and loading."""
    games = len(scoreboard.scores)
    prepare(agent, threads, progress)
    players = [_player(game, agent, spawner, scoreboard) for _ in range(min(threads, games))]
    jobs = [functools.partial(player, scoreboard) for player in players if player]
    if players[0]:
        players[0](new_scoreboard(0, 0))
    began = reported = time.perf_counter()

    def report(every: float = CHUNK_SECONDS / 2) -> None:
        nonlocal reported
        if (now := time.perf_counter()) - reported >= every:
            reported, done = now, int(scoreboard.counts[FINISHED])
            progress(Progress("Playing", done / games, now - began, {"games": done}))

    if jobs:
        run_together(jobs, report, cancel=lambda: scoreboard.counts[CANCELLED:].fill(1))
    else:
        play_refereed(game, agent, spawner, scoreboard, report)
    seconds = time.perf_counter() - began
    report(every=0)
    return seconds


def prepare(agent: Agent, threads: int, progress: ProgressCallback) -> None:
    if isinstance(agent, BuiltInAgent):
        agent._prepare(threads, progress)


def is_built_in(player: object) -> bool:
    """False for a user's subclass too, which may have changed what the kernels would do."""
    return type(player).__module__.startswith("plyforge.")


def _player(game: Game, agent: Agent, spawner: Spawner, scoreboard: Scoreboard) -> Player | None:
    """One thread's compiled job, or None if the games need the referee."""
    ours = is_built_in(agent) and is_built_in(spawner)
    if not (ours and isinstance(agent, BuiltInAgent) and isinstance(spawner, RandomSpawner | Evil)):
        return None
    whole_games = scoreboard.stop_rank == RANKS and not scoreboard.start.any()
    if whole_games and isinstance(spawner, RandomSpawner) and (player := agent._player(game)):
        return player
    slider = agent._side(game)
    return slider and functools.partial(_play_sides, game, slider, spawner._side(game))


def _play_sides(game: Game, slider: Side, spawner: Side, scoreboard: Scoreboard) -> None:
    stop = scoreboard.counts[CANCELLED:]
    slider, spawner = (s._replace(space=s.space._replace(stop=stop)) for s in (slider, spawner))
    play_searches(mechanics(game), slider, spawner, scoreboard, new_lanes(1))
