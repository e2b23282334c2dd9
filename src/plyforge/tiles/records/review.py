"""Going through a game with an agent."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from plyforge.core.errors import InputError
from plyforge.core.notices import notify
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.reviews import Review, ReviewedMove
from plyforge.core.specs import shown_name
from plyforge.core.threads import CHUNK_SECONDS
from plyforge.tiles.advice import Advice, rank_moves
from plyforge.tiles.agent import built_in
from plyforge.tiles.agents.names import AgentLike
from plyforge.tiles.batches import prepare_agent
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.bundled import strongest_model
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.formations.loading import Tables, agent_with_tables
from plyforge.tiles.protocols import Agent
from plyforge.tiles.records.luck import share_worse
from plyforge.tiles.records.record import Record
from plyforge.tiles.referee import start_game
from plyforge.tiles.rules import Move
from plyforge.tiles.search.solver import solves_soon
from plyforge.tiles.tables import mechanics

_AT_ONCE = 128  # positions


def default_reviewer(record: Record) -> str:
    """A start that was set up may be one that the solver has never met."""
    return "perfect" if solves_soon(record.game) and record.start is None else "best"


def review_tiles(
    record: Record,
    agent: AgentLike,
    tables: Tables,
    seed: int,
    threads: int,
    progress: ProgressCallback,
) -> Review:
    game, boards = record.game, record.boards
    player, name = agent_with_tables(game, agent, tables), shown_name(agent)
    prepare_agent(player, threads, progress)
    start_game(player, seed, 0)
    model = ((ours := built_in(player)) and ours.leaf_model()) or strongest_model(game)
    judge_of_luck = mechanics(game), model.evaluator(game), new_episodes()
    share_worse(*judge_of_luck, to_bytes(Board(game)), to_bytes(Board(game)))  # compiles
    began = reported = time.perf_counter()
    moves = []
    ranked = rankings(boards[:-1], player, threads)
    for number, (played, advice) in enumerate(zip(record.moves, ranked, strict=True), 1):
        board, luck = boards[number - 1], None
        after = next(entry.after for entry in advice.moves if entry.move == played)
        if boards[number] != after:
            luck = share_worse(*judge_of_luck, to_bytes(after), to_bytes(boards[number]))
            model.check()
        moves.append(_reviewed(number, board, played, advice, luck, name))
        if (now := time.perf_counter()) - reported >= CHUNK_SECONDS:
            reported, done = now, number / len(record.moves)
            progress(Progress("Reviewing", done, now - began, {"moves": number}))
    if tables and not any(move.chance_source == "table" for move in moves):
        notify("Every position of this game is outside the table, so no move is graded.")
    return Review(game.name, name, tuple(moves))


def rankings(boards: Sequence[Board], player: Agent, threads: int) -> Iterator[Advice]:
    """In order. Quick searches take a thread each, and any other has all the threads."""
    ours = built_in(player)
    if threads == 1 or not (ours and ours.serves_many_threads()):
        yield from (rank_moves(board, player, threads) for board in boards)
        return
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(boards), _AT_ONCE):
            batch = boards[first : first + _AT_ONCE]
            yield from list(pool.map(lambda board: rank_moves(board, player, 1), batch))


def _reviewed(
    number: int, board: Board, played: Move, advice: Advice, luck: float | None, agent: str
) -> ReviewedMove:
    """A move's accuracy is its place between the worst move, 0, and the best, 1."""
    values = {entry.move: entry.value for entry in advice.moves if entry.value is not None}
    chances = {entry.move: entry.chance for entry in advice.moves if entry.chance is not None}
    if not values:
        raise InputError(
            f"{agent} gives its moves no values, so it cannot review. "
            "Use best, or give it a move_values method."
        )
    worth = chances if advice.formation and played in chances else values
    most, least = max(worth.values()), min(worth.values())
    best = played if worth[played] == most else max(worth, key=worth.__getitem__)
    accuracy = (worth[played] - least) / (most - least) if most > least else None
    loss = max(values[best] - values[played], 0.0)
    move = ReviewedMove(number, board, played, best, loss, values[played], accuracy, luck=luck)
    if not chances:
        return move
    return replace(
        move,
        chance=chances.get(played),
        best_chance=max(chances.values()),
        chance_tile=advice.chance_tile,
        chance_source=advice.chance_source,
    )
