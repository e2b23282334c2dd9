"""The built-in agents, and how a name or a path becomes one."""

import functools
import os
import random
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from plyforge.core.errors import AgentError, InputError, quote
from plyforge.core.memory import zeros
from plyforge.core.specs import import_object, names_object, spec_name, spec_options
from plyforge.core.textio import PathLike
from plyforge.tiles.baselines import play_baseline
from plyforge.tiles.board import Board
from plyforge.tiles.formats.metadata import check_same_game
from plyforge.tiles.models import load_model
from plyforge.tiles.ntuple.lanes import new_lanes
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.playing import play_network
from plyforge.tiles.protocols import Agent
from plyforge.tiles.rules import Game, GameLike, Move, as_game
from plyforge.tiles.scoreboard import Scoreboard
from plyforge.tiles.tables import blank_boards, mechanics

AgentLike = Agent | Network | PathLike
Player = Callable[[Scoreboard], None]


class BuiltInAgent(ABC):
    """An agent that can also play whole games without returning to Python."""

    @abstractmethod
    def move_values(self, board: Board) -> dict[Move, float]:
        """Each legal move's worth, its reward included."""

    @abstractmethod
    def _player(self, game: Game) -> Player:
        """One thread's job: play a scoreboard's games until none is left."""

    def choose(self, board: Board) -> Move:
        values = self.move_values(board)
        if not values:
            raise InputError("The game is over: no slide changes this board.")
        return max(values, key=values.__getitem__)


class GreedyAgent(BuiltInAgent):
    """Takes the largest reward."""

    def move_values(self, board: Board) -> dict[Move, float]:
        return {move: float(reward) for move, (_, reward) in board.afterstates().items()}

    def _player(self, game: Game) -> Player:
        return _baseline_player(game, greedy=True)


class RandomAgent(BuiltInAgent):
    """Takes any legal move: its values are the rewards, and it pays them no heed."""

    def __init__(self) -> None:
        self._random = random.Random()

    move_values = GreedyAgent.move_values

    def start_game(self, seed: int) -> None:
        self._random.seed(seed)

    def choose(self, board: Board) -> Move:
        return self._random.choice(board.legal_moves() or [super().choose(board)])

    def _player(self, game: Game) -> Player:
        return _baseline_player(game, greedy=False)


class NetworkAgent(BuiltInAgent):
    """Takes the move whose reward plus afterstate value is largest."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def move_values(self, board: Board) -> dict[Move, float]:
        outcomes = board.afterstates()
        values = self._network.values([after for after, _ in outcomes.values()])
        return {
            move: outcomes[move][1] + value for move, value in zip(outcomes, values, strict=True)
        }

    def _player(self, game: Game) -> Player:
        self._network._require_game(game)
        tables, lookup, lanes = mechanics(game), self._network._resident_lookup(), new_lanes()
        return lambda scoreboard: play_network(tables, lookup, scoreboard, lanes)


def _baseline_player(game: Game, greedy: bool) -> Player:
    tables = mechanics(game)
    scratch = blank_boards(), blank_boards(4), zeros(4, np.int64), zeros(1, np.uint64)
    return lambda scoreboard: play_baseline(tables, greedy, scoreboard, *scratch)


def _without_options(kind: Callable[[], Agent], game: Game, spec: str) -> Agent:
    spec_options(spec, ())
    return kind()


_BY_NAME: dict[str, Callable[[Game, str], Agent]] = {
    "random": functools.partial(_without_options, RandomAgent),
    "greedy": functools.partial(_without_options, GreedyAgent),
}


def make_agent(game: GameLike, agent: AgentLike) -> Agent:
    """Build an agent from its name, a model or its path, or `package.module:object`.

    An object that already is an agent is returned as it is.
    """
    game = as_game(game)
    if isinstance(agent, str):
        if spec_name(agent) in _BY_NAME:
            return _BY_NAME[spec_name(agent)](game, agent)
        if names_object(agent) and not os.path.exists(agent):
            agent = import_object(agent)
        elif not (os.path.exists(agent) or set(agent) & {".", "/", os.sep}):
            raise InputError(
                f"{quote(agent)} is not an agent. Give {', '.join(_BY_NAME)}, "
                "a model file's path, or package.module:object."
            )
    if isinstance(agent, str | os.PathLike):
        agent = load_model(agent)
    if isinstance(agent, Network):
        check_same_game(agent._name, agent.game, game)
        return NetworkAgent(agent)
    if isinstance(agent, type) or not isinstance(agent, Agent):
        raise AgentError(f"{quote(agent)} is not an agent: give an object with a choose method.")
    return agent


def agent_name(agent: AgentLike) -> str:
    if isinstance(agent, Network):
        return agent._name
    return os.fspath(agent) if isinstance(agent, str | os.PathLike) else type(agent).__name__
