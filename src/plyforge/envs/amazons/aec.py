"""The Game of the Amazons as a PettingZoo environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from plyforge.amazons.moves import Move, Side, board_size
from plyforge.amazons.pictures import draw_amazons
from plyforge.amazons.position import Position
from plyforge.core.arrays import U8
from plyforge.core.errors import InputError, quote
from plyforge.envs.amazons.turns import Observation, Turn, observation_space
from plyforge.envs.checks import ResetNeededError, checked_action, checked_options
from plyforge.envs.rendering import checked_mode, render

_AGENTS = {Side.WHITE: "player_0", Side.BLACK: "player_1"}
_SIDES = {agent: side for side, agent in _AGENTS.items()}


class AmazonsEnv(AECEnv[str, Observation, Any]):
    """An agent acts three times in a row: it names an amazon, its landing and its arrow.

    `player_0` is White. The winner gets 1 and the loser -1. A square outside the mask loses.
    """

    metadata: dict[str, Any] = {
        "name": "amazons_v0",
        "render_modes": ["ansi", "rgb_array", "human"],
        "render_fps": 3,
        "is_parallelizable": False,
    }

    def __init__(self, size: int | str = 10, *, render_mode: str | None = None) -> None:
        self.size = board_size(size)
        self.render_mode = checked_mode(render_mode, self.metadata["render_modes"])
        self.possible_agents = list(_SIDES)
        self.observation_spaces = {agent: observation_space(self.size) for agent in _SIDES}
        self.action_spaces = {agent: spaces.Discrete(self.size**2) for agent in _SIDES}
        self._turn: Turn | None = None
        self._winner: Side | None = None

    @property
    def position(self) -> Position:
        """As it was after the last whole move, with the game's `moves`."""
        return self._current().position

    def actions_for(self, move: Move | str) -> list[int]:
        """The three actions that play a legal move from `position`."""
        turn = self._current()
        return [turn.action(square) for square in turn.position.play(move).moves[-1]]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[_checked(agent)]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[_checked(agent)]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Set up the start, or `options["position"]`. `seed` is unused: nothing is random."""
        start = self._start(checked_options(options).get("position"))
        self._turn, self._winner = Turn(start), None
        self.agents = list(self.possible_agents)
        self.agent_selection = _AGENTS[self.position.turn]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal": False} for agent in self.agents}
        self._skip_agent_selection = None
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        turn, agent = self._current(), self._selected()
        if self.terminations[agent] or self.truncations[agent]:
            if action is not None:
                raise ResetNeededError("The game has ended. Call step(None) for each agent.")
            self._was_dead_step(None)
            return
        square = turn.square(checked_action(action, self.size**2))
        if square in turn.choices():
            self._turn = turn = turn.after(square)
            self._winner = turn.position.winner
            self.agent_selection = _AGENTS[turn.position.turn]
        else:
            self._winner = turn.position.turn.other
            self.infos[agent] = {"illegal": True}
        if self._winner:
            self.rewards = {_AGENTS[self._winner]: 1.0, _AGENTS[self._winner.other]: -1.0}
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        if self.render_mode == "human" and (self._winner or not turn.parts):
            self.render()

    def observe(self, agent: str) -> Observation:
        turn, side = self._current(), _SIDES[_checked(agent)]
        return turn.observe(side, may_act=side is turn.position.turn and not self._winner)

    def last(self, observe: bool = True) -> Any:
        self._selected()
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._current()
        return super().agent_iter(max_iter)

    def render(self) -> Any:
        turn = self._current()
        position, caption = turn.position, self._caption()
        white, black = map(turn.amazons, Side)
        marked = turn.parts or (position.moves[-1] if position.moves else ())

        def picture() -> U8:
            return np.array(draw_amazons(self.size, white, black, position.arrows, marked, caption))

        shown = Position(self.size, white, black, position.arrows)
        return render(self.render_mode, self.metadata, f"{caption}\n{shown}", picture)

    def close(self) -> None:
        """Nothing is held open, but PettingZoo asks for this wherever there is a `render`."""

    def _current(self) -> Turn:
        if self._turn is None:
            raise ResetNeededError()
        return self._turn

    def _selected(self) -> str:
        self._current()
        if not self.agents:
            raise ResetNeededError("The game has ended. Call reset() for a new one.")
        return self.agent_selection

    def _start(self, given: Position | str | None) -> Position:
        if not isinstance(given, Position | str | None):
            raise InputError(f"{quote(given)} is not a position. Give a Position or a FEN.")
        position = Position.start(self.size) if given is None else Position.parse(given)
        if position.size != self.size:
            raise InputError(
                f"The position is {position.size}x{position.size}, and the environment "
                f"{self.size}x{self.size}. Make one with size={position.size}."
            )
        if position.is_over:
            raise InputError(f"{position.turn.title()} has no move in {position.fen}.")
        return position

    def _caption(self) -> str:
        position, parts = self._current()
        if self._winner:
            return f"{self._winner.title()} wins" + ("" if position.is_over else " by forfeit")
        if len(parts) == 2:
            return f"{position.turn.title()} shoots from {parts[1]}"
        return position.turn.title() + (f" moves {parts[0]}" if parts else " to move")


def _checked(agent: str) -> str:
    if agent not in _SIDES:
        raise InputError(f"{quote(agent)} is not an agent. They are {' and '.join(_SIDES)}.")
    return agent
