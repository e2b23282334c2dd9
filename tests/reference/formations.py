"""An endgame's chances by plain recursion. A board is a tuple of faces, with "x" for a lock."""

import functools

X = "x"


def chances(game, board, target, goal=()):
    """By each allowed move's name."""
    rows, columns, faces = game.rows, game.columns, game.rules.faces
    across = [range(row * columns, (row + 1) * columns) for row in range(rows)]
    down = [range(column, game.cells, columns) for column in range(columns)]
    lines = {"up": down, "left": across}
    lines |= {"down": [line[::-1] for line in down], "right": [line[::-1] for line in across]}

    def slid(before, move):
        after = list(before)
        for line in lines[move]:
            tiles, made = [before[cell] for cell in line if before[cell]], []
            while tiles:
                tile = tiles.pop(0)
                if tiles and X not in (tile, tiles[0]) and tile + tiles[0] in faces:
                    tile += tiles.pop(0)
                made.append(tile)
            for cell, tile in zip(line, made + [0] * len(line), strict=False):
                after[cell] = tile
        stays = all((old == X) == (new == X) for old, new in zip(before, after, strict=True))
        return tuple(after) if stays and tuple(after) != before else None

    def by_move(before):
        afters = {move: slid(before, move) for move in lines}
        return {move: value(after) for move, after in afters.items() if after}

    @functools.cache
    def value(after):
        if any(after[cell] == target for cell in goal or range(game.cells)):
            return 1.0
        empty = [cell for cell in range(game.cells) if not after[cell]]
        return sum(
            odds
            / len(empty)
            * max(by_move((*after[:cell], face, *after[cell + 1 :])).values(), default=0)
            for face, odds in game.spawn
            for cell in empty
        )

    return by_move(tuple(board))
