"""The settings of an evolution, the presets, and the checks on what a user gives."""

import dataclasses
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from plyforge.core.checks import one_of, real_number, whole_number
from plyforge.core.errors import InputError, quote
from plyforge.core.specs import switch
from plyforge.tiles.evolve.fitness import BUILT_IN_FITNESS, fitness_name
from plyforge.tiles.evolve.inputs import (
    ACTIVATIONS,
    AFTERSTATES,
    ENCODINGS,
    MOST_PATIENCE,
    MOVES,
    SCORES,
    Design,
)
from plyforge.tiles.evolve.perceptron import WINDOWS
from plyforge.tiles.rules import Game

SELECTIONS = ("truncation", "tournament", "roulette")
CROSSOVERS = ("mixed", "points", "arithmetic", "uniform", "none")

_MOST_LAYERS, _WIDEST_LAYER = 4, 128


@dataclass(frozen=True)
class Settings:
    """docs/evolution.md explains each. The defaults are those of the default presets."""

    scores: str = AFTERSTATES
    encoding: str = "levels"
    activation: str = "relu"
    mask: bool = True
    patience: int = 10
    windows: tuple[str, ...] = ("lines",)
    layers: tuple[int, ...] = (16,)
    fitness: str = "score"
    penalty: float = 1000.0
    population: int = 400
    trials: int = 1
    playoffs: int = 0
    shared_seeds: bool = True
    mutation_size: float = 0.07
    mutation_rate: float = 1.0
    elites: int = 2
    survivors: int = 100
    selection: str = "truncation"
    crossover: str = "mixed"
    cuts: int = 2
    learning_rate: float = 0.08
    species: int = 5
    add_link: float = 0.5
    add_unit: float = 0.05

    def design(self, game: Game) -> Design:
        return Design(game, self.scores, self.encoding, self.activation, self.mask, self.patience)


_SHARED = (
    *("scores", "encoding", "activation", "mask", "patience", "fitness", "penalty"),
    *("population", "trials", "playoffs", "shared_seeds", "mutation_size"),
)
_BREEDING = ("mutation_rate", "survivors")
OPTIONS = {
    "ga": (*_SHARED, "windows", "layers", *_BREEDING, "elites", "selection", "crossover", "cuts"),
    "es": (*_SHARED, "windows", "layers", "learning_rate"),
    "neat": (*_SHARED, *_BREEDING, "species", "add_link", "add_unit"),
}

_SCORING_MOVES: dict[str, Any] = {"scores": MOVES, "encoding": "centred", "windows": ("board",)}
_CLASSIC = Settings(
    **_SCORING_MOVES,
    activation="tanh",
    mask=False,
    layers=(10,),
    population=200,
    fitness="tiles",
    trials=3,
    shared_seeds=False,
    mutation_rate=0.2,
    mutation_size=0.3,
    elites=100,
    survivors=40,
)
PRESETS = {
    "ga": {"default": Settings(), "classic": _CLASSIC},
    "es": {"default": Settings(population=500, mutation_size=0.1), "classic": _CLASSIC},
    "neat": {
        "default": Settings(
            population=100, trials=4, survivors=25, mutation_rate=0.5, mutation_size=0.2
        ),
        "classic": _CLASSIC,
    },
}


def choose_settings(method: str, preset: str | None, given: Mapping[str, Any]) -> Settings:
    """A preset, with the user's own choices over it."""
    base = PRESETS[method][one_of("preset", preset or "default", PRESETS[method])]
    chosen = checked_options(method, given)
    scores = chosen.get("scores", base.scores)
    if scores != base.scores:
        base = dataclasses.replace(base, **(_SCORING_MOVES if scores == MOVES else {"mask": True}))
    share = chosen.get("population", base.population) / base.population
    counts = {name: getattr(base, name) for name in ("elites", "survivors")}
    scaled: dict[str, Any] = {name: max(round(share * n), 1) for name, n in counts.items()}
    scaled["species"] = min(base.species, round(share * base.population))
    settings = dataclasses.replace(base, **(scaled | chosen))
    for name in scaled:
        if getattr(settings, name) > settings.population:
            raise InputError(
                f"{name} is {getattr(settings, name)}, which is more than the population of "
                f"{settings.population}."
            )
    if settings.elites == settings.population:
        raise InputError("elites is the whole population, which leaves no place for a child.")
    if scores == AFTERSTATES and not settings.mask:
        raise InputError("mask can be off only with --scores moves: only legal moves have boards.")
    if scores == MOVES and settings.windows != ("board",):
        raise InputError("windows go with --scores afterstates. To score moves, leave them out.")
    return settings


def checked_options(method: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Each value on its own, in the type that `Settings` holds. None stands for "not given"."""
    for name in given.keys() - OPTIONS[method]:
        known = ", ".join(OPTIONS[method])
        raise InputError(f"train_{method} has no option {quote(name)}. Its settings are {known}.")
    return {
        name: _CHECKS[name](name.replace("_", "-"), value)
        for name, value in given.items()
        if value is not None
    }


def own_options(method: str, settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in OPTIONS[method]}


def idle_options(settings: Settings) -> dict[str, str]:
    """The options that the others leave with nothing to do, and why."""
    idle = {}
    if settings.fitness not in BUILT_IN_FITNESS:
        idle["penalty"] = "with your own fitness"
    if settings.mask:
        idle |= dict.fromkeys(("patience", "penalty"), "while illegal moves are masked")
    if settings.crossover not in ("points", "mixed"):
        idle["cuts"] = f"with --crossover {settings.crossover}"
    if not settings.layers:
        idle["activation"] = "with no hidden layer"
    return idle


def _listed(value: Any) -> list[Any]:
    if isinstance(value, str):
        return re.findall(r"[^,\s]+", value)
    return list(value) if isinstance(value, list | tuple) else [value]


def _layers(name: str, value: Any) -> tuple[int, ...]:
    widths = [] if str(value).lower() in ("none", "0") else _listed(value)
    if len(widths) > _MOST_LAYERS:
        raise InputError(f"{name} lists at most {_MOST_LAYERS} widths, such as 32,16.")
    return tuple(whole_number(f"Each of {name}", width, 1, _WIDEST_LAYER) for width in widths)


def _windows(name: str, value: Any) -> tuple[str, ...]:
    return tuple(one_of(f"kind of {name}", kind, WINDOWS) for kind in _listed(value) or [value])


def _choice(*choices: str) -> Callable[[str, Any], str]:
    return lambda name, value: one_of(f"choice for {name}", value, choices)


def _whole(low: int, high: int) -> Callable[[str, Any], int]:
    return functools.partial(whole_number, low=low, high=high)


def _real(low: float, high: float) -> Callable[[str, Any], float]:
    return functools.partial(real_number, low=low, high=high)


_MOST = 10**6
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("mask", "shared_seeds"), lambda name, value: switch(name, str(value))),
    **dict.fromkeys(("mutation_rate", "add_link", "add_unit"), _real(0, 1)),
    **dict.fromkeys(("trials", "survivors", "species"), _whole(1, _MOST)),
    "scores": _choice(*SCORES),
    "encoding": lambda name, value: _choice(*ENCODINGS)(name, str(value).replace("ized", "ised")),
    "activation": _choice(*ACTIVATIONS),
    "patience": _whole(1, MOST_PATIENCE),
    "windows": _windows,
    "layers": _layers,
    "fitness": lambda name, value: fitness_name(value),
    "penalty": _real(0, 1e12),
    "population": _whole(2, _MOST),
    "playoffs": _whole(0, 10),
    "mutation_size": _real(1e-6, 10),
    "elites": _whole(0, _MOST),
    "selection": _choice(*SELECTIONS),
    "crossover": _choice(*CROSSOVERS),
    "cuts": _whole(1, 100),
    "learning_rate": _real(1e-6, 10),
}
