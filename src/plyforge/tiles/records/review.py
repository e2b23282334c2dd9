"""Going through a game with an agent."""

import time

from plyforge.core.errors import InputError
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.reviews import Review, ReviewedMove
from plyforge.core.threads import CHUNK_SECONDS
from plyforge.tiles.advice import rank_moves
from plyforge.tiles.agents.names import AgentLike, agent_name, make_agent
from plyforge.tiles.agents.simple import NetworkAgent
from plyforge.tiles.batches import is_built_in, prepare_agent
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.models import has_champion, search_model
from plyforge.tiles.protocols import Agent
from plyforge.tiles.records.luck import share_worse
from plyforge.tiles.records.record import Record
from plyforge.tiles.referee import start_game
from plyforge.tiles.rules import Game
from plyforge.tiles.search.sides import evaluator_for
from plyforge.tiles.search.state import EXPECTIMAX, Evaluator, new_workspace
from plyforge.tiles.tables import mechanics


def review_tiles(
    record: Record, agent: AgentLike, seed: int, threads: int, progress: ProgressCallback
) -> Review:
    """A move's accuracy is its place between the worst move's value, 0, and the best's, 1."""
    game, boards, player = record.game, record.boards, make_agent(record.game, agent)
    prepare_agent(player, threads, progress)
    start_game(player, seed, 0)
    judge_of_luck = mechanics(game), _evaluator(game, player), new_workspace(0).own
    share_worse(*judge_of_luck, to_bytes(Board(game)), to_bytes(Board(game)))  # compiles
    began = reported = time.perf_counter()
    moves = []
    for number, (board, played) in enumerate(zip(boards, record.moves, strict=False), 1):
        ranking = {entry.move: entry for entry in rank_moves(board, player, threads).moves}
        values = {move: entry.value for move, entry in ranking.items() if entry.value is not None}
        if not values:
            raise InputError(
                f"{agent_name(agent)} gives its moves no values, so it cannot review. "
                "Use best, or give it a move_values method."
            )
        value, most, least = values[played], max(values.values()), min(values.values())
        best = played if value == most else max(values, key=values.__getitem__)
        accuracy = (value - least) / (most - least) if most > least else None
        after, luck = ranking[played].after, None
        if boards[number] != after:
            luck = share_worse(*judge_of_luck, to_bytes(after), to_bytes(boards[number]))
        moves.append(
            ReviewedMove(number, board, played, best, most - value, value, accuracy, luck=luck)
        )
        if (now := time.perf_counter()) - reported >= CHUNK_SECONDS:
            reported, done = now, number / len(record.moves)
            progress(Progress("Reviewing", done, now - began, {"moves": number}))
    return Review(game.name, agent_name(agent), tuple(moves))


def _evaluator(game: Game, agent: Agent) -> Evaluator:
    """The agent's own network or heuristic, or else the bundled one."""
    own = agent._network if isinstance(agent, NetworkAgent) else getattr(agent, "_model", None)
    if own is None or not is_built_in(agent):
        own = search_model(game, "best" if has_champion(game) else None, EXPECTIMAX)
    return evaluator_for(own, game, resident=False)
