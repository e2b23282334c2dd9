"""Checking a batch of games against the rules, and putting what is wrong into words."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plyforge.core.arrays import I64
from plyforge.core.verdicts import Problem
from plyforge.tiles.board import Board, from_bytes
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.formats import replays
from plyforge.tiles.formats.actions import Batch, openings_of, spawn_cell, spawn_rank
from plyforge.tiles.mechanics import BOARD_BYTES, RANKS
from plyforge.tiles.records import replay
from plyforge.tiles.records.replay import SpawnCounts, new_spawn_counts, replay_games
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.tables import mechanics

_NO_REWARDS = np.zeros(0, np.int64)


def check(
    game: Game, batch: Batch, spawns: SpawnCounts | None = None, rewards: I64 = _NO_REWARDS
) -> Board:
    """Fill in the batch's outcomes, and return the last game's last legal board."""
    scratch, entries, spawns = new_episodes(), batch.entries, spawns or new_spawn_counts()
    replay_games(mechanics(game), batch.actions, entries, batch.rewards, rewards, spawns, scratch)
    if damaged := [at for at, label in enumerate(batch.labels) if label.damage]:
        is_damaged = np.isin(entries["label"], damaged)
        entries["fault"][is_damaged & is_readable(batch)] = replay.BREAKS_OFF
        entries["fault"][is_damaged & (entries["end"] == entries["start"])] = replay.DAMAGED
    return from_bytes(game, scratch[0]["board"])


def with_rewards(game: Game, batch: Batch) -> Batch:
    rewards = np.zeros(len(batch.actions), np.int64)
    check(game, batch, rewards=rewards)
    return batch._replace(rewards=rewards)


def is_readable(batch: Batch) -> NDArray[np.bool_]:
    """For each checked game, whether all of its actions are legal."""
    return batch.entries["fault"] <= replay.STOPS_EARLY


def problems(game: Game, batch: Batch, bad: NDArray[np.bool_], before: int) -> Iterator[Problem]:
    """The problems of the `bad` games. The file has `before` games ahead of this batch."""
    for at in np.flatnonzero(bad).tolist():
        yield problem(game, batch.only(slice(at, at + 1)), before + at + 1)


def problem(game: Game, batch: Batch, number: int) -> Problem:
    """The problem of a batch's only game. A spawn has the number of the slide before it."""
    board, entry = check(game, batch), batch.entries[0]
    fault, legal = int(entry["fault"]), int(entry["legal"])
    if fault == replay.DAMAGED:
        return Problem(number, None, batch.labels[entry["label"]].damage)
    steps = legal - int(openings_of(batch.entries)[0])
    if fault == replay.STOPS_EARLY:
        missing = "a new tile" if steps < 0 or steps % 2 else "a slide"
        reason = f"the game stops early, where {missing} should follow"
    elif fault == replay.BREAKS_OFF:
        reason = batch.labels[entry["label"]].damage
    else:
        place = int(entry["start"]) + legal
        claim = int(batch.rewards[place]) if len(batch.rewards) else 0
        reason = _reason(fault, board, int(batch.actions[place]), claim)
    rows = "/".join(" ".join(map(str, row)) for row in board.rows)
    return Problem(number, max(steps // 2 + 1, 0), f"{reason}. The board is {rows}.")


def _reason(fault: int, board: Board, action: int, claim: int) -> str:
    cell, game = spawn_cell(action), board.game
    rank = spawn_rank(action) if 0 <= cell < BOARD_BYTES else 0
    if fault in (replay.EXPECTED_SLIDE, replay.EXPECTED_SPAWN):
        wanted = "a slide" if fault == replay.EXPECTED_SLIDE else "a spawn"
        kind = "a slide" if 0 <= action < len(Move) else "a spawn" if 0 < rank < RANKS else ""
        return f"expected {wanted}, but found {kind or f'the unknown action {action}'}"
    if fault == replay.ILLEGAL_SLIDE:
        cause = "the game is over" if board.is_over else "it changes nothing"
        return f"the slide {Move(action)} is illegal, as {cause}"
    if fault == replay.OFF_BOARD:
        where = f"on cell {cell}, which is " * (cell != replays.OFF_BOARD)
        return f"a tile spawns {where}off the {game.size} board"
    if fault == replay.FULL_CELL:
        return f"a tile spawns on cell {cell}, which is full"
    if fault == replay.WRONG_TILE:
        tile = game.rules.face(rank) if rank <= len(game.rules.faces) else f"of rank {rank}"
        allowed = " or ".join(str(face) for face, _ in game.spawn)
        return f"the wrong tile spawns: {tile}, and not {allowed} (--spawn allows others)"
    reward = 0 if rank else board.slide(action)[1]
    return f"the recorded reward is {claim}, but the true reward is {reward}"
