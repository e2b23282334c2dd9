"""Writing tile games, in our format or in the course's two."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from plyforge.core.errors import InputError
from plyforge.core.storage import names_another_kind, replacing
from plyforge.core.verdicts import Problem
from plyforge.tiles.formats.actions import COURSE_CELLS, OPENING_TILES, Batch, Label, spawn_rank
from plyforge.tiles.formats.episodes import episode_lines
from plyforge.tiles.formats.gamelines import game_lines
from plyforge.tiles.formats.statbin import write_binary
from plyforge.tiles.records.faults import with_rewards
from plyforge.tiles.rules import Game

JSONL, BINARY, TEXT = FORMATS = "jsonl", "binary", "text"


def format_for(path: Path) -> str:
    """As in the course framework, a name that says nothing means binary."""
    if format := {".jsonl": JSONL, ".txt": TEXT}.get(path.suffix.lower()):
        return format
    if names_another_kind(path, "application/octet-stream"):
        raise InputError(
            f"Tile games cannot be saved as {path.suffix}.", "Use .bin, .txt or .jsonl."
        )
    return BINARY


def require_fit(game: Game, format: str) -> None:
    if format != JSONL and game.cells > COURSE_CELLS:
        raise InputError(
            f"The course's formats have room for {COURSE_CELLS} cells, so they cannot hold {game}.",
            "Use .jsonl.",
        )


def unfit_starts(game: Game, format: str, batch: Batch) -> NDArray[np.bool_]:
    """The course's formats begin on an empty board, so a start must be an ordinary opening."""
    set_up, usual = batch.entries["set_up"], [game.rules.rank(face) for face, _ in game.spawn]
    unfit = (set_up > 0) & (format != JSONL)
    for at in np.flatnonzero(unfit & (set_up == OPENING_TILES)):
        tiles = batch.actions[batch.entries["start"][at] :][:OPENING_TILES]
        unfit[at] = not np.isin(spawn_rank(tiles), usual).all()
    return unfit


def start_problems(unfit: NDArray[np.bool_], before: int) -> Iterator[Problem]:
    reason = (
        "its start is not an opening. The binary and text formats hold a game only from its first "
        "two tiles, and jsonl holds any."
    )
    return (Problem(before + at + 1, None, reason) for at in np.flatnonzero(unfit).tolist())


def dropped(game: Game, format: str, batch: Batch) -> set[str]:
    """What a format has no place for, in words."""
    if format == JSONL:
        return set()
    labels = [batch.labels[at] for at in np.unique(batch.entries["label"])]
    facts = {
        "seeds": any(label.seed is not None for label in labels),
        "the spawn odds": game.spawn != Game(game.rules).spawn,
        "players' names": format == BINARY and any(label[:2] != Label()[:2] for label in labels),
        "the actions' times": format == BINARY and batch.durations.any(),
    }
    return {name for name, is_there in facts.items() if is_there}


def write_batches(file: BinaryIO, format: str, game: Game, batches: Iterable[Batch]) -> None:
    require_fit(game, format)
    if format == BINARY:
        write_binary(file, batches)
        return
    for batch in batches:
        is_ours = format == JSONL
        lines = game_lines(game, batch) if is_ours else episode_lines(with_rewards(game, batch))
        file.writelines(line.encode() for line in lines)


def save_batches(path: Path, game: Game, batches: Iterable[Batch]) -> None:
    with replacing(path) as (draft,), draft.open("wb") as file:
        write_batches(file, format_for(path), game, batches)
