"""What an agent makes of one position."""

import math
from dataclasses import dataclass

from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.workers import choose_seed
from plyforge.tiles.agents import AgentLike, RandomAgent, make_agent
from plyforge.tiles.board import Board
from plyforge.tiles.protocols import Agent
from plyforge.tiles.referee import call, chosen_move, game_seed
from plyforge.tiles.rules import Move


@dataclass(frozen=True)
class MoveAdvice:
    move: Move
    value: float | None  # with the reward; None if the agent only chooses
    reward: int
    after: Board  # before the next tile appears


@dataclass(frozen=True)
class Advice:
    moves: tuple[MoveAdvice, ...]  # the legal ones, best first

    @property
    def best(self) -> Move | None:
        """None when the game is over."""
        return self.moves[0].move if self.moves else None


def advise(board: Board, agent: AgentLike, *, seed: int | None = None) -> Advice:
    """Rank a position's legal moves."""
    if not isinstance(board, Board):
        raise InputError("advise takes a Board. Board.parse(game, text) reads one from text.")
    if not any(board.ranks):
        raise InputError("The board is empty. A game starts with two tiles on it.")
    player = make_agent(board.game, agent)
    call(player, "start_game", game_seed(choose_seed(seed), 0))
    outcomes = board.afterstates()
    if not outcomes:
        return Advice(())
    legal = list(outcomes)
    values = _move_values(player, board, legal)
    ranked = sorted(legal, key=lambda move: -values.get(move, 0))
    if not values or isinstance(player, RandomAgent):
        choice = chosen_move(player, board, legal)
        ranked.sort(key=lambda move: move != choice)
    return Advice(
        tuple(MoveAdvice(m, values.get(m), outcomes[m][1], outcomes[m][0]) for m in ranked)
    )


def _move_values(agent: Agent, board: Board, legal: list[Move]) -> dict[Move, float]:
    answer = call(agent, "move_values", board)
    if answer is None:
        return {}
    try:
        given = {Move.parse(move): value for move, value in answer.items()}
        values = {move: float(given[move]) for move in legal}
        if all(map(math.isfinite, values.values())):
            return values
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise AgentError(
        f"{type(agent).__name__}.move_values returned {quote(answer)}. "
        "It must map every legal move to a finite number."
    )
