"""Search with an evaluation of your own, compiled, beside the bundled heuristic."""

import numba

from plyforge import tiles


@numba.njit
def snake(ranks):
    """Wants the tiles in falling order along a path that winds from the top left."""
    value, weight = 0.0, 1.0
    for row in range(4):
        for step in range(4):
            value += weight * 2.0 ** ranks[row, 3 - step if row % 2 else step]
            weight *= 0.5
    return 10 * value


agents = [tiles.Expectimax("2048", depth=2, model=snake), "expectimax:depth=2"]
for result in tiles.compare("2048", agents, games=40, seed=1):
    print(f"{result.agent:<20}{result.mean_score:8,.0f}{result.moves_per_second:10,.0f} moves/s")
