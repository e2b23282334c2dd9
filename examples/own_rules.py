"""Add a third merge rule, and train on it: 1 and 2 make 3, and equal tiles from 3 up double."""

from plyforge import tiles


def merge(front, back):
    return front + back if front + back == 3 or front == back >= 3 else None


rules = tiles.Rules("threes", faces=[1, 2] + [3 * 2**n for n in range(13)], goal=384, merge=merge)
game = tiles.Game(rules, size="3x4", spawn={1: 0.4, 2: 0.4, 3: 0.2})

model = tiles.train_td(game, time="1s").model
for result in tiles.compare(game, ["greedy", model], games=500):
    print(f"{result.agent}: {result.mean_score:,.0f}")
