"""The agent of a network that is not ours."""

import numpy as np

from plyforge.core.arrays import F64, I64, U8
from plyforge.core.callbacks import POLICY, VALUES
from plyforge.core.progress import ProgressCallback
from plyforge.tiles.agent import BuiltInAgent, CompiledAgent
from plyforge.tiles.board import Board, slide_boards, to_bytes
from plyforge.tiles.episode import new_episodes
from plyforge.tiles.mechanics import ILLEGAL
from plyforge.tiles.rules import Game, Move, require_same_board
from plyforge.tiles.search.outside import SLOTS, OutsideModel


def is_outside(network: object) -> bool:
    return not isinstance(network, type) and any(hasattr(network, m) for m in (VALUES, POLICY))


class OutsideAgent(BuiltInAgent):
    """It follows the network's policy, or else takes the best move one slide deep."""

    games_at_once = SLOTS

    def __init__(self, network: object, game: Game) -> None:
        self._game = game
        self._model = OutsideModel(network, game, POLICY if hasattr(network, POLICY) else VALUES)

    def move_values(self, board: Board) -> dict[Move, float]:
        require_same_board("This agent", self._game, board.game)
        values = self.batch_values(to_bytes(board)[None])[0].tolist()
        return {move: values[move] for move in board.legal_moves()}

    def batch_values(self, boards: U8) -> F64:
        """[position, move], with NaN for an illegal one."""
        afters, rewards = slide_boards(self._game, boards)
        outputs = self._model.outputs(boards, afters, rewards != ILLEGAL)
        return np.where(rewards != ILLEGAL, self._model.reward_weight * rewards + outputs, np.nan)

    def check(self) -> None:
        self._model.check()

    def prepare(self, threads: int | None, progress: ProgressCallback) -> None:
        self._model.recover()

    def compile(self, game: Game, start: U8, stop: I64) -> CompiledAgent:
        require_same_board("This agent", self._game, game)
        episodes = new_episodes(SLOTS, [("slot", np.int64)])
        episodes["slot"] = range(SLOTS)
        return CompiledAgent(self._model.policy(), episodes)
