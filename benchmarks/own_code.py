"""The speed of users' own code, beside the built-in code, on one thread.

python benchmarks/own_code.py loop feature evaluation [--rounds N]
"""

import argparse
import functools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from plyforge import amazons, tiles
from plyforge.tiles import kit

sys.path.append(str(Path(__file__).parents[1] / "examples"))

from own_td import train
from own_territory import territory

GAMES = 30_000
OPENING = "d1-d7/g7 g10-g8/i6 g1-g3/g2 d10-e9/e2"

Trial = Callable[[int], tuple[float, float]]  # from a seed to a speed and a score


@kit.feature(17)
def empty_cells(ranks):
    count = 0
    for rank in ranks.flat:
        count += rank == 0
    return count


def in_turns(rounds: int, **trials: Trial) -> None:
    found = [[trial(seed) for trial in trials.values()] for seed in range(1, rounds + 1)]
    speeds = []
    for name, own in zip(trials, zip(*found, strict=True), strict=True):
        speeds.append(statistics.median(speed for speed, _ in own))
        scores = ", ".join(f"{score:,.5g}" for _, score in own)
        print(f"  {name:<10}{speeds[-1]:12,.0f} a second, {speeds[-1] / speeds[0]:4.0%}; {scores}")


def trained(seed: int, games: int = GAMES, **options: object) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run.safetensors")
        run = tiles.train_td("2048", out=out, games=games, seed=seed, threads=1, **options)
        return run.moves_per_second, tiles.evaluate("2048", out, 2000, seed=0).mean_score


def loop(rounds: int) -> None:
    def own(seed: int) -> tuple[float, float]:
        network = kit.new_network("2048", "4x6patt")
        learner = kit.rules("2048"), kit.weights(network), kit.stream(seed)
        train(*learner, 0, 0.1)
        began = time.perf_counter()
        _, moves = train(*learner, GAMES, 0.1)
        speed = moves / (time.perf_counter() - began)
        return speed, tiles.evaluate("2048", network, 2000, seed=0).mean_score

    in_turns(rounds, built_in=lambda seed: trained(seed, preset="textbook"), own=own)


def feature(rounds: int) -> None:
    for preset, games in (("textbook", GAMES), ("medium", 6000)):  # the second's games are longer
        print(f"  --preset {preset}")
        without = functools.partial(trained, games=games, preset=preset)
        in_turns(rounds, without=without, with_it=functools.partial(without, features=empty_cells))


def evaluation(rounds: int) -> None:
    position = amazons.Position.start()
    for move in OPENING.split():
        position = position.play(move)

    def searched(seed: int, model: object) -> tuple[float, float]:
        advice = amazons.advise(position, amazons.make_agent("mcts:nodes=3000000", model=model))
        agent = amazons.make_agent("mcts:nodes=20000", model=model)
        return advice.nodes / advice.seconds, amazons.match(agent, "greedy", 40, seed=seed).score

    in_turns(
        rounds,
        classic=lambda seed: searched(seed, None),
        own=lambda seed: searched(seed, territory),
    )


def main() -> None:
    parts = {part.__name__: part for part in (loop, feature, evaluation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name in options.parts:
        print(name)
        parts[name](options.rounds)


if __name__ == "__main__":
    main()
