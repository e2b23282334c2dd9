"""The models that come with Plyforge."""

import functools
from typing import TYPE_CHECKING, cast

from plyforge.core.errors import ModelError
from plyforge.core.modelfile import BUNDLED
from plyforge.tiles.models import Model, load_model
from plyforge.tiles.rules import BUILT_IN, Game, GameLike, as_game

if TYPE_CHECKING:
    from plyforge.tiles.ntuple.network import Network


def has_champion(game: Game) -> bool:
    return game.size == "4x4" and game.rules == BUILT_IN.get(game.name)


def champion(game: GameLike) -> "Network":
    """The bundled network for 2048 or 2584, on 4x4."""
    game = as_game(game)
    if not has_champion(game):
        raise ModelError(
            f"The bundled networks are for 2048 and 2584 on 4x4, not {game}. "
            "Use the heuristic, or train a network from the start with `plyforge train td`."
        )
    return cast("Network", _bundled(f"{game.name}-ntuple"))


def default_heuristic(game: Game, search: str = "expectimax") -> Model:
    """The weights tuned for a search, which serve any board. A user's rules get those of 2048."""
    return _bundled(f"{game.name if game.name in BUILT_IN else '2048'}-{search}")


def strongest_model(game: Game, search: str = "expectimax") -> Model:
    return champion(game) if has_champion(game) else default_heuristic(game, search)


@functools.cache
def _bundled(name: str) -> Model:
    model = load_model(BUNDLED / f"{name}.safetensors")
    model.name, model.is_shared = "The bundled model", True
    return model
