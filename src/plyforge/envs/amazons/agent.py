"""A policy that was written for the environment, as an agent of `plyforge.amazons`."""

from collections.abc import Callable
from typing import Any

from plyforge.amazons.moves import Move
from plyforge.amazons.position import Position
from plyforge.core.errors import AgentError, InputError
from plyforge.envs.amazons.turns import Observation, Turn
from plyforge.envs.checks import checked_action, require_policy


class AmazonsAgent:
    """Plays by `policy(observation)`, which returns an action, and is asked three times a move."""

    def __init__(self, policy: Callable[[Observation], Any], *, name: str | None = None) -> None:
        require_policy(policy)
        self._policy, self.name = policy, name

    def choose(self, position: Position) -> Move:
        turn = Turn(position)
        for part in Move._fields:
            answer = self._policy(turn.observe(position.turn, may_act=True))
            try:
                square = turn.square(checked_action(answer, position.size**2))
            except InputError as error:
                raise AgentError(f"The policy must return an action. {error}") from None
            if square not in turn.choices():
                raise AgentError(
                    f"The policy chose {square} as the {part} in {position.fen}, which is "
                    'illegal. Choose an action where observation["action_mask"] is 1.'
                )
            turn = turn.after(square)
        return turn.position.moves[-1]
