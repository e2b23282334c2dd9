"""The settings of `train alphazero`. docs/alphazero.md explains each."""

import functools
from dataclasses import dataclass
from typing import Any

from plyforge.core.checks import whole_number
from plyforge.core.errors import InputError
from plyforge.core.options import REQUIRED, Options, choice, option, real, seed_option, whole
from plyforge.core.specs import model_name

SEARCHES = ("gumbel", "puct")
CHANNEL_STEP = 16  # the floats in a vector of the compiled network

_changeable = functools.partial(option, may_change=True)


def _channels(name: str, channels: Any) -> int:
    if (count := whole_number(name, channels, CHANNEL_STEP, 512)) % CHANNEL_STEP:
        raise InputError(f"{name} must be a multiple of {CHANNEL_STEP}, not {count}.")
    return count


def _network_name(name: str, network: Any) -> str:
    kind = type(network)
    return network if isinstance(network, str) else f"{kind.__module__}:{kind.__qualname__}"


@dataclass(frozen=True)
class Settings:
    blocks: int = option(REQUIRED, whole(1, 40), "N", "Residual blocks.")
    channels: int = option(REQUIRED, _channels, "N", f"Their width, a multiple of {CHANNEL_STEP}.")
    sims: int = _changeable(REQUIRED, whole(2, 10_000), "N", "Network evaluations for each move.")
    iteration_games: int = _changeable(
        REQUIRED,
        whole(1, 10**6),
        "N",
        "Games between two trainings.  [default: to suit the budget]",
    )
    arena_games: int = _changeable(
        REQUIRED,
        lambda name, games: -(-whole_number(name, games, 0, 10**4) // 2) * 2,  # whole pairs
        "N",
        "Games that test each new network; with 0, every one is accepted.",
    )
    search: str = _changeable(
        "gumbel", choice(*SEARCHES), "gumbel|puct", "The search in self-play."
    )
    window: int = _changeable(20, whole(1, 10**4), "N", "Iterations whose examples are kept.")
    learning_rate: float = _changeable(0.004, real(1e-9, 1e9), "R", "The highest learning rate.")
    reuse: float = _changeable(
        2.0, real(0.01, 100), "X", "How often an example is used, on average."
    )
    batch: int = _changeable(64, whole(1, 4096), "N", "Examples in each step of training.")
    bootstrap_share: float = _changeable(
        0.0,
        real(0, 1),
        "S",
        "The share of the budget, from 0 to 1, for the engine's games.",
    )
    network: str | None = _changeable(
        None, _network_name, "MODULE:OBJECT", "A torch.nn.Module of your own, as the trunk."
    )
    init: str | None = option(
        None, model_name, "MODEL", "Start from this network: a path, or best for a bundled one."
    )
    seed: int = seed_option(may_change=True)


def _unused(settings: Settings) -> dict[str, str]:
    return dict.fromkeys(("blocks", "channels"), "with --network") if settings.network else {}


OPTIONS = Options("alphazero", Settings, ("blocks", "channels", "sims"), _unused)
