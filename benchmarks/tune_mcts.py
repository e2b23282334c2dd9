"""Tune the constants of the Amazons search by self-play, with SPSA (Spall, 1992).

Each step plays a pair of games between two nearby sets of constants, and leans towards the winner.
The result is the default of `SearchParams`, in amazons/mcts/search.py.

python benchmarks/tune_mcts.py --pairs 3000
"""

import argparse
import math

import numpy as np

from plyforge.amazons import Position
from plyforge.amazons.arena.openings import openings
from plyforge.amazons.evaluation.models import load_evaluator
from plyforge.amazons.mcts.search import SearchParams
from plyforge.amazons.mcts.searcher import Searcher

SPREAD = 0.45  # of the two players' constants around the centre, as a logarithm
FIRST_RATE = 0.04
DECIDED = 0.97  # a game stops once both searchers give one player this chance


def first_wins(searchers: list[Searcher], position: Position, nodes: int) -> bool:
    chances = [0.5, 0.5]  # the first searcher's, as each of them sees it
    turn = 0
    while not position.is_over:
        searchers[turn].search(position, nodes, math.inf)
        (best,) = searchers[turn].ranking(1)
        chances[turn] = 1 - best.value if turn else best.value
        if min(chances) > DECIDED or max(chances) < 1 - DECIDED:
            return chances[0] > 0.5
        position, turn = position.play(best.move), 1 - turn
    return turn == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=3000)
    parser.add_argument("--nodes", type=int, default=10_000, help="evaluations for each move")
    parser.add_argument("--size", type=int, default=8)
    parser.add_argument("--model", default="classic")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    weights, chance = load_evaluator(options.model), np.random.default_rng(options.seed)
    starts = openings(Position.start(options.size), 2, options.seed)
    centre = np.log(SearchParams())
    for pair, start in zip(range(1, options.pairs + 1), starts, strict=False):
        direction = chance.choice([-1, 1], len(centre))
        both = (
            SearchParams(*np.exp(centre + sign * SPREAD * direction).tolist()) for sign in (1, -1)
        )
        searchers = [Searcher(weights, params, 1, 4 << 20) for params in both]
        lead = first_wins(searchers, start, options.nodes) - first_wins(
            searchers[::-1], start, options.nodes
        )
        centre += FIRST_RATE * (1 - 0.8 * pair / options.pairs) * lead * direction
        if pair % 100 == 0 or pair == options.pairs:
            named = zip(SearchParams._fields, np.exp(centre), strict=True)
            print(pair, *(f"{name}={value:.3g}" for name, value in named), flush=True)


if __name__ == "__main__":
    main()
