"""A formation's exact chances, as a model."""

import collections
import functools
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from plyforge.core.arrays import I64, U32
from plyforge.core.checks import whole_number
from plyforge.core.errors import ModelError
from plyforge.core.jsontext import parse_json
from plyforge.core.memory import require_memory
from plyforge.core.modelfile import Contents, Part, Tensors, parsing
from plyforge.tiles.agent import BuiltInAgent
from plyforge.tiles.agents.names import make_agent
from plyforge.tiles.board import Board
from plyforge.tiles.formations.agent import TableAgent
from plyforge.tiles.formations.backward import CERTAIN, UNKNOWN
from plyforge.tiles.formations.blocks import BLOCK, EXACT_BITS, chunk_of, unpacked
from plyforge.tiles.formations.census import Census, can_count
from plyforge.tiles.formations.formation import Formation, Placement
from plyforge.tiles.formations.index import MOST_CODES, Index, index_size, locate_moves, new_index
from plyforge.tiles.formations.lines import BLOCKED, CHANGES, WINS, sum_unit
from plyforge.tiles.formats.metadata import require_models_game
from plyforge.tiles.models import Model, NewerFormat
from plyforge.tiles.rules import Game, Move, format_spawn

_LAYOUT = "1"  # the order of the index, and the form of a block
_MOST_MAPPED = 16  # parts at a time


class EndgameTable(Model):
    """`tiles.endgame` makes one. It holds layers, from the highest down, as numbered blocks."""

    kind, noun = "endgame", "an endgame table"

    def __init__(self, census: Census, bits: int, layers: range) -> None:
        super().__init__(census.formation.game)
        self.formation, self.census, self.bits, self.layers = census.formation, census, bits, layers
        self.parts: dict[int, Tensors] = {}  # chunks, by their first block
        self.tail, self.tail_start = chunk_of([]), 0  # the last chunk, in the model's own file

    @classmethod
    def decode(cls, game: Game, contents: Contents) -> Self:
        facts = contents.metadata
        if facts["layout"] != _LAYOUT:
            raise NewerFormat("layout", facts["layout"])
        formation, stored = described_formation(game, facts), parse_json(facts["table"])
        top = whole_number("top", stored["top"], formation.rank - 1, len(game.rules.faces))
        if (
            not can_count(formation, top)
            or index_size(census := Census(formation, top))[0] > MOST_CODES
        ):
            raise ValueError("its formation is too large")
        lowest, end = (whole_number("A layer", at, 0, census.layers) for at in stored["layers"])
        table = cls(census, whole_number("bits", stored["bits"], 8, EXACT_BITS), range(lowest, end))
        table.parts = {int(first): part for first, part in contents.parts.items()}
        table.tail = contents.tensors
        table.tail_start = table.blocks - (len(table.tail["bounds"]) - 1)
        if min([table.tail_start, *table.parts]) != 0:
            raise ValueError("it lacks some blocks")
        return table

    def encode(self) -> Contents:
        formation, layers = self.formation, [self.layers.start, self.layers.stop]
        cells = {"locked": formation.locked, "goal": formation.goal if formation.has_goal else []}
        metadata = {
            "layout": _LAYOUT,
            "formation": json.dumps({**cells, "target": formation.target}),
            "table": json.dumps({"top": self.census.top, "bits": self.bits, "layers": layers}),
        }
        return Contents(metadata, self.tail, {str(at): part for at, part in self.parts.items()})

    def describe(self) -> dict[str, Any]:
        facts = {"name": str(self.formation), "states": self.states, "whole": self.is_whole}
        return {**self.metadata, **facts}

    def agent(
        self, game: Game, depth: int | None = None, time: float | None = None
    ) -> BuiltInAgent:
        self.check_game(game)
        return TableAgent([self], make_agent(game, "best"))

    def fits(self, game: Game) -> bool:
        """Other odds would give other chances. An oblong board may be turned."""
        is_same = (game.rules, game.spawn) == (self.game.rules, self.game.spawn)
        return is_same and bool(self.formation.placements(game))

    def check_game(self, game: Game) -> None:
        if self.fits(game):
            return
        if game.rules != self.game.rules or not self.formation.placements(game):
            require_models_game(self.name, self.game, game)
        own, other = format_spawn(self.game), format_spawn(game)
        raise ModelError(f"{self.name} is a table for the spawn odds {own}, not for {other}.")

    @property
    def is_whole(self) -> bool:
        return len(self.layers) == self.census.layers

    @property
    def states(self) -> int:
        """How many afterstates were valued for it."""
        return self.census.afterstates(self.layers.start)

    @property
    def blocks(self) -> int:
        return int(self._first_blocks[self.layers.start])

    def chances(self, board: Board) -> dict[Move, float] | None:
        """The chance of each move that keeps the formation; or None for a board outside the table.

        The locked cells must hold the target or larger tiles, which are not about to merge.
        """
        found = self.find(board)
        return found[1] if found else None

    def find(self, board: Board) -> tuple[Placement, dict[Move, float]] | None:
        """The same, and how the formation lies on the board."""
        self.check_game(board.game)
        for placement in self.formation.placements_on(board.game, board.ranks, self._large_ranks)[
            :1
        ]:
            locks = [board.ranks[placement.cells[cell]] for cell in self.formation.locked]
            found = self.look_up(board.ranks, placement)
            if found is not None and _stay_apart(board, locks):
                return placement, found
        return None

    def look_up(self, ranks: Sequence[int], placement: Placement) -> dict[Move, float] | None:
        """The same for one placement, whatever is in its locked cells."""
        formation, own = self.formation, [ranks[cell] for cell in placement.cells]
        for cell in formation.locked:
            own[cell] = 0
        if max(own) > self.census.top or formation.is_made(own):
            return None
        layer = sum(map(self.game.rules.face, own)) // sum_unit(self.game)
        if layer not in self.layers:
            return None
        index, found, chances = self.index, np.zeros((4, 2), np.int64), {}
        starts = np.empty(len(index.runs) + 1, np.uint32)
        locate_moves(index, layer, starts, index.origins + own @ index.weights, found)
        for move, (flags, place) in zip(placement.moves, found.tolist(), strict=True):
            if flags == CHANGES:
                block, at = divmod(place, BLOCK)
                chances[move] = int(self._read(layer, block, slice(at, at + 1))[0])
            elif flags & (CHANGES | BLOCKED) == CHANGES:
                chances[move] = CERTAIN if flags & WINS else UNKNOWN
        if UNKNOWN in chances.values():
            return None
        return {move: chances[move] / CERTAIN for move in sorted(chances)}

    def read_layer(self, layer: int, into: U32) -> None:
        for block, first in enumerate(range(0, self._sizes[layer], BLOCK)):
            chances = self._read(layer, block, slice(None))
            into[first : first + len(chances)] = chances

    @functools.cached_property
    def index(self) -> Index:
        require_memory(index_size(self.census)[1], f"{self.name}'s index", "Close other programs.")
        return new_index(self.census)

    @functools.cached_property
    def _sizes(self) -> I64:
        return self.census.layer_sizes

    @functools.cached_property
    def _first_blocks(self) -> I64:
        """[layer]: how many blocks it and the higher ones have; and then 0."""
        blocks = -(-self._sizes[: self.layers.stop] // BLOCK)
        return np.append(blocks[::-1].cumsum()[::-1], 0)

    @functools.cached_property
    def _large_ranks(self) -> set[int]:
        return self.formation.large_ranks()

    @functools.cached_property
    def _mapped(self) -> Callable[[int], Tensors]:
        """A part's blocks check themselves, so a look-up reads only its own."""
        parts = self.parts

        @functools.lru_cache(_MOST_MAPPED)
        def mapped(first: int) -> Tensors:
            part = parts[first]
            return part.read(verify=False) if isinstance(part, Part) else part

        return mapped

    def _read(self, layer: int, block: int, wanted: slice) -> U32:
        number, chunk, first = (
            int(self._first_blocks[layer + 1]) + block,
            self.tail,
            self.tail_start,
        )
        if number < first:
            first = max(at for at in self.parts if at <= number)
            chunk = self._mapped(first)
        with parsing(Path(self.name)):
            start, end = chunk["bounds"][number - first : number - first + 2].tolist()
            count = min(int(self._sizes[layer]) - block * BLOCK, BLOCK)
            return unpacked(chunk["frames"][start:end], count, self.bits, wanted)


def described_formation(game: Game, metadata: Mapping[str, str]) -> Formation:
    stored = parse_json(metadata["formation"])
    return Formation(game, stored["locked"], stored["target"], stored["goal"])


def _stay_apart(board: Board, locks: list[int]) -> bool:
    """Whether every slide leaves each of these tiles as it is."""
    needed, slid = collections.Counter(locks), board.afterstates().values()
    return all(needed <= collections.Counter(after.ranks) for after, _ in slid)
