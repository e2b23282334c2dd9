"""One game, as people and programs see it."""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError
from plyforge.tiles.board import Board, from_ranks
from plyforge.tiles.formats.actions import (
    NOT_RECORDED,
    OPENING_TILES,
    Batch,
    GameActions,
    Label,
    interleaved,
    joined,
    parted,
    spawn_action,
    spawn_cell,
    spawn_rank,
)
from plyforge.tiles.records.faults import check, is_readable, problem
from plyforge.tiles.rules import Game, Move, require_same_board

_MOVES = list(Move)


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
    seed: int | None = field(default=None, kw_only=True)  # of the test that played it
    number: int | None = field(default=None, kw_only=True)  # among that test's games, from 0

    @property
    def initial(self) -> Board:
        """The board before the first move."""
        if self.start is not None:
            require_same_board("The record's start", self.start.game, self.game)
            return from_ranks(self.game, self.start.ranks)  # with this game's spawn odds
        return _placed(self.game, self.spawns[:OPENING_TILES])

    @property
    def spawns_after_moves(self) -> tuple[tuple[int, int], ...]:
        return self.spawns[OPENING_TILES:] if self.start is None else self.spawns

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
        return int(as_batch(self).entries["score"][0])  # the compiled replay is faster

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


def first_record(game: Game, batch: Batch) -> Record:
    """A batch's first game, whose actions must be legal."""
    fields = ["start", "end", "began", "ended", "label", "number", "set_up"]
    start, end, began, ended, at, number, set_up = batch.entries[fields][0].tolist()
    label, durations = batch.labels[at], batch.durations[start + set_up : end]
    placed, moves = parted(batch.actions[start:end], set_up or OPENING_TILES)
    faces = np.take((0, *game.rules.faces), spawn_rank(placed))
    spawns = tuple(zip(spawn_cell(placed).tolist(), faces.tolist(), strict=True))
    return Record(
        game,
        spawns[set_up:],
        tuple(_MOVES[move] for move in moves.tolist()),
        label.player,
        label.spawner,
        label.winner,
        times=(began, ended),
        durations=tuple(durations.tolist()) if durations.any() else (),
        start=_placed(game, spawns[:set_up]) if set_up else None,
        seed=label.seed,
        number=None if number == NOT_RECORDED else number,
    )


def as_batch(record: Record, number: int = 1) -> Batch:
    """A checked batch of one game. `number` names the game in an error."""
    game, name = record.game, f"Game {number}"
    _require_a_spawn_per_move(record, name)
    set_up = [tile for tile in enumerate(record.initial.faces) if tile[1]] if record.start else []
    if record.start and not set_up:
        raise InputError(f"{name} starts from an empty board. Leave out its start.")
    spawns = [
        spawn_action(whole_number("A cell", cell, 0, game.cells - 1), game.rules.rank(face))
        for cell, face in (*set_up, *record.spawns)
    ]
    actions = interleaved(spawns, [*map(Move.parse, record.moves)], len(set_up) or OPENING_TILES)
    if (timed := len(record.durations)) not in (0, len(actions) - len(set_up)):
        raise InputError(f"{name} has {timed} durations. Give one for each spawn and each move.")
    durations = np.array([0] * (len(actions) - timed) + [*record.durations], np.int64)
    label = Label(record.player, record.spawner, record.winner, seed=record.seed)
    place = NOT_RECORDED if record.number is None else record.number
    batch = joined([GameActions(actions, label, record.times, None, durations, len(set_up), place)])
    check(game, batch)
    if not is_readable(batch).all():
        raise InputError(str(problem(game, batch, number)))
    return batch


def _placed(game: Game, tiles: Iterable[tuple[int, int]]) -> Board:
    return functools.reduce(lambda board, tile: board.place(*tile), tiles, Board(game))


def _require_a_spawn_per_move(record: Record, name: str) -> None:
    moves, spawns = len(record.moves), len(record.spawns)
    opening = OPENING_TILES if record.start is None else 0
    if spawns > opening + moves or (moves and spawns < opening + moves - 1):
        raise InputError(
            f"{name} has {moves} moves and {spawns} spawns. "
            f"Give {'two spawns, and one more' if opening else 'one spawn'} after each move."
        )
