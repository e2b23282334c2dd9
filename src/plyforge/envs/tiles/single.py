"""One game of tiles as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from plyforge.core.arrays import U8
from plyforge.envs.checks import ResetNeededError, checked_action
from plyforge.envs.rendering import checked_mode
from plyforge.envs.tiles import task
from plyforge.tiles.board import Board, from_bytes, to_bytes
from plyforge.tiles.mechanics import open_stream, spawn_on_board
from plyforge.tiles.rules import GameLike, Move
from plyforge.tiles.tables import general_mechanics


class TilesEnv(gymnasium.Env[U8, Any]):
    """An action is a `Move` or its number, and the reward is what the slide scores.

    `observation` is "ranks" or "one-hot". A slide that changes nothing earns nothing; with
    `on_illegal="end"` it also ends the episode.
    """

    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 8}

    def __init__(
        self,
        game: GameLike = "2048",
        *,
        size: task.Size = None,
        spawn: task.Spawn = None,
        observation: str = "ranks",
        on_illegal: str = "ignore",
        render_mode: str | None = None,
    ) -> None:
        self.game = task.chosen_game(game, size, spawn)
        self.render_mode = checked_mode(render_mode, self.metadata["render_modes"])
        self._observation = task.checked_observation(observation)
        self._ends_on_illegal = task.ends_on_illegal(on_illegal)
        self.observation_space = task.observation_space(self.game, self._observation)
        self.action_space = gymnasium.spaces.Discrete(len(Move))
        self._board: Board | None = None
        self._outcomes: dict[Move, tuple[Board, int]] = {}
        self._stream = np.zeros(1, np.uint64)
        self._episodes = self._score = 0
        self._ended = False

    @property
    def board(self) -> Board:
        if self._board is None:
            raise ResetNeededError()
        return self._board

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[U8, dict[str, Any]]:
        """Deal two tiles, or start from `options["position"]`.

        The episodes after `reset(seed=s)` get the same spawns as the games of `evaluate(seed=s)`.
        """
        start = task.starting_board(self.game, options)
        super().reset(seed=task.checked_seed(seed))
        if seed is not None:
            self._episodes = 0
        seed = self.np_random_seed
        if seed < 0:  # the user has set `np_random` to a generator of their own
            seed, self._episodes = int(self.np_random.integers(task.SEEDS)), 0
        open_stream(self._stream, seed % task.SEEDS, self._episodes)
        self._episodes += 1
        self._score, self._ended = 0, False
        self._set_board(start or self._spawned(self._spawned(Board(self.game))))
        return self._report(illegal=False)

    def step(self, action: Any) -> tuple[U8, float, bool, bool, dict[str, Any]]:
        if self._board is None:
            raise ResetNeededError()
        if self._ended:
            raise ResetNeededError("The episode has ended. Call reset() for a new one.")
        move = Move(checked_action(action, len(Move)))
        illegal, reward = move not in self._outcomes, 0
        if not illegal:
            after, reward = self._outcomes[move]
            self._score += reward
            self._set_board(self._spawned(after))
        self._ended = self._ends_on_illegal if illegal else not self._outcomes
        observation, info = self._report(illegal)
        return observation, float(reward), self._ended, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which slides are legal, under the name that sb3-contrib looks for."""
        if self._board is None:
            raise ResetNeededError()
        return np.array([move in self._outcomes for move in Move])

    def render(self) -> Any:
        return task.frame(self.render_mode, self.metadata, self.board, self._score)

    def _spawned(self, board: Board) -> Board:
        cells = to_bytes(board)
        spawn_on_board(general_mechanics(self.game), cells, self._stream)
        return from_bytes(self.game, cells)

    def _set_board(self, board: Board) -> None:
        self._board, self._outcomes = board, board.afterstates()

    def _report(self, illegal: bool) -> tuple[U8, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return task.observe(self.game, self._observation, to_bytes(self.board)), {
            "action_mask": self.action_masks().astype(np.int8),  # the type that `sample` takes
            "score": self._score,
            "max_tile": self.board.max_tile,
            "illegal": illegal,
        }
