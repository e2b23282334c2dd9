"""An Amazons evaluation of your own, inside the engine's search and inside alpha-beta."""

import numpy as np

from plyforge import amazons
from plyforge.amazons import kit


def territory(position):
    """Who gets to each square first, by queen's moves and by king's, for the side to move."""
    queens = position.queen_distances(0), position.queen_distances(1)
    kings = position.king_distances(0), position.king_distances(1)
    lead = 0
    for rank in range(position.size):
        for file in range(position.size):
            for mine, theirs in (queens, kings):
                lead += np.sign(theirs[rank, file] - mine[rank, file])
    return lead + 0.2 * (position.mobility(0).min() - position.mobility(1).min())


if __name__ == "__main__":
    print("After d1-d7/g7:", territory(kit.view(amazons.Position.start().play("d1-d7/g7"))))
    for search in ("mcts:nodes=20000", "alphabeta:depth=2"):
        agent = amazons.make_agent(search, model=territory)
        result = amazons.match(agent, "greedy", games=20, seed=1)
        print(f"In {search}, it wins {result.score:.0%} against greedy")
