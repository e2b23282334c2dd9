"""An n-tuple network: what a board is worth, as a sum of looked-up weights."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plyforge.core.arrays import F32
from plyforge.core.errors import ModelError
from plyforge.core.memory import require_memory, zeros
from plyforge.core.modelfile import copy_mapped, mapping_of
from plyforge.core.pickling import Picklable
from plyforge.tiles.board import Board, to_bytes
from plyforge.tiles.formats.metadata import require_models_game
from plyforge.tiles.mechanics import RANKS
from plyforge.tiles.ntuple.layout import Layout
from plyforge.tiles.ntuple.lookup import MAX_FEATURES, Lookup, value_boards
from plyforge.tiles.ntuple.patterns import Pattern
from plyforge.tiles.rules import Game


@dataclass(eq=False, repr=False)
class Network(Picklable):
    """A trained n-tuple network, from `load_model`. Pass it wherever an agent is asked for."""

    game: Game
    _layout: Layout
    _weights: F32  # [stage, index]
    _bias: float = 0.0
    stages: tuple[int, ...] = ()  # the tiles at which a further set of weights takes over
    _name: str = "The model"
    metadata: dict[str, str] = field(default_factory=dict)

    @property
    def patterns(self) -> tuple[Pattern, ...]:
        return self._layout.patterns

    def value(self, afterstate: Board) -> float:
        """The score still to come, on a board that has just been slid."""
        return self.values([afterstate])[0]

    def values(self, afterstates: Sequence[Board]) -> list[float]:
        for game in {board.game for board in afterstates}:
            require_models_game(self._name, self.game, game)
        values = np.zeros(len(afterstates))
        if afterstates:
            boards = np.stack([to_bytes(board) for board in afterstates])
            value_boards(self._lookup, boards, np.zeros(MAX_FEATURES, np.uint32), values)
        self._require_numbers(float(values.sum()))
        return [*map(float, values)]

    def __repr__(self) -> str:
        return f"<Network for {self.game}, {len(self.patterns)} patterns>"

    def __getstate__(self) -> dict[str, Any]:
        if mapping_of(self._weights) is not None:  # its copy will count as checked
            self._require_numbers(float(self._weights.min()) + float(self._weights.max()))
        return super().__getstate__()

    @functools.cached_property
    def _lookup(self) -> Lookup:
        """For a few boards: the weights are read where they are, which may be on disk."""
        layout = self._layout
        thresholds = [self.game.rules.rank(tile) for tile in self.stages]
        return Lookup(
            weights=self._weights,
            features=len(layout.features),
            bias=float(self._bias),
            stage_of_rank=np.searchsorted(thresholds, np.arange(RANKS), "right").astype(np.int64),
            ranks=layout.ranks,
            mask=layout.mask,
            terms=layout.terms(),
            recipes=layout.recipes(),
        )

    def _resident_lookup(self) -> Lookup:
        """For many boards: the weights are first moved to huge pages."""
        if mapping_of(self._weights) is not None:
            require_memory(self._weights.nbytes, self._name, "Close other programs.")
            weights = zeros(self._weights.shape, np.float32)
            copy_mapped(self._weights, weights)
            self._require_numbers(float(weights.min()) + float(weights.max()))
            self._weights = weights
            self._lookup = self._lookup._replace(weights=weights)
        return self._lookup

    def _require_numbers(self, total: float) -> None:
        if not math.isfinite(total):
            raise ModelError(f"{self._name} is damaged: some of its weights are not numbers.")
