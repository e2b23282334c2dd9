"""An evolved network, one link at a time, on tuples of face values."""

import math

from plyforge.tiles.rules import highest_rank

from reference import tiles

ACTIVATIONS = {
    "relu": lambda x: max(x, 0),
    "tanh": math.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * math.tanh(x / 2),
}


def cell_inputs(design, board):
    game = design.game
    ranks, goal = [*map(game.rules.rank, board)], game.rules.rank(game.rules.goal)
    last = min(goal + 3, highest_rank(game))
    unit = min(goal, highest_rank(game)) / 2
    encode = {
        "faces": lambda rank: [game.rules.face(rank)],
        "ranks": lambda rank: [rank],
        "normalised": lambda rank: [rank / max(*ranks, 1)],
        "centred": lambda rank: [((rank or -5) - 3) / 2 / max(*ranks, 1)],
        "one-hot": lambda rank: [min(rank, last) == known for known in range(last + 1)],
        "levels": lambda rank: [rank == 0, rank / unit, (rank / unit) ** 2],
    }[design.encoding]
    return [value for rank in ranks for value in encode(rank)]


def pair_inputs(game, board):
    rows, columns = game.rows, game.columns
    pairs = [
        (r * columns + c, r * columns + c + 1) for r in range(rows) for c in range(columns - 1)
    ]
    pairs += [(cell, cell + columns) for cell in range((rows - 1) * columns)]
    inputs = []
    for a, b in ((board[first], board[second]) for first, second in pairs):
        if not (a and b):
            inputs += [0, 0]
        elif tiles.merges(game.name, a, b):
            inputs += [1, 0]
        else:
            inputs += [0, min(abs(game.rules.rank(a) - game.rules.rank(b)), 12) ** 0.5 / 2]
    return inputs


def outputs(individual, inputs):
    topology, weights = individual
    nodes, design = dict(enumerate([1, *inputs])), topology.design
    links = list(zip(topology.links.tolist(), weights.tolist(), strict=True))

    def total(node):
        return sum(weight * nodes[source] for (source, target), weight in links if target == node)

    first = len(nodes)
    for node in range(first + design.outputs, topology.nodes):
        nodes[node] = ACTIVATIONS[design.activation](total(node))
    return [total(first + output) for output in range(design.outputs)]


def images(game, board):
    grid = [board[row * game.columns : (row + 1) * game.columns] for row in range(game.rows)]
    grids = [grid, list(zip(*grid, strict=True))] if game.rows == game.columns else [grid]
    steps = [(down, across) for down in (1, -1) for across in (1, -1)]
    return [sum((row[::across] for row in g[::down]), ()) for g in grids for down, across in steps]


def afterstate_value(individual, board):
    design = individual.topology.design
    return 16 * sum(
        outputs(individual, cell_inputs(design, image) + pair_inputs(design.game, image))[0]
        for image in images(design.game, board)
    )


def judge(individual, board):
    """The legal moves' values, and whether the network gets stuck."""
    design = individual.topology.design
    legal = tiles.afterstates(design.game, board)
    if design.scores == "afterstates":
        return {
            m: r + afterstate_value(individual, after) for m, (after, r) in legal.items()
        }, False
    for stuck in range(design.patience):
        flags = [0 if move in legal else -1 for move in range(4)]
        values = outputs(individual, [*cell_inputs(design, board), stuck, *flags])
        if found := design.mask or values.index(max(values)) in legal:
            break
    return {move: values[move] for move in legal}, bool(legal) and not found


def play(individual, seed, number):
    """The last board, the score, the moves, and whether the network got stuck."""
    game, stream = individual.topology.design.game, tiles.Stream(seed, number)
    board, score, moves = tiles.deal(game, stream), 0, 0
    while True:
        values, stuck = judge(individual, board)
        if stuck or not values:
            return board, score, moves, stuck
        after, reward = tiles.afterstates(game, board)[max(values, key=values.get)]
        board, score, moves = tiles.spawn(game, after, stream), score + reward, moves + 1
