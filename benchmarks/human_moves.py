"""How often an agent's first choice is the move that a recorded game's winner played.

python benchmarks/human_moves.py FILE best:nodes=20000

Where a file names no winner, the side that was to move is taken to have resigned.
"""

import argparse

from plyforge import amazons, records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take one position in so many")
    options = parser.parse_args()
    games = [game for game in records.read(options.file) if isinstance(game, amazons.Record)]
    played = [
        (position, move)
        for game in games
        for position, move in zip(game.positions, game.moves, strict=False)
        if position.turn is (game.winner or game.final.turn.other)
    ][:: options.every]
    for name in options.agents:
        agent = amazons.make_agent(name, played[0][0].size, threads=1)
        same = sum(
            amazons.advise(position, agent, count=1).best == move for position, move in played
        )
        print(f"{name}: {same / len(played):.1%} of {len(played):,} positions", flush=True)


if __name__ == "__main__":
    main()
