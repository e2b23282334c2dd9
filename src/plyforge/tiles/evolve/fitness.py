"""What a finished game is worth."""

import numbers
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.core.arrays import F64, Struct, Structs
from plyforge.core.errors import TrainingError, quote
from plyforge.core.specs import import_object, names_object
from plyforge.settings.evolution import BUILT_IN_FITNESS, fitness_name, unknown_fitness
from plyforge.tiles.board import Board, from_bytes
from plyforge.tiles.rules import Game
from plyforge.tiles.tables import general_mechanics

Tick = Callable[[], None]  # called often in long work, which it may end with an exception
Fitness = Callable[[Structs, Tick], F64]  # from outcomes, to an array of the same shape

_LARGEST = 1e100  # so that sums stay finite


@dataclass(frozen=True)
class Outcome:
    """How a game ended. A user's fitness function gets one, and returns a number."""

    board: Board
    score: int
    moves: int
    stuck: bool  # the network kept choosing an illegal move


def make_fitness(game: Game, fitness: Any, penalty: float) -> Fitness:
    """A built-in fitness loses `penalty` for a game that ends stuck."""
    if (name := fitness_name(fitness)) in BUILT_IN_FITNESS:
        return lambda outcomes, _: _built_in(game, name, outcomes) - penalty * outcomes["stuck"]
    function = (
        import_object(fitness) if isinstance(fitness, str) and names_object(name) else fitness
    )
    if not callable(function):
        raise unknown_fitness(fitness)

    def of_outcomes(outcomes: Structs, tick: Tick) -> F64:
        values = np.zeros(outcomes.shape)
        for place, outcome in enumerate(outcomes.flat):
            tick()
            values.flat[place] = _call(function, name, game, outcome)
        return values

    return of_outcomes


def _built_in(game: Game, name: str, outcomes: Structs) -> F64:
    if name != "tiles":
        return outcomes[name].astype(float)
    two_largest = np.sort(outcomes["board"][..., : game.cells].astype(np.int32))[..., -2:]
    sums: F64 = general_mechanics(game).faces[two_largest].sum(axis=-1, dtype=float)
    return sums


def _call(function: Callable[[Outcome], Any], name: str, game: Game, outcome: Struct) -> float:
    board, *rest = outcome.item()
    try:
        value = function(Outcome(from_bytes(game, board), *rest))
    except (Exception, SystemExit) as error:
        origin = traceback.extract_tb(error.__traceback__)[-1]
        raise TrainingError(
            f"The fitness function {name} raised {type(error).__name__}: {error} "
            f"({origin.filename}, line {origin.lineno})."
        ) from error
    if not (isinstance(value, numbers.Real | np.bool_) and abs(float(value)) <= _LARGEST):
        raise TrainingError(
            f"The fitness function {name} returned {quote(value)}. It must return a finite number."
        )
    return float(value)
