"""2048, 2584 and other sliding-tile games. Everything public is named here."""

from plyforge.tiles.advice import Advice, MoveAdvice, advise
from plyforge.tiles.agents.names import make_agent
from plyforge.tiles.agents.searching import Expectimax, Minimax
from plyforge.tiles.board import Board
from plyforge.tiles.evaluation import Evaluation, compare, evaluate
from plyforge.tiles.models import champion, load_model, save_model
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.rules import Game, Move, Rules
from plyforge.tiles.search.heuristic import Heuristic
from plyforge.tiles.search.solver import Solution, solve
from plyforge.tiles.spawners import Evil, make_spawner
from plyforge.tiles.training.compression import Compression, compress
from plyforge.tiles.training.heuristic import train_heuristic
from plyforge.tiles.training.td import train_td

__all__ = [
    "Advice",
    "Agent",
    "Board",
    "Compression",
    "Evaluation",
    "Evil",
    "Expectimax",
    "Game",
    "Heuristic",
    "Minimax",
    "Move",
    "MoveAdvice",
    "Network",
    "Rules",
    "Solution",
    "Spawner",
    "advise",
    "champion",
    "compare",
    "compress",
    "evaluate",
    "load_model",
    "make_agent",
    "make_spawner",
    "save_model",
    "solve",
    "train_heuristic",
    "train_td",
]
