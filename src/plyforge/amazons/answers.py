"""Ask an agent for a move, and check that it is legal."""

from plyforge.amazons.moves import Move
from plyforge.amazons.players import Agent
from plyforge.amazons.position import Position
from plyforge.core.errors import AgentError, InputError
from plyforge.core.hooks import call


def chosen_move(agent: Agent, position: Position) -> Move:
    return legal_answer(agent, "choose", position, call(agent, "choose", position))


def legal_answer(agent: Agent, method: str, position: Position, answer: Move | str) -> Move:
    try:
        return position.play(answer).moves[-1]
    except InputError as error:
        name = f"{type(agent).__name__}.{method}"
        raise AgentError(f"{name} gave no legal move in {position.fen}: {error}") from None
