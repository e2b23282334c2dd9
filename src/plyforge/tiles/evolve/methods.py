"""What an evolutionary method supplies. It draws only on the generators that it is given."""

from collections.abc import Mapping
from typing import Any, Protocol

from numpy.random import Generator
from numpy.typing import NDArray

from plyforge.core.arrays import F64
from plyforge.settings.evolution import Settings
from plyforge.tiles.evolve.inputs import Design
from plyforge.tiles.evolve.network import Individual
from plyforge.tiles.rules import Game

Tensors = Mapping[str, NDArray[Any]]


def make_design(game: Game, settings: Settings) -> Design:
    return Design(
        game,
        settings.scores,
        settings.encoding,
        settings.activation,
        settings.mask,
        settings.patience,
    )


class Method(Protocol):
    population: list[Individual]

    def __init__(self, design: Design, settings: Settings, random: Generator) -> None:
        """Make the first generation."""

    def challenger(self, fitness: F64, generation: int) -> Individual:
        """This generation's candidate for champion."""

    def figures(self) -> dict[str, float]:
        """For the log. `diversity` is a weight's standard deviation, averaged over the links."""

    def breed(self, fitness: F64, generation: int, random: Generator) -> None:
        """Replace the population with the next."""

    def state(self) -> Tensors:
        """All that `restore` needs."""

    def restore(self, state: Tensors) -> None:
        """Go on from a checkpoint. A damaged one may raise ValueError, LookupError or TypeError."""
