"""2048, 2584 and other sliding-tile games. Everything public is named here."""

from plyforge.tiles.advice import Advice, MoveAdvice, advise
from plyforge.tiles.agents import make_agent
from plyforge.tiles.board import Board
from plyforge.tiles.evaluation import Evaluation, compare, evaluate
from plyforge.tiles.models import load_model
from plyforge.tiles.ntuple.network import Network
from plyforge.tiles.ntuple.training import train_td
from plyforge.tiles.protocols import Agent, Spawner
from plyforge.tiles.rules import Game, Move, Rules
from plyforge.tiles.spawners import make_spawner

__all__ = [
    "Advice",
    "Agent",
    "Board",
    "Evaluation",
    "Game",
    "Move",
    "MoveAdvice",
    "Network",
    "Rules",
    "Spawner",
    "advise",
    "compare",
    "evaluate",
    "load_model",
    "make_agent",
    "make_spawner",
    "train_td",
]
