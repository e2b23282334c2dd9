"""2048, 2584 and other sliding-tile games. Everything public is named here."""

from plyforge.tiles.advice import Advice, MoveAdvice, advise
from plyforge.tiles.agents.names import make_agent
from plyforge.tiles.agents.searching import Expectimax, Minimax
from plyforge.tiles.board import Board
from plyforge.tiles.bundled import champion
from plyforge.tiles.evaluation import Evaluation, compare, evaluate
from plyforge.tiles.evolve.drawing import draw_network
from plyforge.tiles.evolve.fitness import Outcome
from plyforge.tiles.evolve.network import EvolvedNetwork
from plyforge.tiles.formations.solving import Endgame, endgame
from plyforge.tiles.formations.table import EndgameTable
from plyforge.tiles.heuristic.model import Heuristic
from plyforge.tiles.models import load_model, save_model
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.records.arrays import Arrays, advise_batch
from plyforge.tiles.records.record import Record
from plyforge.tiles.rules import Game, Move, Rules
from plyforge.tiles.search.solver import Solution, solve
from plyforge.tiles.spawners import Evil, make_spawner
from plyforge.tiles.training.compression import Compression, compress
from plyforge.tiles.training.evolution import train_es, train_ga, train_neat
from plyforge.tiles.training.heuristic import train_heuristic
from plyforge.tiles.training.td import train_td

__all__ = [
    "Advice",
    "Agent",
    "Arrays",
    "Board",
    "Compression",
    "Endgame",
    "EndgameTable",
    "Evaluation",
    "Evil",
    "EvolvedNetwork",
    "Expectimax",
    "Game",
    "Heuristic",
    "Minimax",
    "Move",
    "MoveAdvice",
    "Network",
    "Outcome",
    "Record",
    "Rules",
    "Solution",
    "Spawner",
    "advise",
    "advise_batch",
    "champion",
    "compare",
    "compress",
    "draw_network",
    "endgame",
    "evaluate",
    "load_model",
    "make_agent",
    "make_spawner",
    "save_model",
    "solve",
    "train_es",
    "train_ga",
    "train_heuristic",
    "train_neat",
    "train_td",
]
