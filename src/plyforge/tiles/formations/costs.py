"""What a table will take, and refusing one that this machine cannot make."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from plyforge.core.errors import ResourceError
from plyforge.core.memory import available_memory
from plyforge.core.units import format_bytes, format_duration
from plyforge.tiles.formations.backward import window_layers
from plyforge.tiles.formations.census import Census, can_count, rough_count, usual_top
from plyforge.tiles.formations.formation import NAMED, Formation
from plyforge.tiles.formations.index import MOST_CODES, index_size

_SECONDS_EACH = 5e-8  # for an afterstate and one kind of new tile, on one core
_LONGEST_UNSAVED, _LONGEST_SUGGESTED = 3600, 600  # seconds; a stop would lose the first
_LARGEST_LAYER = 1 << 32
_STORED_SHARE = 0.65  # of the chances' bytes, after Zstandard


class Cost(NamedTuple):
    states: int
    seconds: float
    memory: int
    disk: int  # 0 if it is not saved

    def __str__(self) -> str:
        disk = f", and {format_bytes(self.disk)} on disk" if self.disk else ""
        needs = f"{format_duration(self.seconds)}, {format_bytes(self.memory)} of memory{disk}"
        return f"{self.states:,} afterstates, in about {needs}"


class Machine(NamedTuple):
    threads: int
    bits: int = 0  # of a saved chance
    disk: float = math.inf  # free bytes

    def cost(self, census: Census, layers: range) -> Cost:
        game, largest = (
            census.formation.game,
            census.sizes[layers.start :].sum(axis=1).max(initial=0),
        )
        states = census.afterstates(layers.start) - census.afterstates(layers.stop)
        seconds = states * len(game.spawn) * _SECONDS_EACH / self.threads
        memory = 4 * (window_layers(game) + 1) * int(largest) + index_size(census)[1]
        return Cost(states, seconds, memory, round(states * self.bits / 8 * _STORED_SHARE))

    def census(self, formation: Formation, top: int, lowest: int = 0) -> Census:
        """Or an error that gives the size, and a formation that would fit."""
        census = Census(formation, top) if can_count(formation, top) else None
        if census and self._fits(census, lowest, math.inf if self.bits else _LONGEST_UNSAVED):
            return census
        size = f"about {rough_count(formation, top):.0e} afterstates"
        if census:
            size = str(self.cost(census, range(lowest, census.layers)))
        elif rough_count(formation, top) < 1e9:
            size += ", but too many sums of tiles"
        fitting = (each for each in _smaller(formation) if self._suits(each))
        raise ResourceError(
            f"{formation} is too large for this machine: {size}.",
            next((f"{each} would fit." for each in fitting), "Lock more cells."),
        )

    def _fits(self, census: Census, lowest: int, seconds: float) -> bool:
        if index_size(census)[0] > MOST_CODES or census.sizes.sum(axis=1).max() >= _LARGEST_LAYER:
            return False
        cost = self.cost(census, range(lowest, census.layers))
        return (
            cost.seconds <= seconds and cost.memory <= available_memory() and cost.disk <= self.disk
        )

    def _suits(self, formation: Formation) -> bool:
        top = usual_top(formation)
        is_hopeless = (
            rough_count(formation, top) * _SECONDS_EACH > 2 * _LONGEST_SUGGESTED * self.threads
        )
        if is_hopeless or not can_count(formation, top):
            return False
        return self._fits(Census(formation, top), 0, _LONGEST_SUGGESTED)


def _smaller(formation: Formation) -> Iterator[Formation]:
    """On any cell, with ever smaller targets. Few locked cells give way to a usual formation."""
    game, locked = formation.game, formation.locked
    if game.size == "4x4" and len(locked) < len(NAMED["444"]):
        locked = NAMED["L3"]
    for face in reversed(game.rules.faces[: formation.rank]):
        if face > game.spawn[-1][0]:
            yield Formation(game, locked, face)
