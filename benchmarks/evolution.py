"""How strong evolution gets in its time, how fast it runs, and how much the encoding matters."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from programs import cpu_of_children, describe, plyforge

from plyforge import read_metrics, tiles

TEST_GAMES, TEST_SEED = 1000, 2048
# The trainer and its options, its seconds on two cores, and its seeds.
STRENGTH = {
    "classic": ("ga --preset classic", 600, [1]),
    "default": ("ga", 60, [1, 2, 3]),
    "best": ("es", 1800, [1]),
    "neat": ("neat", 600, [1]),
}
ENCODINGS = ("faces", "ranks", "normalised", "centred", "one-hot")
LEVELS = (1500, 2000, 2500, 3000)  # of the population's mean score
SMOOTHED_ROWS = 5


def strength(row: str, options: argparse.Namespace) -> None:
    trainer, seconds, seeds = STRENGTH[row]
    method, *flags = trainer.split()
    means = []
    for seed in seeds:
        model = options.keep / f"{row}-{options.game}-{seed}.safetensors"
        budget = ["--time", options.time or f"{seconds}s"]
        budget += ["--generations", options.generations] if options.generations else []
        shared = ["--threads", options.threads]
        began = cpu_of_children()
        run = plyforge(
            "train", method, options.game, *flags, *budget, "--seed", seed, "--out", model, *shared
        )
        cpu = cpu_of_children() - began
        test = ["--games", TEST_GAMES, "--seed", TEST_SEED]
        result = plyforge("eval", options.game, model, *test, *shared)
        means.append(result["mean_score"])
        print(
            f"{row}, seed {seed}: {run['generations']:,} generations in {run['seconds']:.0f} s, "
            f"{cpu:.0f} s of CPU, {run['moves']:,} moves; {describe(result, options.game)}; "
            f"{result['mean_moves']:.1f} moves a game",
            flush=True,
        )
    if len(seeds) > 1:
        print(f"{row}: median {statistics.median(means):,.0f}")


def speed(options: argparse.Namespace) -> None:
    """The classic preset on one thread, by CPU time and with its breeding."""
    model = options.keep / "speed.safetensors"
    before = tiles.train_ga(2048, preset="classic", out=model, generations=100, seed=1, threads=1)
    began = time.process_time()
    after = tiles.train_ga(2048, out=model, resume=True, generations=200, threads=1)
    seconds, moves = time.process_time() - began, after.moves - before.moves
    length = moves / (after.games - before.games)
    print(f"speed: {moves / seconds:,.0f} moves/s, in games of {length:.0f} moves")


def encodings(options: argparse.Namespace) -> None:
    """The classic recipe with each encoding: the generations that it takes to reach each level."""
    generations = options.generations or 200
    for encoding in ENCODINGS:
        needed, finals = [], []
        for seed in range(1, 4):
            run = tiles.train_ga(
                2048,
                preset="classic",
                encoding=encoding,
                out=options.keep / f"{encoding}-{seed}.safetensors",
                generations=generations,
                seed=seed,
                threads=options.threads,
            )
            rows = read_metrics(run.model)
            scores = [row["mean_score"] for row in rows]
            recent = [np.mean(scores[:end][-SMOOTHED_ROWS:]) for end in range(1, len(rows) + 1)]
            curve = [(row["generation"], score) for row, score in zip(rows, recent, strict=True)]
            needed.append([next((g for g, s in curve if s >= level), np.inf) for level in LEVELS])
            finals.append(recent[-1])
        for level, own in zip(LEVELS, np.transpose(needed), strict=True):
            print(f"{encoding}: generations to a mean of {level}: {spread(own)}")
        print(f"{encoding}: mean after {generations} generations: {spread(finals)}", flush=True)


def spread(values: list[float]) -> str:
    return f"median {np.median(values):,.0f} ({min(values):,.0f} to {max(values):,.0f})"


if __name__ == "__main__":
    others = {"speed": speed, "encodings": encodings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=[*STRENGTH, *others])
    parser.add_argument("--game", type=int, default=2048, choices=[2048, 2584], help="for strength")
    parser.add_argument("--time", help="for each run, instead of the row's own")
    parser.add_argument("--generations", type=int, help="stop each run here, if it is sooner")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder for the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.keep = options.keep or Path(folder)
        for row in options.rows:
            others[row](options) if row in others else strength(row, options)
