"""Games in plain Python, for agents and spawners that users wrote. Every answer is checked."""

import time
from collections.abc import Callable

import numpy as np

from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.hooks import call
from plyforge.tiles.agent import built_in
from plyforge.tiles.board import Board, from_bytes
from plyforge.tiles.formats.actions import spawn_action
from plyforge.tiles.mechanics import open_stream
from plyforge.tiles.playing import Tape
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.scoreboard import FINISHED, STUCK, Scoreboard
from plyforge.tiles.spawners import BuiltInSpawner


def play_refereed(
    game: Game,
    agent: Agent,
    spawner: Spawner,
    scoreboard: Scoreboard,
    tape: Tape,
    tick: Callable[[], None],
) -> None:
    """What `play_games` does for compiled players. It calls `tick` after each move."""
    actions: list[int] = []

    def note(move: Move | None, before: Board, after: Board) -> None:
        if len(tape.actions):
            cell = next(cell for cell in before.empty_cells() if after.ranks[cell])
            actions.extend([move] if move else [])
            actions.append(spawn_action(cell, after.ranks[cell]))
        tick()

    for number in range(scoreboard.counts[FINISHED], len(scoreboard.scores)):
        began = time.perf_counter()
        for player in (agent, spawner):
            start_game(player, scoreboard.seed, scoreboard.first + number)
        start = from_bytes(game, scoreboard.start)
        if len(tape.actions):
            actions += (spawn_action(cell, rank) for cell, rank in enumerate(start.ranks) if rank)
        for _ in range(scoreboard.spawns):
            before, start = start, placed(spawner, start)
            note(None, before, start)
        board, score, moves = _play_game(start, agent, spawner, scoreboard.stop_rank, note)
        scoreboard.scores[number], scoreboard.moves[number] = score, moves
        scoreboard.top_ranks[number] = max(board.ranks)
        scoreboard.counts[FINISHED] += 1
        if (ours := built_in(agent)) and max(board.ranks) < scoreboard.stop_rank:
            scoreboard.counts[STUCK] += not board.is_over and ours.is_stuck(board)
        if actions:
            tape.times[number] = began, time.perf_counter()
            tape.actions[: len(actions)], tape.used[0] = actions, len(actions)
            return


def _play_game(
    board: Board,
    agent: Agent,
    spawner: Spawner,
    stop_rank: int,
    note: Callable[[Move | None, Board, Board], None],
) -> tuple[Board, int, int]:
    """Play on from a board, for the last board, the score and the moves.

    After each spawn, `note` gets the slide that led to it, and the boards before and after it.
    """
    score, moves, ours = 0, 0, built_in(agent)
    while (
        (outcomes := board.afterstates())
        and max(board.ranks) < stop_rank
        and not call(agent, "has_won", board)
        and not (ours and ours.is_stuck(board))
    ):
        move = chosen_move(agent, board, list(outcomes))
        after, reward = outcomes[move]
        board = placed(spawner, after)
        score += reward
        moves += 1
        note(move, after, board)
    for player in (agent, spawner):
        call(player, "end_game", board, score)
    return board, score, moves


def start_game(player: object, seed: int, number: int) -> None:
    call(player, "start_game", derived_seed(seed, number))
    if isinstance(player, BuiltInSpawner):
        player.set_stream(_stream_state(seed, number))  # as the compiled games draw their spawns


def dealt(game: Game, spawner: Spawner) -> Board:
    """A game's opening."""
    return placed(spawner, placed(spawner, Board(game)))


def derived_seed(seed: int, number: int) -> int:
    """A seed of 32 bits, which every random generator takes."""
    return _stream_state(seed, number) >> 32


def _stream_state(seed: int, number: int) -> int:
    stream = np.zeros(1, np.uint64)
    open_stream(stream, seed, number)
    return int(stream[0])


def chosen_move(agent: Agent, board: Board, legal: list[Move]) -> Move:
    answer = call(agent, "choose", board)
    try:
        if (move := Move.parse(answer)) in legal:
            return move
    except InputError:
        pass
    raise AgentError(
        f"{type(agent).__name__}.choose returned {quote(answer)} on {board.rows}, "
        f"where the legal moves are {', '.join(map(str, legal))}."
    )


def placed(spawner: Spawner, board: Board) -> Board:
    answer = call(spawner, "place", board)
    faces = [face for face, _ in board.game.spawn]
    try:
        cell, face = answer
        if face in faces:
            return board.place(cell, face)
    except (TypeError, ValueError):
        pass
    raise AgentError(
        f"{type(spawner).__name__}.place returned {quote(answer)} on {board.rows}. It must "
        f"return (cell, face), with a cell from {board.empty_cells()} and a face from {faces}."
    )
