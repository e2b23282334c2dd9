"""The presets of evolution, and the checks that settings fit together."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from plyforge.core.checks import one_of
from plyforge.core.errors import InputError
from plyforge.settings.evolution import AFTERSTATES, MOVES, Settings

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
    """A preset, with the checked options `given` over it."""
    base = PRESETS[method][one_of("preset", preset or "default", PRESETS[method])]
    scores = given.get("scores", base.scores)
    if scores != base.scores:
        base = dataclasses.replace(base, **(_SCORING_MOVES if scores == MOVES else {"mask": True}))
    share = given.get("population", base.population) / base.population
    counts = {name: getattr(base, name) for name in ("elites", "survivors")}
    scaled: dict[str, Any] = {name: max(round(share * n), 1) for name, n in counts.items()}
    scaled["species"] = min(base.species, round(share * base.population))
    settings = dataclasses.replace(base, **{**scaled, **given})
    for name in scaled:
        if getattr(settings, name) > settings.population:
            raise InputError(
                f"{name} is {getattr(settings, name)}, which is more than the population of "
                f"{settings.population}."
            )
    if settings.elites == settings.population:
        raise InputError("elites is the whole population, which leaves no place for a child.")
    if scores == AFTERSTATES and not settings.mask:
        raise InputError("--no-mask needs --scores moves, since an illegal move has no afterstate.")
    if scores == MOVES and settings.windows != ("board",):
        raise InputError("windows go with --scores afterstates. To score moves, leave them out.")
    return settings
