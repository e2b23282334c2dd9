"""Judging a file of tile games: every action, every ending, and the spawns as a whole."""

import time

from plyforge.core.checks import one_of
from plyforge.core.errors import InputError, quote
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.specs import spec_name, spec_options
from plyforge.core.verdicts import Faults, Problem, Verdict
from plyforge.tiles.formats.actions import slides_of
from plyforge.tiles.records.fairness import FALSE_ALARM_RATE, unfairness
from plyforge.tiles.records.faults import problems
from plyforge.tiles.records.files import TileFile
from plyforge.tiles.records.replay import NO_FAULT, new_spawn_counts
from plyforge.tiles.records.tally import Tally
from plyforge.tiles.rules import format_spawn


def judge_tiles(file: TileFile, against: str, progress: ProgressCallback) -> Verdict:
    """`against` names the spawner. Whatever it is free to choose is not tested."""
    if spec_name(against) not in ("random", "evil"):
        raise InputError(f"--against is random, evil or evil:tile=choose, not {quote(against)}.")
    tile = spec_options(against, ("tile", "depth", "model")).get("tile", "random")
    any_tile = one_of("tile", tile, ("random", "choose")) == "choose"
    game, spawns, tally, faults = file.game, new_spawn_counts(), Tally(), Faults()
    began, moves = time.perf_counter(), 0
    for before, batch in file.batches(spawns):
        bad = batch.entries["fault"] != NO_FAULT
        faults.add(int(bad.sum()), problems(game, batch, bad, before))
        tally.add(batch.entries[~bad])
        moves += slides_of(batch.entries)
        figures = {"games": before + len(bad)}
        progress(Progress("Judging", batch.fraction, time.perf_counter() - began, figures))
    unfair = [] if any_tile else unfairness(game, spawns, cells=spec_name(against) == "random")
    return Verdict(
        game=game.name,
        format=file.format,
        games=tally.games + faults.count,
        moves=moves,
        bad_games=faults.count,
        problems=(*faults.problems, *(Problem(None, None, reason) for reason in unfair)),
        seconds=time.perf_counter() - began,
        spawn=format_spawn(game),
        mean_score=tally.mean_score,
        max_score=tally.max_score if tally.games else None,
        moves_per_second=tally.slides_per_second,
        false_alarm_rate=None if any_tile else FALSE_ALARM_RATE,
    )
