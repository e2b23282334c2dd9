"""Going through a game with an agent."""

import time

from plyforge.core.errors import InputError
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.reviews import Review, ReviewedMove
from plyforge.core.specs import shown_name
from plyforge.core.threads import CHUNK_SECONDS
from plyforge.tiles.advice import rank_moves
from plyforge.tiles.agent import built_in
from plyforge.tiles.agents.names import AgentLike, make_agent
from plyforge.tiles.batches import prepare_agent
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.bundled import strongest_model
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.records.luck import share_worse
from plyforge.tiles.records.record import Record
from plyforge.tiles.referee import start_game
from plyforge.tiles.tables import mechanics


def review_tiles(
    record: Record, agent: AgentLike, seed: int, threads: int, progress: ProgressCallback
) -> Review:
    """A move's accuracy is its place between the worst move's value, 0, and the best's, 1."""
    game, boards, player = record.game, record.boards, make_agent(record.game, agent)
    prepare_agent(player, threads, progress)
    start_game(player, seed, 0)
    model = ((ours := built_in(player)) and ours.leaf_model()) or strongest_model(game)
    judge_of_luck = mechanics(game), model.evaluator(game), new_episodes()
    share_worse(*judge_of_luck, to_bytes(Board(game)), to_bytes(Board(game)))  # compiles
    began = reported = time.perf_counter()
    moves = []
    for number, (board, played) in enumerate(zip(boards, record.moves, strict=False), 1):
        ranking = {entry.move: entry for entry in rank_moves(board, player, threads).moves}
        values = {move: entry.value for move, entry in ranking.items() if entry.value is not None}
        if not values:
            raise InputError(
                f"{shown_name(agent)} gives its moves no values, so it cannot review. "
                "Use best, or give it a move_values method."
            )
        value, most, least = values[played], max(values.values()), min(values.values())
        best = played if value == most else max(values, key=values.__getitem__)
        accuracy = (value - least) / (most - least) if most > least else None
        after, luck = ranking[played].after, None
        if boards[number] != after:
            luck = share_worse(*judge_of_luck, to_bytes(after), to_bytes(boards[number]))
            model.check()
        moves.append(
            ReviewedMove(number, board, played, best, most - value, value, accuracy, luck=luck)
        )
        if (now := time.perf_counter()) - reported >= CHUNK_SECONDS:
            reported, done = now, number / len(record.moves)
            progress(Progress("Reviewing", done, now - began, {"moves": number}))
    return Review(game.name, shown_name(agent), tuple(moves))
