"""One game, as people and programs see it."""

import functools
import itertools
from dataclasses import dataclass, field

import numpy as np

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError
from plyforge.tiles.board import Board
from plyforge.tiles.formats.actions import (
    CELL_BITS,
    MOST_CELLS,
    NOT_RECORDED,
    Batch,
    Label,
    joined,
)
from plyforge.tiles.records.faults import check, is_readable, problem
from plyforge.tiles.rules import Game, Move

_MOVES = list(Move)


@dataclass(frozen=True)
class Record:
    """One game, finished or not. Its first two `spawns`, each (cell, face), are the opening, and
    one more follows each move."""

    game: Game
    spawns: tuple[tuple[int, int], ...] = field(repr=False)
    moves: tuple[Move, ...] = field(repr=False)
    player: str = "player"
    spawner: str = "spawner"
    winner: str = "spawner"
    times: tuple[int, int] = (0, 0)  # its start and end, in ms since 1970
    durations: tuple[int, ...] = field(default=(), repr=False)  # of all spawns and moves, in turn

    @functools.cached_property
    def boards(self) -> tuple[Board, ...]:
        """The board before each move, and then the last one."""
        board = Board(self.game)
        for spawn in self.spawns[:2]:
            board = board.place(*spawn)
        boards = [board]
        for move, spawn in itertools.zip_longest(self.moves, self.spawns[2:]):
            after = boards[-1].slide(move)[0]
            boards.append(after.place(*spawn) if spawn else after)
        return tuple(boards)

    @property
    def final(self) -> Board:
        return self.boards[-1]

    @property
    def score(self) -> int:
        return int(as_batch(self).entries["score"][0])


def require_recordable(game: Game) -> None:
    if game.cells > MOST_CELLS:
        raise InputError(f"Records have room for {MOST_CELLS} cells, so not for {game}.")


def first_record(game: Game, batch: Batch) -> Record:
    """A batch's first game, which must be readable."""
    start, end, began, ended, label = batch.entries[["start", "end", "began", "ended", "label"]][0]
    actions, durations = batch.actions[start:end].tolist(), batch.durations[start:end]
    player, spawner, winner, _ = batch.labels[label]
    faces, placed = (0, *game.rules.faces), actions[:1] + actions[1::2]
    return Record(
        game,
        tuple((action % MOST_CELLS, faces[action >> CELL_BITS]) for action in placed),
        tuple(_MOVES[action] for action in actions[2::2]),
        player,
        spawner,
        winner,
        times=(int(began), int(ended)),
        durations=tuple(durations.tolist()) if durations.any() else (),
    )


def as_batch(record: Record, number: int = 1) -> Batch:
    """A checked batch of one game. An illegal one is refused, under its number."""
    game = record.game
    require_recordable(game)
    spawns = [
        game.rules.rank(face) << CELL_BITS | whole_number("A cell", cell, 0, game.cells - 1)
        for cell, face in record.spawns
    ]
    moves = [*map(Move.parse, record.moves)]
    count = len(spawns) + len(moves)
    if len(moves) != max(count - 1, 0) // 2 or len(record.durations) not in (0, count):
        raise InputError(
            f"Game {number} has {len(moves)} moves, {len(spawns)} spawns and "
            f"{len(record.durations)} durations. Give two spawns, and one more after each move."
        )
    actions = np.zeros(count, np.int16)
    actions[:1], actions[1::2], actions[2::2] = spawns[:1], spawns[1:], moves
    durations = np.array(record.durations or [0] * count, np.int64)
    label = Label(record.player, record.spawner, record.winner)
    batch = joined([(actions, np.full(count, NOT_RECORDED), durations, label, record.times)])
    check(game, batch)
    if not is_readable(batch).all():
        raise InputError(str(problem(game, batch, number)))
    return batch
