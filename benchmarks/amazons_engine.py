"""The Amazons engine against the baselines and against itself, and how it keeps its clock.

python benchmarks/amazons_engine.py baselines time threads learned network ponder game_clock clock
"""

import argparse
import time

from programs import describe_match, plyforge

from plyforge import amazons


def show_match(
    options: argparse.Namespace, a: str, b: str, size: int, games: int, *more: str
) -> None:
    result = plyforge(
        *("match", "amazons", a, b, "--size", size, "--games", games, "--seed", options.seed, *more)
    )
    print(f"{a} against {b} on {size}x{size}\n{describe_match(result)}", flush=True)


def baselines(options: argparse.Namespace) -> None:
    for opponent in ("random", "greedy"):
        show_match(options, "mcts:time=100ms", opponent, 10, 100)


def more_time(options: argparse.Namespace) -> None:
    show_match(options, "mcts:time=40ms", "mcts:time=10ms", 8, 100, "--adjudicate")


def threads(options: argparse.Namespace) -> None:
    for name in ("mcts", "best"):
        agent = f"{name}:time=20ms"
        show_match(options, f"{agent},threads=2", agent, 8, 300, "--adjudicate")


def learned(options: argparse.Namespace) -> None:
    for size in (8, 10):
        agents = (f"mcts:time=100ms,model={model}" for model in ("learned", "classic"))
        show_match(options, *agents, size, 100, "--adjudicate")


def network(options: argparse.Namespace) -> None:
    for size in (7, 8, 9, 10):
        engine = "mcts:time=20ms,model=best,book=on"
        show_match(options, "best:time=20ms", engine, size, 200, "--adjudicate")


def ponder(options: argparse.Namespace) -> None:
    show_match(options, "best:time=10ms,ponder=on", "best:time=10ms", 8, 600, "--adjudicate")


def game_clock(options: argparse.Namespace) -> None:
    match = "match", "amazons", "best", "mcts", "--games", 200, "--seed", options.seed
    print("Losses on time:", plyforge(*match, "--game-time", "2s")["losses_on_time"])


def clock(options: argparse.Namespace) -> None:
    """Every move of whole games on 10x10, timed from outside. Long clocks play the first moves."""
    for seconds, moves in ((0.001, 400), (0.01, 300), (0.1, 80), (1, 4), (5, 1)):
        for count in (1, 2):
            agent = amazons.make_agent(f"best:time={seconds}s,book=off", threads=count)
            agent.warm_up()
            position, overruns = amazons.Position.start(), []
            for _ in range(moves):
                began = time.perf_counter()
                move = agent.choose(position)
                overruns.append(time.perf_counter() - began - seconds)
                position = position.play(move)
                if position.is_over:
                    position = amazons.Position.start()
            late = f"at most {1000 * max(overruns):+.1f} ms"
            print(f"{seconds:g} s on {count} thread(s), {moves} moves: {late}", flush=True)


def main() -> None:
    named = baselines, threads, learned, network, ponder, game_clock, clock
    parts = {"time": more_time} | {part.__name__: part for part in named}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
