"""The Game of the Amazons: rules, territory, engines and an arena."""

from plyforge.amazons.advice import advise
from plyforge.amazons.agents.names import make_agent
from plyforge.amazons.analysis import Advice, MoveAdvice
from plyforge.amazons.arena.matches import match
from plyforge.amazons.arena.results import MatchInterrupted, MatchResult
from plyforge.amazons.arena.standings import Standing, TournamentInterrupted, TournamentResult
from plyforge.amazons.arena.tournaments import tournament
from plyforge.amazons.arrays import Arrays, advise_batch
from plyforge.amazons.endgame.solving import Ending, solve
from plyforge.amazons.formats.record import Record
from plyforge.amazons.formats.sgf import read_sgf, write_sgf
from plyforge.amazons.moves import Move, Side, Square
from plyforge.amazons.perft import perft
from plyforge.amazons.players import Agent
from plyforge.amazons.position import Position
from plyforge.amazons.territory import Region, Territory, territory
from plyforge.amazons.training.alphazero import train_alphazero
from plyforge.amazons.training.book import train_book
from plyforge.amazons.training.evaluator import train_evaluator
from plyforge.amazons.training.heuristic import train_heuristic
from plyforge.amazons.zero.examples import Examples
from plyforge.amazons.zero.replay import read_examples

__all__ = [
    "Advice",
    "Agent",
    "Arrays",
    "Ending",
    "Examples",
    "MatchInterrupted",
    "MatchResult",
    "Move",
    "MoveAdvice",
    "Position",
    "Record",
    "Region",
    "Side",
    "Square",
    "Standing",
    "Territory",
    "TournamentInterrupted",
    "TournamentResult",
    "advise",
    "advise_batch",
    "make_agent",
    "match",
    "perft",
    "read_examples",
    "read_sgf",
    "solve",
    "territory",
    "tournament",
    "train_alphazero",
    "train_book",
    "train_evaluator",
    "train_heuristic",
    "write_sgf",
]
