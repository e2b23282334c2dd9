"""How well the chances that `advise` states match games played out.

python benchmarks/chances.py 2048 [--model FILE]
"""

import argparse
import random
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from plyforge import records, tiles


def positions(game: str, network: tiles.Network, each: int) -> dict[int, list[tiles.Board]]:
    """Boards from the network's own games, as many for each largest tile from half the goal up."""
    by_tile, chance = defaultdict(list), random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        tiles.evaluate(game, network, 24, seed=7, save=Path(folder, "games.bin"))
        for record in records.read(Path(folder, "games.bin"), game):
            for board in record.boards[:-1:53]:
                by_tile[board.max_tile].append(board)
    large = sorted(tile for tile in by_tile if 2 * tile >= network.game.rules.goal)
    return {tile: chance.sample(by_tile[tile], min(each, len(by_tile[tile]))) for tile in large}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--model", help="by default, the bundled network")
    parser.add_argument("--positions", type=int, default=6, help="for each largest tile")
    parser.add_argument("--games", type=int, default=1000, help="played out after each move")
    options = parser.parse_args()
    network = tiles.load_model(options.model) if options.model else tiles.champion(options.game)
    playouts = {"games": options.games, "playout_agent": network, "seed": 1}
    all_best, all_others = [], []
    for tile, boards in positions(options.game, network, options.positions).items():
        best, others = [], []
        for board in boards:
            stated = tiles.advise(board) if options.model is None else tiles.advise(board, network)
            if stated.chance_tile is None:
                continue
            played = tiles.advise(board, network, reach=stated.chance_tile, **playouts)
            truth = {entry.move: entry.chance for entry in played.moves}
            errors = [100 * abs(entry.chance - truth[entry.move]) for entry in stated.moves]
            best, others = best + errors[:1], others + errors[1:]
        if best:
            print(f"{tile:>8}  best move {mean(best):4.1f}  others {mean(others):4.1f}", flush=True)
        all_best, all_others = all_best + best, all_others + others
    print(
        f"Mean error in points, in {len(all_best)} positions: {mean(all_best):.1f} for the best "
        f"move, and {mean(all_best + all_others):.1f} over all moves"
    )


if __name__ == "__main__":
    main()
