"""Gymnasium and PettingZoo environments. Importing this package registers Gymnasium's."""

from plyforge.core.extras import require_extra

require_extra("envs", "plyforge.envs", "gymnasium", "pettingzoo")

import gymnasium

from plyforge.envs.amazons.aec import AmazonsEnv
from plyforge.envs.amazons.agent import AmazonsAgent
from plyforge.envs.tiles.agent import TilesAgent
from plyforge.envs.tiles.single import TilesEnv
from plyforge.envs.tiles.vector import TilesVectorEnv
from plyforge.tiles.rules import BUILT_IN

__all__ = ["AmazonsAgent", "AmazonsEnv", "TilesAgent", "TilesEnv", "TilesVectorEnv"]

for _name in BUILT_IN:
    gymnasium.register(
        f"plyforge/{_name}-v0",
        entry_point="plyforge.envs:TilesEnv",
        vector_entry_point="plyforge.envs:TilesVectorEnv",
        kwargs={"game": _name},
    )
