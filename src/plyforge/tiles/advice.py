"""What an agent makes of one position."""

import dataclasses
import math
from dataclasses import dataclass

from plyforge.core.checks import choose_seed, whole_number
from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.hooks import call
from plyforge.core.memory import require_memory
from plyforge.core.pools.opening import open_pool
from plyforge.core.progress import ProgressCallback, ignore_progress, renamed
from plyforge.core.statistics import Interval, rate_interval
from plyforge.core.threads import thread_count
from plyforge.tiles.agent import Analysis, BuiltInAgent, built_in
from plyforge.tiles.agents.names import AgentLike, make_agent
from plyforge.tiles.batches import play_batch, prepare_agent
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.bundled import default_heuristic, has_champion
from plyforge.tiles.protocols import Agent
from plyforge.tiles.referee import chosen_move, start_game
from plyforge.tiles.rules import Move
from plyforge.tiles.scoreboard import BYTES_PER_GAME, new_scoreboard
from plyforge.tiles.spawners import RandomSpawner


@dataclass(frozen=True)
class MoveAdvice:
    move: Move
    value: float | None  # with the reward; None if the agent only chooses
    reward: int
    after: Board  # before the next tile appears
    terms: dict[str, float] | None = None  # with `explain`: the heuristic's view of `after`
    chance: float | None = None  # with `reach`: the share of playouts that made the tile
    chance_ci95: Interval | None = None


@dataclass(frozen=True)
class Advice:
    moves: tuple[MoveAdvice, ...]  # the legal ones, best first
    depth: int | None = None  # how many slides deep a search got

    @property
    def best(self) -> Move | None:
        """None when the game is over."""
        return self.moves[0].move if self.moves else None


def advise(
    board: Board,
    agent: AgentLike = "best",
    *,
    explain: bool = False,
    reach: int | None = None,
    games: int = 200,
    playout_agent: AgentLike | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Advice:
    """Rank a position's legal moves.

    `explain` adds the terms of the agent's heuristic, or of the bundled one if it has none.
    `reach` adds each move's chance of making that tile, from `games` games played out on shared
    seeds by `playout_agent`: by default the bundled network, or `agent` on other boards.
    """
    if not isinstance(board, Board):
        raise InputError("advise takes a Board. Board.parse(game, text) reads one from text.")
    if not any(board.ranks):
        raise InputError("The board is empty. A game starts with two tiles on it.")
    game, seed, threads = board.game, choose_seed(seed), thread_count(threads)
    games = whole_number("games", games, 1)
    rank = None if reach is None else game.rules.rank(whole_number("reach", reach, 1))
    player = finisher = make_agent(game, agent)
    if rank is not None and (playout_agent is not None or has_champion(game)):
        finisher = make_agent(game, "best:depth=1" if playout_agent is None else playout_agent)
    start_game(player, seed, 0)
    if board.is_over:
        return Advice(())
    prepare_agent(player, threads, progress)
    advice, entries = rank_moves(board, player, threads), []
    for entry in advice.moves:
        move, after = entry.move, entry.after
        if explain:
            entry = dataclasses.replace(entry, terms=_terms(player, after))
        if rank is not None:
            require_memory(BYTES_PER_GAME * games, f"{games:,} games", "Play fewer.")
            scoreboard = new_scoreboard(games, seed, to_bytes(after), rank)
            report = renamed(progress, f"Playing out {move}")
            with open_pool(threads, max_workers=games) as pool:
                play_batch(game, finisher, RandomSpawner(), scoreboard, pool, report)
            made = int((scoreboard.top_ranks >= rank).sum())
            interval = rate_interval(made, games)
            entry = dataclasses.replace(entry, chance=made / games, chance_ci95=interval)
        entries.append(entry)
    return Advice(tuple(entries), advice.depth)


def rank_moves(board: Board, agent: Agent, threads: int) -> Advice:
    """The bare ranking, for a live board and an agent that is in the middle of its game."""
    outcomes = board.afterstates()
    legal = list(outcomes)
    values, depth = _analyse(agent, board, legal, threads)
    ranked = sorted(legal, key=lambda move: -values.get(move, 0))
    if not values or (isinstance(agent, BuiltInAgent) and not agent.follows_values):
        choice = chosen_move(agent, board, legal)
        ranked.sort(key=lambda move: move != choice)
    entries = (MoveAdvice(m, values.get(m), outcomes[m][1], outcomes[m][0]) for m in ranked)
    return Advice(tuple(entries), depth)


def _terms(agent: Agent, after: Board) -> dict[str, float] | None:
    model = agent.leaf_model() if isinstance(agent, BuiltInAgent) else None
    return (model and model.terms(after)) or default_heuristic(after.game).terms(after)


def _analyse(agent: Agent, board: Board, legal: list[Move], threads: int) -> Analysis:
    depth = None
    if ours := built_in(agent):
        answer, depth = ours.analyse(board, threads)
    elif (answer := call(agent, "move_values", board)) is None:
        return Analysis({})
    try:
        given = {Move.parse(move): value for move, value in answer.items()}
        values = {move: float(given[move]) for move in legal}
        if all(map(math.isfinite, values.values())):
            return Analysis(values, depth)
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise AgentError(
        f"{type(agent).__name__}.move_values returned {quote(answer)}. "
        "It must map every legal move to a finite number."
    )
