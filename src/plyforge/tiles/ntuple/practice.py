"""Practice by phase: episodes are short, and start most often where games are lost.

An episode starts from its phase's pool of boards, which every episode that gets there keeps
fresh. A phase is shorter than an episode, so that the few games that get some way through a deadly
passage are multiplied. Otherwise the learner might never see that it can be passed.

An episode from the opening plays a whole game. Without those, a late pool would descend from an
early player's games, whose large tiles lie as today's player would never leave them.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.core.arrays import F64, I64, U8, Struct, unsigned
from plyforge.core.intrinsics import fetch_add
from plyforge.core.jit import inline, routine
from plyforge.core.memory import zeros
from plyforge.core.rng import below, fraction, next_bits
from plyforge.tiles.episode import Fields
from plyforge.tiles.mechanics import BOARD_BYTES, Mechanics, copy_board, deal, top_rank
from plyforge.tiles.ntuple.lifetable import (
    DEATHS,
    ENTRANTS,
    LAST_PHASE,
    MAX_PHASES,
    MOVES,
    count_game,
)
from plyforge.tiles.ntuple.starts import Curriculum, Starts
from plyforge.tiles.rules import Game

PHASES_PER_EPISODE = 8
POOL = 256  # boards; a larger pool teaches no more, and its boards come from an older player

_LEAST_DEATH_RATE = 0.002  # so that the safe phases still come up
_WHOLE_GAMES = 1 / 3  # their moves, for each move of the short episodes
_STEERED_EPISODES = 30_000
# A new network gains from phases far past its reach. A trained one pays for them in the early game.
_NEW_REACH_POWER, _TRAINED_REACH_POWER = 0.3, 0.55

PRACTICE_FIELDS: Fields = [("progress", np.float64)]  # towards a game's worth of moves


class _Pools(NamedTuple):
    boards: U8  # [phase, slot, cell]; phase 0 has none, since it deals
    stored: I64  # [phase]: how many boards have ever gone into its pool
    odds: F64  # [phase]: the odds of drawing it or an earlier one
    episodes: I64  # [1]: the next one's number
    usual_value: F64  # [1]: a moving mean over the episodes that were cut short
    hope: float  # the share of that which surviving an episode is worth at the least
    steered: int  # how many of the first episodes keep their largest tile in a corner
    reach_power: float  # of the chance of reaching a phase, in its odds


class Practice(Starts, _Pools):
    """All threads share one, and take no locks."""

    @inline
    def begin(self, game: Mechanics, curriculum: Curriculum, episode: Struct) -> bool:
        if self.is_ending(curriculum):
            return False
        curriculum.seed_episode(episode, fetch_add(self.episodes, 0, 1))
        phase, drawn = 0, fraction(next_bits(episode.stream)) * self.odds[-1]
        while self.odds[phase] < drawn and self.stored[phase + 1]:
            phase += 1
        if phase:
            slot = below(next_bits(episode.stream), min(self.stored[phase], POOL))
            copy_board(self.boards[phase, slot], episode.board)
        else:
            deal(game, episode.board, episode.stream)
        episode.score = episode.moves = 0
        curriculum.enter_phase(episode, phase)
        return True

    @inline
    def is_ending(self, curriculum: Curriculum) -> bool:
        return curriculum.is_spent()

    @inline
    def steer(self, game: Mechanics, episode: Struct) -> None:
        """Left alone, a new network often builds from the middle of an edge, and never recovers."""
        if episode.number < self.steered:
            _keep_cornered_moves(game, episode)

    @routine
    def end_phase(self, curriculum: Curriculum, episode: Struct, died: bool) -> bool:
        life, short = curriculum.life[0], PHASES_PER_EPISODE * curriculum.phase_moves
        curriculum.count_phase(episode, died)
        if not died:
            later = min(episode.phase + 1, LAST_PHASE)
            copy_board(episode.board, self.boards[later, unsigned(self.stored[later] % POOL)])
            self.stored[later] += 1
            is_whole_game = episode.moves >= later * curriculum.phase_moves
            if (is_whole_game or episode.moves < short) and not self.is_ending(curriculum):
                curriculum.enter_phase(episode, later)
                return False
        episode.progress += episode.moves / max(life.per_game[MOVES], episode.moves, 1.0)
        if episode.progress >= 1:
            episode.progress -= 1
            episode.games += curriculum.take_game() >= 0
            count_game(life)
            self._weigh_phases(life, short)
        return True

    @inline
    def final_target(self, value: float) -> float:
        """Before a passage that no game has got through, all values sink into the noise of the
        weights that they share, and play becomes random. Some hope keeps the moves apart."""
        self.usual_value[0] += (value - self.usual_value[0]) / 1000
        return max(value, float(self.hope * self.usual_value[0]))

    @inline
    def _weigh_phases(self, life: Struct, episode_moves: int) -> None:
        """Favour the phases before many deaths, and less strongly those that games often reach."""
        total, reach = 0.0, _survival(life, 0)
        for phase in range(1, life.phases):
            survival = 1.0
            for later in range(phase, min(phase + PHASES_PER_EPISODE, life.phases)):
                survival *= _survival(life, later)
            total += (1 - survival + _LEAST_DEATH_RATE) ** 0.5 * reach**self.reach_power
            reach *= _survival(life, phase)
            self.odds[phase] = total
        opening = _WHOLE_GAMES * total * episode_moves / max(life.per_game[MOVES], episode_moves)
        for phase in range(1, MAX_PHASES):
            self.odds[phase] = opening + (self.odds[phase] if phase < life.phases else total)
        self.odds[0] = opening

    def tensors(self) -> dict[str, NDArray[Any]]:
        """What resuming needs."""
        phases = int(np.flatnonzero(self.stored).max(initial=0)) + 1
        return {"pools": self.boards[:phases], "pooled": self.stored[:phases]}

    def restore(self, game: Game, tensors: Mapping[str, NDArray[Any]]) -> None:
        boards, stored = tensors["pools"], tensors["pooled"]
        self.boards[: len(boards)], self.stored[: len(boards)] = boards, stored
        # The kernels check no index.
        boards = self.boards[: len(boards)]
        has_tiles = boards.max() <= len(game.rules.faces) and self.stored.min() >= 0
        if not has_tiles or boards[..., game.cells :].any() or self.stored[-1]:
            raise ValueError("its pools hold something other than boards")


@routine
def _keep_cornered_moves(game: Mechanics, episode: Struct) -> None:
    kept, last = 0, game.cells - 1
    for choice in range(episode.choices):
        after = episode.afters[episode.legal[choice]]
        above = max(after[0], after[game.columns - 1])
        if max(above, after[last + 1 - game.columns], after[last]) == top_rank(after):
            episode.legal[kept] = episode.legal[choice]
            kept += 1
    episode.choices = kept or episode.choices


@inline
def _survival(life: Struct, phase: int) -> float:
    """Never 0, or the phases after a wall would never come up again."""
    counts = life.counts[phase]
    return max(1 - float(counts[DEATHS] / (counts[ENTRANTS] + 1)), 0.01)


def new_practice(first_episode: int, hope: float, is_blank: bool) -> Practice:
    return Practice(
        boards=zeros((MAX_PHASES, POOL, BOARD_BYTES), np.uint8),
        stored=zeros(MAX_PHASES, np.int64),
        odds=zeros(MAX_PHASES, np.float64),
        episodes=np.array([first_episode], np.int64),
        usual_value=zeros(1, np.float64),
        hope=hope,
        steered=_STEERED_EPISODES * is_blank,
        reach_power=_NEW_REACH_POWER if is_blank else _TRAINED_REACH_POWER,
    )
