"""What an agent makes of one position."""

import functools
from dataclasses import dataclass, replace

from plyforge.core.bars import ProgressOption, takes_progress
from plyforge.core.checks import choose_seed, whole_number
from plyforge.core.errors import InputError
from plyforge.core.memory import require_memory
from plyforge.core.pools.opening import open_pool
from plyforge.core.progress import ignore_progress, renamed
from plyforge.core.sheets import html_table
from plyforge.core.specs import shown_name
from plyforge.core.statistics import Interval, rate_interval
from plyforge.core.threads import thread_count
from plyforge.tiles.agent import BuiltInAgent, analysis_by, next_large_tile
from plyforge.tiles.agents.names import AgentLike, make_agent
from plyforge.tiles.batches import play_batch, prepare_agent
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.bundled import has_champion
from plyforge.tiles.formations.loading import Tables, agent_with_tables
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
    terms: dict[str, float] | None = None  # with `explain`: the parts of the value of `after`
    chance: float | None = None  # of making the advice's `chance_tile`
    chance_ci95: Interval | None = None  # of playouts


@dataclass(frozen=True)
class Advice:
    moves: tuple[MoveAdvice, ...]  # the legal ones, best first
    depth: int | None = None  # how many slides deep a search got
    chance_tile: int | None = None  # the tile that the moves' chances are of
    chance_source: str | None = None  # "model", "table" or "playouts"
    playout_agent: str | None = None  # who played them
    already_reached: bool = False  # the board has that tile or a larger one, so there is no chance
    formation: str | None = None  # that of the table, whose chances then rank the moves
    weights: dict[str, float] | None = None  # with `explain`: those of the agent's heuristic

    def _repr_html_(self) -> str:
        return html_table(self.moves)

    @property
    def best(self) -> Move | None:
        """None when the game is over."""
        return self.moves[0].move if self.moves else None


@takes_progress
def advise(
    board: Board,
    agent: AgentLike = "best",
    *,
    table: Tables = None,
    explain: bool = False,
    reach: int | None = None,
    games: int = 200,
    playout_agent: AgentLike | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressOption = ignore_progress,
) -> Advice:
    """Rank a position's legal moves.

    Where an endgame `table` applies, or one of several, its exact chances rank them.
    `explain` adds the terms of the agent's heuristic, or its network's patterns.
    A survival network gives each move's chance of the next large tile. `reach` gives that of any
    tile instead, from `games` games played out on shared seeds by `playout_agent`: by default the
    bundled network alone, or `agent` on other boards.
    """
    if not isinstance(board, Board):
        raise InputError("advise takes a Board. Board.parse(game, text) reads one from text.")
    if not any(board.ranks):
        raise InputError("The board is empty. A game starts with two tiles on it.")
    game, seed, threads = board.game, choose_seed(seed), thread_count(threads)
    games = whole_number("games", games, 1)
    rank = None if reach is None else game.rules.rank(whole_number("reach", reach, 1))
    player = finisher = agent_with_tables(game, agent, table)
    if playout_agent is None and has_champion(game):
        playout_agent = "best:depth=1"
    if rank is not None and playout_agent is not None:
        finisher = make_agent(game, playout_agent)
    start_game(player, seed, 0)
    if board.is_over:
        return Advice(())
    explained = functools.partial(_terms, player, shown_name(agent))
    if explain:
        explained(board)  # refuses before any long work
    prepare_agent(player, threads, progress)
    advice = rank_moves(board, player, threads)
    if explain:
        moves = tuple(replace(entry, terms=explained(entry.after)) for entry in advice.moves)
        model = player.leaf_model() if isinstance(player, BuiltInAgent) else None
        advice = replace(advice, moves=moves, weights=model.term_weights() if model else None)
    if rank is None:
        return advice
    advice = replace(advice, chance_tile=game.rules.face(rank), chance_source=None)
    if max(board.ranks) >= rank:
        moves = tuple(replace(entry, chance=None) for entry in advice.moves)
        return replace(advice, moves=moves, already_reached=True)
    require_memory(BYTES_PER_GAME * games, f"{games:,} games", "Play fewer.")

    def played_out(entry: MoveAdvice) -> MoveAdvice:
        scoreboard = new_scoreboard(games, seed, to_bytes(entry.after), rank, spawns=1)
        report = renamed(progress, f"Playing out {entry.move}")
        with open_pool(threads, max_workers=games) as pool:
            play_batch(game, finisher, RandomSpawner(), scoreboard, pool, report)
        made = int((scoreboard.top_ranks >= rank).sum())
        return replace(entry, chance=made / games, chance_ci95=rate_interval(made, games))

    moves = tuple(map(played_out, advice.moves))
    name = shown_name(agent if playout_agent is None else playout_agent)
    return replace(advice, moves=moves, chance_source="playouts", playout_agent=name)


def rank_moves(board: Board, agent: Agent, threads: int) -> Advice:
    """The bare ranking, for a live board and an agent that is in the middle of its game."""
    outcomes = board.afterstates()
    legal = list(outcomes)
    values, depth, chances, table = analysis_by(agent, board, threads)
    ranked = sorted(legal, key=lambda move: -values.get(move, 0))
    if not values or (isinstance(agent, BuiltInAgent) and not agent.follows_values):
        choice = chosen_move(agent, board, legal)
        ranked.sort(key=lambda move: move != choice)
    entries = [MoveAdvice(m, values.get(m), outcomes[m][1], outcomes[m][0]) for m in ranked]
    if not chances:
        return Advice(tuple(entries), depth)
    if table:
        graded = [replace(entry, chance=chances.get(entry.move)) for entry in entries]
        graded.sort(key=lambda entry: -chances.get(entry.move, -1))
        return Advice(tuple(graded), depth, table[1], "table", formation=table[0])
    tile = next_large_tile(board)
    moves = (
        replace(e, chance=1.0 if e.after.max_tile >= tile else chances[e.move]) for e in entries
    )
    return Advice(tuple(moves), depth, tile, "model")


def _terms(agent: Agent, name: str, after: Board) -> dict[str, float]:
    model = agent.leaf_model() if isinstance(agent, BuiltInAgent) else None
    if model is None or (terms := model.terms(after)) is None:
        raise InputError(
            f"{name} plays by neither a heuristic nor an n-tuple network, so it has no terms.",
            "Leave out --explain, or give --agent expectimax.",
        )
    return terms
