"""The searches by plain recursion, with no pruning and no table."""

import functools
import itertools
import math

from reference import tiles

DELAY = 1e-3


def empties(board):
    return [cell for cell, face in enumerate(board) if not face]


def best_slide(game, board, slides, floor, deeper):
    outcomes = tiles.afterstates(game, board).values()
    return max(
        (reward + deeper(after) for after, reward in outcomes), default=floor - DELAY * slides
    )


def expectimax(game, after, slides, value, floor, cutoff=0.0, probability=1.0):
    if slides == 0 or probability < cutoff:
        return max(value(after), floor)
    total = 0
    for (face, odds), cell in itertools.product(game.spawn, empties(after)):
        odds /= len(empties(after))
        deeper = functools.partial(
            expectimax,
            game,
            slides=slides - 1,
            value=value,
            floor=floor,
            cutoff=cutoff,
            probability=probability * odds,
        )
        total += odds * best_slide(game, tiles.place(after, cell, face), slides, floor, deeper)
    return total


def minimax(game, after, slides, value, floor, faces=None, spawner=min):
    if slides == 0:
        return max(value(after), floor)
    return spawner(
        after_spawn(game, tiles.place(after, cell, face), slides, value, floor, faces, spawner)
        for cell in empties(after)
        for face in faces or dict(game.spawn)
    )


def after_spawn(game, board, slides, value, floor, faces=None, spawner=min):
    def deeper(after):
        return minimax(game, after, slides - 1, value, floor, faces, spawner)

    return best_slide(game, board, slides, floor, deeper)


def heuristic_terms(game, board, weights):
    faces = tiles.FACES[game.name]
    level = {0: 0} | {face: math.log2(face / faces[0]) + 1 for face in faces}
    terms = dict.fromkeys(("merges", "smoothness", "monotonicity"), 0)
    for cells in tiles.lines(game, 0) + tiles.lines(game, 3):
        line = [board[cell] for cell in cells]
        for a, b in itertools.pairwise(face for face in line if face):
            terms["merges"] += tiles.merges(game.name, a, b)
            terms["smoothness"] -= abs(level[a] - level[b])
        heights = [level[face] ** weights["monotonicity_power"] for face in line]
        steps = [b - a for a, b in itertools.pairwise(heights)]
        terms["monotonicity"] -= min(
            sum(s for s in steps if s > 0), -sum(s for s in steps if s < 0)
        )
    top = max(board)
    places = [divmod(cell, game.columns) for cell, face in enumerate(board) if face == top]
    corners = itertools.product((0, game.rows - 1), (0, game.columns - 1))
    distance = min(abs(r - y) + abs(c - x) for y, x in corners for r, c in places)
    terms |= {
        "empty": board.count(0),
        "clutter": -sum(level[face] ** weights["clutter_power"] for face in board),
        "corner": -distance * level[top],
        "top_rank": [0, *faces].index(top),
    }
    return {name: weights[name] * term for name, term in terms.items()}


def solution(game):
    """The values of all reachable states and afterstates."""
    states, afters = {}, {}

    def state(board):
        if board not in states:
            outcomes = tiles.afterstates(game, board).values()
            states[board] = max((gain + afterstate(after) for after, gain in outcomes), default=0)
        return states[board]

    def afterstate(board):
        if board not in afters:
            spawns = itertools.product(game.spawn, empties(board))
            total = sum(
                odds * state(tiles.place(board, cell, face)) for (face, odds), cell in spawns
            )
            afters[board] = total / len(empties(board))
        return afters[board]

    for cell, (face, _) in itertools.product(range(game.cells), game.spawn):
        lone = tiles.place((0,) * game.cells, cell, face)
        for other, (second, _) in itertools.product(empties(lone), game.spawn):
            state(tiles.place(lone, other, second))
    return states, afters, state
