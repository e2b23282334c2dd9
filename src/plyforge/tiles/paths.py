"""Where each tile goes in a slide, which a GUI needs in order to animate it."""

from collections.abc import Iterator

from plyforge.tiles.board import Board
from plyforge.tiles.mechanics import line_geometry
from plyforge.tiles.rules import Move
from plyforge.tiles.tables import general_mechanics


def tile_paths(board: Board, move: Move) -> Iterator[tuple[int, int]]:
    """Each tile's cell before and after a slide. Merges are read off the slide's result: tiles
    keep their order along a line, and a merge makes a tile larger than both of its parts."""
    after, _ = board.slide(move)
    lines, first, across, along, length = line_geometry(general_mechanics(board.game), move)
    for line in range(lines):
        cells = [first + line * across + step * along for step in range(length)]
        sources = (cell for cell in cells if board.ranks[cell])
        for source, target in zip(sources, cells, strict=False):
            yield source, target
            if after.ranks[target] != board.ranks[source]:
                yield next(sources), target
