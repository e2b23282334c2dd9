"""Many games of tiles as one Gymnasium vector environment, stepped by one compiled call."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from plyforge.core.arrays import F64, U8
from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError, quote
from plyforge.core.memory import require_memory
from plyforge.core.pickling import Picklable
from plyforge.envs.checks import ResetNeededError, checked_actions, checked_options
from plyforge.envs.rendering import checked_mode
from plyforge.envs.tiles import task
from plyforge.envs.tiles.stepping import Flags, begin_episodes, new_episodes, step_episodes
from plyforge.tiles.board import from_bytes, to_bytes
from plyforge.tiles.mechanics import Mechanics
from plyforge.tiles.rules import GameLike, Move
from plyforge.tiles.tables import mechanics

_NO_LIMIT = -1  # as `gymnasium.make` writes it
_OBSERVATIONS_HELD = 6  # the bounds of the batched space, and what a step returns


class TilesVectorEnv(Picklable, VectorEnv[U8, Any, Any]):
    """It steps as `SyncVectorEnv` does over `num_envs` of `TilesEnv`, and takes their options.

    Every array that it returns is new.
    """

    metadata = {
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": 8,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: GameLike = "2048",
        num_envs: int = 1,
        *,
        size: task.Size = None,
        spawn: task.Spawn = None,
        observation: str = "ranks",
        on_illegal: str = "ignore",
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        self.game = task.chosen_game(game, size, spawn)
        self.num_envs = whole_number("num_envs", num_envs, 1)
        self.render_mode = checked_mode(render_mode, self.metadata["render_modes"])
        self.autoreset_mode = _checked_autoreset(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._observation = task.checked_observation(observation)
        self._ends_on_illegal = task.ends_on_illegal(on_illegal)
        self._step_limit = _NO_LIMIT
        if max_episode_steps not in (None, _NO_LIMIT):
            self._step_limit = whole_number("max_episode_steps", max_episode_steps, 1)

        self.single_observation_space = seen = task.observation_space(self.game, self._observation)
        state = sum(part.nbytes for part in new_episodes(1))
        each = state + _OBSERVATIONS_HELD * spaces.flatdim(seen)
        require_memory(each * self.num_envs, f"{self.num_envs:,} boards", "Use fewer.")
        self.single_action_space = spaces.Discrete(len(Move))
        self.observation_space = batch_space(seen, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._episodes = new_episodes(self.num_envs)
        self._all_boards = np.ones(self.num_envs, np.bool_)
        self._has_begun = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[U8, dict[str, Any]]:
        """Start again on every board, or on those in `options["reset_mask"]`.

        Board i gets `seed + i`, or the i-th of a list. They start from `options["position"]`, if
        it is given.
        """
        start, chosen = task.starting_board(self.game, options), self._chosen(options)
        seeds, episodes = self._seeds(seed), self._episodes
        super().reset(seed=seeds[0] if seeds else None)
        if not self._has_begun:
            episodes.seeds[:] = self.np_random.integers(task.SEEDS, size=self.num_envs)
        for index, given in enumerate(seeds):
            if given is not None and chosen[index]:
                episodes.seeds[index], episodes.begun[index] = given % task.SEEDS, 0
        if start is not None:
            episodes.boards[chosen] = to_bytes(start)
        begin_episodes(self._mechanics, episodes, chosen, start is None)
        self._has_begun = True
        return self._observations(), self._infos()

    def step(self, actions: Any) -> tuple[U8, F64, Flags, Flags, dict[str, Any]]:
        self._require_games()
        actions, episodes = checked_actions(actions, self.num_envs, len(Move)), self._episodes
        if self.autoreset_mode is AutoresetMode.DISABLED and (ended := self._ended()).any():
            raise ResetNeededError(
                f"The episode on board {ended.argmax()} has ended, and autoreset is disabled. "
                'Call reset(options={"reset_mask": terminated | truncated}) first.'
            )
        step_episodes(self._mechanics, episodes, actions, self._ends_on_illegal, self._step_limit)
        outcome = episodes.rewards.copy(), episodes.terminated.copy(), episodes.truncated.copy()
        finals = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and (ended := self._ended()).any():
            finals = self._finals(ended)
            begin_episodes(self._mechanics, episodes, ended, True)
        return self._observations(), *outcome, self._infos() | finals

    def action_masks(self) -> Flags:
        """[board, move]: which slides are legal."""
        self._require_games()
        return self._episodes.masks.astype(np.bool_)

    def render(self) -> Any:
        self._require_games()
        return tuple(
            task.frame(self.render_mode, self.metadata, from_bytes(self.game, cells), score)
            for cells, score in zip(self._episodes.boards, self._episodes.scores, strict=True)
        )

    @functools.cached_property
    def _mechanics(self) -> Mechanics:
        """Its table of rows takes 16 MiB, which copies and pickles must not carry."""
        return mechanics(self.game)

    def _require_games(self) -> None:
        if not self._has_begun:
            raise ResetNeededError()

    def _ended(self) -> Flags:
        return self._episodes.terminated | self._episodes.truncated

    def _chosen(self, options: Mapping[str, Any] | None) -> Flags:
        given = checked_options(options).get("reset_mask", self._all_boards)
        if not (
            isinstance(given, np.ndarray)
            and (given.dtype, given.shape) == (np.bool_, (self.num_envs,))
        ):
            raise InputError(
                f"reset_mask must be a NumPy array of {self.num_envs} booleans, not {quote(given)}."
            )
        if not (self._has_begun or given.all()):
            raise ResetNeededError("The first reset must be of every board. Leave reset_mask out.")
        return given.copy()

    def _seeds(self, seed: object) -> list[int | None]:
        """Each board's new seed, or an empty list if none has one."""
        if not isinstance(seed, list | tuple | np.ndarray) or getattr(seed, "ndim", 1) == 0:
            first = task.checked_seed(seed)
            return [] if first is None else list(range(first, first + self.num_envs))
        if len(seed) != self.num_envs:
            raise InputError(f"Give one seed, or {self.num_envs} of them, not {len(seed)}.")
        return [task.checked_seed(each) for each in seed]

    def _observations(self) -> U8:
        return task.observe(self.game, self._observation, self._episodes.boards)

    def _fields(self) -> dict[str, NDArray[Any]]:
        episodes = self._episodes
        return {
            "action_mask": episodes.masks,
            "score": episodes.scores,
            "max_tile": episodes.max_tiles,
            "illegal": episodes.illegal,
        }

    def _infos(self) -> dict[str, Any]:
        copies = {key: array.copy() for key, array in self._fields().items()}
        return _masked(copies, self._all_boards)

    def _finals(self, ended: Flags) -> dict[str, Any]:
        """The last observations and infos of the episodes that have just ended."""
        (indices,) = ended.nonzero()
        last = task.observe(self.game, self._observation, self._episodes.boards[indices])
        observations = np.empty(self.num_envs, object)  # of None
        for index, observation in zip(indices.tolist(), last, strict=True):
            observations[index] = observation
        infos = {}
        for key, array in self._fields().items():
            infos[key] = np.zeros(array.shape, array.dtype)
            infos[key][indices] = array[indices]
        return _masked({"final_obs": observations, "final_info": _masked(infos, ended)}, ended)


def _masked(infos: dict[str, Any], present: Flags) -> dict[str, Any]:
    """Beside each key, Gymnasium wants a `_key` that says which boards have it."""
    return infos | {f"_{key}": present.copy() for key in infos}


def _checked_autoreset(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(known.value for known in AutoresetMode)
        raise InputError(f"{quote(mode)} is not an autoreset mode. Choose {names}.") from None
