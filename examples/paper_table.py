"""Table II of Szubert and Jaskowski (2014): three ways to learn 2048 by temporal differences.

Each trains the paper's network of 17 tuples, at the paper's best rate, and plays 1,000 more games.
The paper's figures are means of 30 runs of 500,000 games: `python paper_table.py 500000`.
"""

import sys
import time

from plyforge.tiles import kit

LINES = "0123 4567 89ab cdef 048c 159d 26ae 37bf"
SQUARES = "0145 1256 2367 4589 569a 67ab 89cd 9ade abef"
ACTIONS, STATES, AFTERSTATES = range(3)  # what a method's values are of
# Each method's rate for one weight; and the paper's share of wins, mean score and CPU seconds.
PAPER = {
    "Q-learning": (ACTIONS, 0.005, 0.4980, 20_505, 3_137),
    "TD-state": (STATES, 0.0025, 0.8672, 48_930, 24_335),
    "TD-afterstate": (AFTERSTATES, 0.0025, 0.9062, 51_321, 7_968),
}


@kit.compiled
def expected_value(game, weights, after):
    """The mean value of the states that the next tile can make."""
    total, empty = 0.0, 0
    for cell in range(16):
        if kit.rank(game, after, cell) == 0:
            total += 0.9 * kit.value(weights, kit.place(game, after, cell, 1))
            total += 0.1 * kit.value(weights, kit.place(game, after, cell, 2))
            empty += 1
    return total / empty


@kit.compiled
def best_move(game, networks, method, board):
    """The move and its worth; -1 and 0 if the game is over."""
    best, best_worth = -1, 0.0
    for move in range(4):
        after, reward = kit.slide(game, board, move)
        if reward == kit.ILLEGAL:
            continue
        if method == ACTIONS:
            worth = kit.value(networks[move], board)
        elif method == STATES:
            worth = reward + expected_value(game, networks[0], after)
        else:
            worth = reward + kit.value(networks[0], after)
        if best < 0 or worth > best_worth:
            best, best_worth = move, worth
    return best, best_worth


@kit.compiled
def play(game, networks, method, stream, games, alpha):
    """Returns the share of games that made 2048, and the mean score."""
    wins = points = 0
    for _ in range(games):
        board = kit.start(game, stream)
        move, _ = best_move(game, networks, method, board)
        while move >= 0:
            after, reward = kit.slide(game, board, move)
            following = kit.spawn(game, after, stream)
            next_move, worth = best_move(game, networks, method, following)
            if method == ACTIONS:
                weights, learned, target = networks[move], board, reward + worth
            elif method == STATES:
                rest = kit.value(networks[0], following) if next_move >= 0 else 0.0
                weights, learned, target = networks[0], board, reward + rest
            else:
                weights, learned, target = networks[0], after, worth
            kit.update(weights, learned, alpha * (target - kit.value(weights, learned)))
            board, move, points = following, next_move, points + reward
        wins += max([kit.rank(game, board, cell) for cell in range(16)]) >= 11
    return wins / games, points / games


games, game = int(sys.argv[1]) if len(sys.argv) > 1 else 1000, kit.rules("2048")
print(f"After {games:,} games:")
print("method            wins  paper    score   paper   CPU s   paper")
for name, (method, rate, *paper) in PAPER.items():
    made = [kit.new_network("2048", f"{LINES} {SQUARES}", symmetric=False) for _ in range(4)]
    learner = game, tuple(map(kit.weights, made)), method, kit.stream(seed=1)
    play(*learner, 1, 0.0)  # compiles
    began = time.process_time()
    play(*learner, games, 17 * rate)  # an update is shared among a board's 17 weights
    seconds = time.process_time() - began
    wins, score = play(*learner, 1000, 0.0)
    print(
        f"{name:15}{wins:7.1%}{paper[0]:7.1%}{score:9,.0f}{paper[1]:8,}{seconds:8,.0f}{paper[2]:8,}",
        flush=True,
    )
