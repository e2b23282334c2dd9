"""Recorded games as arrays, for a network of the user's own; and an agent's advice on arrays."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plyforge.core.arrays import F32, F64, I16, I64, U8
from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import choose_seed
from plyforge.core.errors import InputError
from plyforge.core.jit import kernel
from plyforge.core.memory import require_memory
from plyforge.core.pools.pool import throttled
from plyforge.core.progress import Progress, ProgressCallback, ignore_progress
from plyforge.core.specs import shown_name
from plyforge.core.threads import thread_count
from plyforge.tiles.agents.names import AgentLike, make_agent
from plyforge.tiles.agents.outside import OutsideAgent
from plyforge.tiles.batches import prepare_agent
from plyforge.tiles.board import array_to_bytes, from_bytes, slide_boards, to_bytes
from plyforge.tiles.formats.actions import OPENING_TILES, spawn_cell, spawn_rank
from plyforge.tiles.mechanics import BOARD_BYTES, ILLEGAL, Mechanics, copy_board, slide_all
from plyforge.tiles.records.record import Record, as_batch
from plyforge.tiles.records.review import rankings
from plyforge.tiles.referee import start_game
from plyforge.tiles.rules import Game, GameLike, as_game, symmetries
from plyforge.tiles.tables import general_mechanics

_AT_ONCE = 4096  # positions
_BYTES_PER_POSITION = 400  # with its afterstates, and their copies on the way


@dataclass(frozen=True, eq=False)
class Arrays:
    """A row for each move that was played. Moves are 0 to 3: up, right, down and left."""

    game: Game
    boards: NDArray[np.int8] = field(repr=False)  # [position, row, column]: ranks, before the move
    moves: I64 = field(repr=False)
    legal: NDArray[np.bool_] = field(repr=False)  # [position, move]
    afterstates: NDArray[np.int8] = field(repr=False)  # [position, move, row, column]
    rewards: F32 = field(repr=False)  # [position, move]
    results: F32 = field(repr=False)  # the points that the record makes from here on
    games: I64 = field(repr=False)  # the game's place among the records, from 0
    values: F32 | None = field(repr=False)  # [position, move]: the agent's; NaN if illegal

    def __len__(self) -> int:
        return len(self.moves)


def tile_arrays(
    records: Sequence[Record],
    agent: AgentLike | None,
    with_symmetries: bool,
    seed: int | None,
    threads: int | None,
    progress: ProgressCallback,
) -> Arrays:
    game, lengths = records[0].game, [len(record.moves) for record in records]
    if other := next((record.game for record in records if record.game != game), None):
        raise InputError(f"The records mix {game} and {other}, or two sets of spawn odds.")
    images = symmetries(game.rows, game.columns)[: None if with_symmetries else 1]
    size = _BYTES_PER_POSITION * sum(lengths) * len(images)
    require_memory(size, "These arrays", "Take fewer games.")
    played = [_replayed(record, number) for number, record in enumerate(records, 1)]
    boards, moves, results = (np.concatenate(parts) for parts in zip(*played, strict=True))
    values = None
    if agent is not None:
        values = _advice(game, boards, agent, seed, threads, progress, needs_values=True)[1]
    orders = [_move_order(game, image) for image in images]
    cells = [[*image, *range(game.cells, BOARD_BYTES)] for image in images]
    boards = np.ascontiguousarray(np.concatenate([boards[:, each] for each in cells]))
    (afters, rewards), shape = slide_boards(game, boards), (game.rows, game.columns)
    return Arrays(
        game,
        boards[:, : game.cells].astype(np.int8).reshape(-1, *shape),
        np.concatenate([np.argsort(order)[moves] for order in orders]),
        rewards != ILLEGAL,
        afters[..., : game.cells].astype(np.int8).reshape(-1, 4, *shape),
        rewards.clip(0).astype(np.float32),
        np.tile(results, len(images)).astype(np.float32),
        np.tile(np.repeat(np.arange(len(records)), lengths), len(images)),
        None if values is None else np.concatenate([values[:, o] for o in orders], dtype="f4"),
    )


@takes_progress
def advise_batch(
    game: GameLike,
    boards: ArrayLike,
    agent: AgentLike = "best",
    *,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressOption = ignore_progress,
) -> tuple[I64, F64]:
    """For ranks by [board, row, column]: each board's best move, or -1 if it has none; and the
    values by [board, move], with NaN for an illegal move and from an agent that only chooses."""
    game = as_game(game)
    return _advice(game, array_to_bytes(game, boards), agent, seed, threads, progress)


def _advice(
    game: Game,
    boards: U8,
    agent: AgentLike,
    seed: int | None,
    threads: int | None,
    progress: ProgressCallback,
    needs_values: bool = False,
) -> tuple[I64, F64]:
    player, threads = make_agent(game, agent), thread_count(threads)
    prepare_agent(player, threads, progress)
    start_game(player, choose_seed(seed), 0)
    moves, values = np.full(len(boards), ILLEGAL, np.int64), np.full((len(boards), 4), np.nan)
    began, at = time.perf_counter(), 0

    def show() -> None:
        seconds = time.perf_counter() - began
        progress(Progress("Valuing", at / len(boards), seconds, {"positions": at}))

    tick = throttled(show)
    for first in range(0, len(boards), _AT_ONCE):
        part = boards[first : first + _AT_ONCE]
        live = first + np.flatnonzero((slide_boards(game, part)[1] != ILLEGAL).any(axis=1))
        if isinstance(player, OutsideAgent):
            values[live], at = player.batch_values(boards[live]), first + len(part)
            moves[live] = np.nan_to_num(values[live], nan=-np.inf).argmax(axis=1)
            tick()
            continue
        advised = rankings([from_bytes(game, cells) for cells in boards[live]], player, threads)
        for at, advice in zip(live.tolist(), advised, strict=True):
            if needs_values and advice.moves[0].value is None:
                raise InputError(f"{shown_name(agent)} gives its moves no values to use as labels.")
            moves[at] = advice.moves[0].move
            for entry in advice.moves:
                values[at, entry.move] = entry.value
            tick()
    return moves, values


def _move_order(game: Game, image: list[int]) -> list[int]:
    """For each move on a board's image, the same move on the board."""
    right, down = image[1] - image[0], image[game.columns] - image[0]
    steps = [-game.columns, 1, game.columns, -1]
    return [steps.index(step) for step in (-down, right, down, -right)]


def _replayed(record: Record, number: int) -> tuple[U8, I64, I64]:
    """The board before each move, the moves, and the points from each on."""
    batch = as_batch(record, number)
    actions = batch.actions[int(batch.entries["set_up"][0]) or OPENING_TILES :]
    moves, spawns = actions[::2].astype(np.int64), actions[1::2].copy()
    boards, rewards = np.zeros((len(moves), BOARD_BYTES), np.uint8), np.zeros((len(moves), 4), "i8")
    boards[:1], afters = to_bytes(record.initial), np.zeros((4, BOARD_BYTES), np.uint8)
    _replay(general_mechanics(record.game), moves, spawns, boards, rewards, afters)
    return boards, moves, rewards[np.arange(len(moves)), moves][::-1].cumsum()[::-1]


@kernel
def _replay(game: Mechanics, moves: I64, spawns: I16, boards: U8, rewards: I64, afters: U8) -> None:
    for at in range(len(moves)):
        slide_all(game, boards[at], afters, rewards[at])
        if at + 1 < len(moves):
            copy_board(afters[moves[at]], boards[at + 1])
            boards[at + 1, spawn_cell(spawns[at])] = spawn_rank(spawns[at])
