"""One game, as people and programs see it."""

import functools
import itertools
from dataclasses import dataclass, field

import numpy as np

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError
from plyforge.tiles.board import Board, from_ranks
from plyforge.tiles.formats.actions import (
    CELL_BITS,
    MOST_CELLS,
    NOT_RECORDED,
    Batch,
    Label,
    joined,
)
from plyforge.tiles.records.faults import check, is_readable, problem
from plyforge.tiles.rules import Game, Move, require_same_board

_MOVES = list(Move)
_OPENING_TILES = 2


@dataclass(frozen=True)
class Record:
    """One game, finished or not. A spawn is (cell, face), and one follows each move, though the
    last move's may be missing. Without `start`, two more come first, and open the game."""

    game: Game
    spawns: tuple[tuple[int, int], ...] = field(repr=False)
    moves: tuple[Move, ...] = field(repr=False)
    player: str = "player"
    spawner: str = "spawner"
    winner: str = "spawner"
    times: tuple[int, int] = (0, 0)  # its start and end, in ms since 1970
    durations: tuple[int, ...] = field(default=(), repr=False)  # of all spawns and moves, in turn
    start: Board | None = field(default=None, repr=False, kw_only=True)

    @property
    def initial(self) -> Board:
        """The board before the first move."""
        if self.start is not None:
            require_same_board("The record's start", self.start.game, self.game)
            return from_ranks(self.game, self.start.ranks)  # with this game's spawn odds
        board = Board(self.game)
        for spawn in self.spawns[:_OPENING_TILES]:
            board = board.place(*spawn)
        return board

    @property
    def spawns_after_moves(self) -> tuple[tuple[int, int], ...]:
        return self.spawns[_OPENING_TILES:] if self.start is None else self.spawns

    @property
    def boards(self) -> tuple[Board, ...]:
        """The board before each move, and then the last one."""
        return self._replayed[0]

    @property
    def rewards(self) -> tuple[int, ...]:
        """What each move scored."""
        return self._replayed[1]

    @property
    def final(self) -> Board:
        return self.boards[-1]

    @property
    def score(self) -> int:
        if self.start is None and self.game.cells <= MOST_CELLS:  # the compiled replay is faster
            return int(as_batch(self).entries["score"][0])
        return sum(self.rewards)

    @functools.cached_property
    def _replayed(self) -> tuple[tuple[Board, ...], tuple[int, ...]]:
        _require_a_spawn_per_move(self, "The record")
        boards, rewards = [self.initial], []
        for move, spawn in itertools.zip_longest(self.moves, self.spawns_after_moves):
            try:
                after, reward = boards[-1].slide(move)
                boards.append(after.place(*spawn) if spawn else after)
            except InputError as error:
                raise InputError(f"Move {len(boards)}: {error}") from None
            rewards.append(reward)
        return tuple(boards), tuple(rewards)


def require_recordable(game: Game) -> None:
    if game.cells > MOST_CELLS:
        raise InputError(
            f"The course's formats have room for {MOST_CELLS} cells, so they cannot hold {game}."
        )


def first_record(game: Game, batch: Batch) -> Record:
    """A batch's first game, whose actions must be legal."""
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
    """A checked batch of one game. `number` names the game in an error."""
    game, name = record.game, f"Game {number}"
    require_recordable(game)
    _require_a_spawn_per_move(record, name)
    opening = _start_as_spawns(record, name)
    spawns = [
        game.rules.rank(face) << CELL_BITS | whole_number("A cell", cell, 0, game.cells - 1)
        for cell, face in (*opening, *record.spawns)
    ]
    moves = [*map(Move.parse, record.moves)]
    count, timed = len(spawns) + len(moves), len(record.durations)
    if timed not in (0, count - len(opening)):
        raise InputError(f"{name} has {timed} durations. Give one for each spawn and each move.")
    actions = np.zeros(count, np.int16)
    actions[:1], actions[1::2], actions[2::2] = spawns[:1], spawns[1:], moves
    durations = np.array([0] * (count - timed) + [*record.durations], np.int64)
    label = Label(record.player, record.spawner, record.winner)
    batch = joined([(actions, np.full(count, NOT_RECORDED), durations, label, record.times)])
    check(game, batch)
    if not is_readable(batch).all():
        raise InputError(str(problem(game, batch, number)))
    return batch


def _require_a_spawn_per_move(record: Record, name: str) -> None:
    moves, spawns = len(record.moves), len(record.spawns)
    opening = _OPENING_TILES if record.start is None else 0
    if spawns > opening + moves or (moves and spawns < opening + moves - 1):
        raise InputError(
            f"{name} has {moves} moves and {spawns} spawns. "
            f"Give {'two spawns, and one more' if opening else 'one spawn'} after each move."
        )


def _start_as_spawns(record: Record, name: str) -> list[tuple[int, int]]:
    """The course's formats begin on an empty board, so a start must be an ordinary opening."""
    if record.start is None:
        return []
    tiles = [(cell, face) for cell, face in enumerate(record.initial.faces) if face]
    if len(tiles) != _OPENING_TILES or any(f not in dict(record.game.spawn) for _, f in tiles):
        raise InputError(
            f"{name} starts from {record.start.rows}, which is not an opening. The binary and "
            "text formats hold a game only from its first two tiles."
        )
    return tiles
