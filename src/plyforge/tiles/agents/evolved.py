"""The agent that an evolved network makes."""

from plyforge.settings.evolution import AFTERSTATES
from plyforge.tiles.agents.simple import BuiltInAgent, Player
from plyforge.tiles.board import Board
from plyforge.tiles.evolve.games import play_scoreboard
from plyforge.tiles.evolve.network import EvolvedNetwork
from plyforge.tiles.formats.metadata import require_models_game
from plyforge.tiles.rules import Game, Move
from plyforge.tiles.search.sides import evaluator_for, plain_search
from plyforge.tiles.search.state import EXPECTIMAX, Side, new_workspace
from plyforge.tiles.tables import mechanics


class EvolvedAgent(BuiltInAgent):
    """A network that scores moves has its outputs for values, with no reward added."""

    def __init__(self, network: EvolvedNetwork) -> None:
        self._network, self._can_get_stuck = network, not network._design.mask
        network._judge(Board(network.game))  # compiles or loads its kernel here, off any clock

    def move_values(self, board: Board) -> dict[Move, float]:
        return self._network._judge(board)[0]

    def _is_stuck(self, board: Board) -> bool:
        """A tested game ends here. Asked for a move all the same, it gives its best legal one."""
        return self._can_get_stuck and self._network._judge(board)[1]

    def _player(self, game: Game) -> Player:
        tables, player = mechanics(game), self._network._new_player(game)
        return lambda scoreboard: play_scoreboard(tables, player, scoreboard)

    def _side(self, game: Game) -> Side | None:
        require_models_game(self._network._name, self._network.game, game)
        if self._network._design.scores != AFTERSTATES:
            return None
        evaluator = evaluator_for(self._network._leaf_function, game, resident=True)
        return Side(evaluator, plain_search(EXPECTIMAX), new_workspace(0))
