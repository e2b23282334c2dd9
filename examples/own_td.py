"""The textbook TD(0) learner of afterstates, written with the kit, at compiled speed."""

import sys
import time

from plyforge import tiles
from plyforge.tiles import kit


@kit.compiled
def best_slide(game, weights, board):
    """The best afterstate, its reward, and the sum of that and its value."""
    best, best_reward, best_worth = board, kit.ILLEGAL, 0.0
    for move in range(4):
        after, reward = kit.slide(game, board, move)
        if reward != kit.ILLEGAL:
            worth = reward + kit.value(weights, after)
            if best_reward == kit.ILLEGAL or worth > best_worth:
                best, best_reward, best_worth = after, reward, worth
    return best, best_reward, best_worth


@kit.compiled
def train(game, weights, stream, games, alpha):
    """Returns the points and the moves of all the games."""
    points = moves = 0
    for _ in range(games):
        after, reward, _ = best_slide(game, weights, kit.start(game, stream))
        while reward != kit.ILLEGAL:
            points, moves, previous = points + reward, moves + 1, after
            after, reward, target = best_slide(game, weights, kit.spawn(game, previous, stream))
            kit.update(weights, previous, alpha * (target - kit.value(weights, previous)))
    return points, moves


if __name__ == "__main__":
    games = int(sys.argv[1]) if len(sys.argv) > 1 else 500  # in each of five blocks
    network = kit.new_network("2048", "4x6patt")
    learner = kit.rules("2048"), kit.weights(network), kit.stream(seed=1)
    train(*learner, 0, 0.1)  # compiles
    for block in range(1, 6):
        began = time.perf_counter()
        points, moves = train(*learner, games, 0.1)
        speed = moves / (time.perf_counter() - began)
        print(f"{block * games:7,} games: mean {points / games:7,.0f}, {speed:,.0f} moves/s")
    print(f"Tested: {tiles.evaluate('2048', network, games=200, seed=1).mean_score:,.0f}")
