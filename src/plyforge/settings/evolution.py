"""The settings of `train ga`, `es` and `neat`. docs/evolution.md explains each."""

import dataclasses
import re
from dataclasses import dataclass
from typing import Any

from plyforge.core.checks import one_of, whole_number
from plyforge.core.errors import InputError, quote
from plyforge.core.options import Options, choice, option, real, seed_option, whole
from plyforge.core.specs import switch
from plyforge.settings.td import MOST_RANKS

MOVES, AFTERSTATES = SCORES = ("moves", "afterstates")
ENCODINGS = ("faces", "ranks", "normalised", "centred", "one-hot", "levels")
ACTIVATIONS = ("relu", "tanh", "sigmoid")
WINDOWS = ("board", "lines", "squares")
MOST_PATIENCE = MOST_RANKS  # a network reads it as it reads a rank
BUILT_IN_FITNESS = ("score", "tiles", "moves")
SELECTIONS = ("truncation", "tournament", "roulette")
CROSSOVERS = ("mixed", "points", "arithmetic", "uniform", "none")

_MOST_LAYERS, _WIDEST_LAYER, _MOST = 4, 128, 10**6
_GA, _ES, _NEAT = ("ga",), ("es",), ("neat",)


def fitness_name(fitness: Any) -> str:
    if callable(fitness):
        named = fitness if hasattr(fitness, "__qualname__") else type(fitness)
        return f"{named.__module__}:{named.__qualname__}"
    if isinstance(fitness, str) and ":" in fitness:
        return fitness
    if str(fitness).lower() in BUILT_IN_FITNESS:
        return str(fitness).lower()
    raise unknown_fitness(fitness)


def unknown_fitness(fitness: Any) -> InputError:
    return InputError(
        f"{quote(fitness)} is not a fitness. Choose {', '.join(BUILT_IN_FITNESS)}, "
        "or give a function as package.module:function."
    )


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


def _encoding(name: str, value: Any) -> Any:
    return choice(*ENCODINGS)(name, str(value).replace("ized", "ised"))


def _switch(name: str, value: Any) -> bool:
    return switch(name, str(value))


@dataclass(frozen=True)
class Settings:
    """The defaults are those of the default preset for `ga`."""

    scores: str = option(
        AFTERSTATES, choice(*SCORES), "WHAT", "moves (an output for each), or afterstates."
    )
    encoding: str = option("levels", _encoding, "E", f"Of a cell: {', '.join(ENCODINGS)}.")
    activation: str = option("relu", choice(*ACTIVATIONS), "A", "relu, tanh or sigmoid.")
    mask: bool = option(True, _switch, "", "Whether illegal moves are hidden from the choice.")
    patience: int = option(
        10, whole(1, MOST_PATIENCE), "N", "Unmasked, this many illegal choices in a row end a game."
    )
    windows: tuple[str, ...] = option(
        ("lines",),
        _windows,
        "KIND,...",
        "The parts of an afterstate that have layers: lines, squares, board.",
        trainers=_GA + _ES,
    )
    layers: tuple[int, ...] = option(
        (16,), _layers, "N,...", "The hidden layers' widths, or none.", trainers=_GA + _ES
    )
    fitness: str = option(
        "score",
        lambda name, fitness: fitness_name(fitness),
        "F",
        "score, tiles (the two largest), moves, or package.module:function.",
    )
    penalty: float = option(
        1000.0, real(0, 1e12), "X", "What getting stuck costs in a built-in fitness."
    )
    population: int = option(400, whole(2, _MOST), "N", "Networks in a generation.")
    trials: int = option(1, whole(1, _MOST), "N", "Games for each of them.")
    playoffs: int = option(
        0, whole(0, 10), "N", "Rounds in which the better half plays as many games again."
    )
    shared_seeds: bool = option(
        True, _switch, "", "Whether a generation's members get the same deals."
    )
    mutation_size: float = option(
        0.07, real(1e-6, 10), "X", "The standard deviation of a change to a weight."
    )
    mutation_rate: float = option(
        1.0, real(0, 1), "P", "The chance that a child's weight changes.", trainers=_GA + _NEAT
    )
    survivors: int = option(
        100, whole(1, _MOST), "N", "How many of the fittest may breed.", trainers=_GA + _NEAT
    )
    elites: int = option(
        2, whole(0, _MOST), "N", "How many of the fittest go on unchanged.", trainers=_GA
    )
    selection: str = option(
        "truncation",
        choice(*SELECTIONS),
        "S",
        "Among the survivors: truncation, tournament or roulette.",
        trainers=_GA,
    )
    crossover: str = option(
        "mixed",
        choice(*CROSSOVERS),
        "C",
        "points, arithmetic, mixed (both), uniform or none.",
        trainers=_GA,
    )
    cuts: int = option(2, whole(1, 100), "N", "The n of n-point crossover.", trainers=_GA)
    learning_rate: float = option(
        0.08, real(1e-6, 10), "X", "The size of the first steps of the centre.", trainers=_ES
    )
    species: int = option(5, whole(1, _MOST), "N", "How many to aim for.", trainers=_NEAT)
    add_link: float = option(
        0.5, real(0, 1), "P", "The chance that a child gains a link.", trainers=_NEAT
    )
    add_unit: float = option(
        0.05, real(0, 1), "P", "The chance that a child gains a hidden unit.", trainers=_NEAT
    )
    seed: int = seed_option(may_change=False)
    target_fitness: float | None = option(
        None, real(-1e100, 1e100), "F", "Stop early once the champion is this fit.", may_change=True
    )


def _unused(settings: Settings) -> dict[str, str]:
    unused = {}
    if settings.fitness not in BUILT_IN_FITNESS:
        unused["penalty"] = "with your own fitness"
    if settings.mask:
        unused |= dict.fromkeys(("patience", "penalty"), "while illegal moves are masked")
    if settings.crossover not in ("points", "mixed"):
        unused["cuts"] = f"with --crossover {settings.crossover}"
    if not settings.layers:
        unused["activation"] = "with no hidden layer"
    return unused


_SET_BY_PRESET = {field.name for field in dataclasses.fields(Settings)} - {"seed", "target_fitness"}
OPTIONS = {name: Options(name, Settings, _SET_BY_PRESET, _unused) for name in _GA + _ES + _NEAT}
