"""Compare an agent of your own with the baselines, on the same seeds.

From this folder, it also works as `plyforge eval 2048 own_agent:KeepSpace`.
"""

from plyforge import tiles


class KeepSpace:
    """Slides so as to leave the most empty cells."""

    def choose(self, board):
        outcomes = board.afterstates()
        return max(outcomes, key=lambda move: len(outcomes[move][0].empty_cells()))


if __name__ == "__main__":
    for result in tiles.compare("2048", ["random", "greedy", KeepSpace()], games=50, seed=1):
        low, high = result.difference_ci95
        print(f"{result.agent:<10}{result.mean_score:7,.0f}   gain {low:+,.0f} to {high:+,.0f}")
