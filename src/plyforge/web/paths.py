"""Where each tile goes in a slide, which a GUI needs in order to animate it."""

from collections.abc import Iterator

from plyforge.tiles import Board, Move
from plyforge.tiles.mechanics import line_geometry
from plyforge.tiles.tables import general_mechanics


def tile_paths(before: Board, move: Move, after: Board) -> Iterator[tuple[int, int]]:
    """Each tile's cell before and after. It needs no merge rule: tiles keep their order along a
    line, and a merge makes a tile larger than both of its parts."""
    lines, first, across, along, length = line_geometry(general_mechanics(before.game), move)
    for line in range(lines):
        cells = [first + line * across + step * along for step in range(length)]
        sources = (cell for cell in cells if before.ranks[cell])
        for source, target in zip(sources, cells, strict=False):
            yield source, target
            if after.ranks[target] != before.ranks[source]:
                yield next(sources), target
