"""How often each search loses in the last moves before 32768, from the same boards.

python benchmarks/late_game.py [--games 1000] [--agents best:depth=3 ...]
"""

import argparse
import bisect
import tempfile
from collections.abc import Iterator
from pathlib import Path

from programs import DEPTH_1, TEST_SEED

from plyforge import records, tiles
from plyforge.core.statistics import rate_interval

TILE = 32768
START_SUM = TILE - 500
AGENTS = (DEPTH_1, "best:depth=3", "best:time=5ms", "expectimax:time=5ms,model=best")


def late_boards(games: int) -> Iterator[tiles.Board]:
    """From each of the network's games that gets so far, the first board with `START_SUM`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.bin")
        tiles.evaluate("2048", DEPTH_1, games, until=TILE, seed=TEST_SEED, save=path)
        for record in records.read(path, "2048"):
            boards = record.boards
            first = bisect.bisect_left(boards, START_SUM, key=lambda board: sum(board.faces))
            if first < len(boards) and not boards[first].is_over:
                yield boards[first]


def is_lost(agent: tiles.Agent, board: tiles.Board, seed: int) -> bool:
    played = tiles.evaluate("2048", agent, 1, start=board, until=TILE, seed=seed, threads=1)
    return not played.reach.get(TILE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000, help="that supply the boards")
    parser.add_argument("--agents", nargs="+", default=AGENTS)
    options = parser.parse_args()
    boards = list(late_boards(options.games))
    print(f"{len(boards):,} of {options.games:,} games reach a sum of {START_SUM:,}", flush=True)
    for spec in options.agents:
        agent = tiles.make_agent("2048", spec)
        lost = sum(is_lost(agent, board, seed) for seed, board in enumerate(boards))
        low, high = rate_interval(lost, len(boards))
        print(f"{spec}: loses {lost / len(boards):.1%} ({low:.1%} to {high:.1%})", flush=True)


if __name__ == "__main__":
    main()
