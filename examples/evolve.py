"""Evolve a 2048 player for two seconds under a fitness of your own, test it, and draw it."""

import plyforge
from plyforge import tiles


def score_with_a_corner(outcome: tiles.Outcome) -> float:
    """The score, and half as much again if the largest tile ended in a corner."""
    top, *_, bottom = outcome.board.rows
    in_corner = outcome.board.max_tile in (top[0], top[-1], bottom[0], bottom[-1])
    return outcome.score * (1.5 if in_corner else 1)


run = tiles.train_es("2048", time="2s", population=100, fitness=score_with_a_corner, seed=1)
for row in plyforge.read_metrics(run.model)[:5]:
    if "generation" in row:
        print(f"Generation {row['generation']}: mean fitness {row['fitness_mean']:,.0f}")

result = tiles.evaluate("2048", run.model, games=100, seed=2)
print(f"The champion's mean score is {result.mean_score:,.0f}")
print("Network:", tiles.draw_network(run.model, run.model.with_suffix(".png")))
