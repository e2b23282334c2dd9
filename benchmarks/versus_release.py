"""Amazons matches of `best` against an earlier release's, with one thread each.

python benchmarks/versus_release.py --peer PYTHON --time 100ms

PYTHON is that of an environment in which the release is installed. `exec:` cannot stand in for
this, since the protocol for 10x10 takes no openings.
"""

import argparse
import functools
import subprocess
from concurrent.futures import ProcessPoolExecutor

from plyforge import amazons
from plyforge.core.elo import Pairs
from plyforge.core.threads import thread_count

# Reads a line for each turn: the moves that it has not seen, after `new` at the start of a game.
ENGINE = """
import sys
from plyforge import amazons

size = int(sys.argv[2])
agent = amazons.make_agent(sys.argv[1], size, threads=1)
agent.warm_up()
print("ready", flush=True)
for line in sys.stdin:
    for word in line.split():
        if word == "new":
            agent.start_game(0)
            position = amazons.Position.start(size)
        else:
            position = position.play(word)
    print(agent.choose(position), flush=True)
"""


class Release:
    def __init__(self, python: str, agent: str, size: int) -> None:
        command = [python, "-c", ENGINE, agent, str(size)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        if self.process.stdout.readline() != "ready\n":
            raise RuntimeError(f"{python} could not start {agent}.")
        self.told = 0

    def start_game(self, seed: int) -> None:
        self.told = 0

    def choose(self, position: amazons.Position) -> str:
        words = [*([] if self.told else ["new"]), *position.moves[self.told :]]
        print(*words, file=self.process.stdin, flush=True)
        self.told = len(position.moves)
        return self.process.stdout.readline().strip()


release = functools.cache(Release)


def play_pair(python: str, agent: str, size: int, seed: int) -> int:
    """Our wins in two games from one opening."""
    opponent = release(python, agent, size)
    result = amazons.match(agent, opponent, 2, size=size, seed=seed, threads=1, adjudicate=True)
    if result.forfeited:
        raise RuntimeError(result.forfeited[0].reason)
    return result.wins[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--time", default="100ms")
    parser.add_argument("--sizes", type=int, nargs="+", default=[8, 10])
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=3001, help="of the first pair")
    options = parser.parse_args()
    for size in options.sizes:
        play = functools.partial(play_pair, options.peer, f"best:time={options.time}", size)
        with ProcessPoolExecutor(thread_count(None)) as pool:
            wins = list(pool.map(play, range(options.seed, options.seed + options.pairs)))
        pairs = Pairs(*map(wins.count, (2, 1, 0)))
        low, high = pairs.score_interval
        print(
            f"{size}x{size}: {sum(wins)} to {2 * len(wins) - sum(wins)}: {pairs.score:.1%} "
            f"({low:.1%} to {high:.1%}), Elo {pairs.elo:+.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
