"""Asking any agent for the best moves of one position."""

import functools
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from plyforge.amazons.agents.names import AgentLike, make_agent
from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.answers import chosen_move, legal_answer
from plyforge.amazons.evaluation.choice import Evaluation, Explanation
from plyforge.amazons.moves import Move
from plyforge.amazons.players import Agent, BuiltInAgent
from plyforge.amazons.position import Position
from plyforge.core.checks import choose_seed, real_number, whole_number
from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.hooks import call
from plyforge.core.specs import shown_name
from plyforge.core.threads import thread_count


def advise(
    position: Position | str,
    agent: AgentLike = "best",
    *,
    count: int = 5,
    explain: bool = False,
    seed: int | None = None,
    threads: int | None = None,
) -> Advice:
    """Up to `count` of the best moves in a position or FEN. There are none once the game is over.

    A user's agent ranks moves through `move_values(position)`, a mapping from some legal moves to
    the mover's chances to win. Without that, the advice is the one move that it chooses.
    `explain` adds the terms of the agent's evaluation.
    """
    position, count = Position.parse(position), whole_number("count", count, 1)
    seed, threads = choose_seed(seed), thread_count(threads)
    player = make_agent(agent, position.size, threads=threads, seed=seed)
    try:
        if position.is_over:
            return Advice(())
        call(player, "start_game", seed % 2**32)
        if not explain:
            return _ranking(player, position, count)
        explained = functools.partial(_explanation, player, shown_name(agent))
        explained(position)  # refuses before any long work
        advice = _ranking(player, position, count)
        found = [explained(position.play(entry.move)) for entry in advice.moves]
        moves = (
            replace(entry, terms={name: 0.0 - part for name, part in terms.items()})
            for entry, (terms, _) in zip(advice.moves, found, strict=True)
        )
        return replace(advice, moves=tuple(moves), weights=found[0].weights)
    finally:
        if player is not agent:  # the caller's own object stays the caller's to close
            call(player, "close")


def _explanation(agent: Agent, name: str, position: Position) -> Explanation:
    evaluation = getattr(agent, "evaluation", None)
    if not isinstance(evaluation, Evaluation) or not (found := evaluation.explain(position)):
        raise InputError(f"{name} has no terms.", "Leave out --explain, or give --agent mcts.")
    return found


def _ranking(agent: Agent, position: Position, count: int) -> Advice:
    if isinstance(agent, BuiltInAgent):
        agent.warm_up()
        return agent.analyse(position, count=count)
    began = time.perf_counter()
    if (answer := call(agent, "move_values", position)) is None:
        move = chosen_move(agent, position)
        entries = [MoveAdvice(move, None, (move,))]
    else:
        values = _checked_values(agent, position, answer)
        best = sorted(values, key=lambda move: -values[move])[:count]
        entries = [MoveAdvice(move, values[move], (move,)) for move in best]
    return Advice(tuple(entries), seconds=time.perf_counter() - began)


def _checked_values(agent: Agent, position: Position, answer: Any) -> dict[Move, float]:
    name = f"{type(agent).__name__}.move_values"
    if not isinstance(answer, Mapping) or not answer:
        raise AgentError(
            f"{name} returned {quote(answer)}. It must map legal moves to their chances to win."
        )
    values = {}
    for given, value in answer.items():
        move = legal_answer(agent, "move_values", position, given)
        try:
            values[move] = real_number(f"the chance of {move}", value, 0, 1)
        except InputError as error:
            raise AgentError(f"In {name}, {error}") from None
    return values
