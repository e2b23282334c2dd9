"""AlphaZero's targets: the bundled networks, what it learns on 6x6, speed and memory.

python benchmarks/alphazero.py [six] [eight] [ten] [learning] [speed] [memory] [--threads N]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import psutil
import torch
from programs import cpu_of_children, plyforge

from plyforge import amazons, read_metrics
from plyforge.amazons.zero.models import bundled_path, load_zero_model
from plyforge.amazons.zero.policy import ROW
from plyforge.amazons.zero.rankers import search_ranker
from plyforge.amazons.zero.root import search_params
from plyforge.amazons.zero.search import TreeBatch
from plyforge.amazons.zero.selfplay import self_play
from plyforge.amazons.zero.torch_network import ResidualTrunk

SEED = 2101  # of the matches; it had no part in training or tuning


def report_match(
    title: str, agent: str, opponent: str, games: int, size: int, threads: int, *flags: str
) -> None:
    options = ("--games", games, "--size", size, "--seed", SEED, "--threads", threads)
    result = plyforge("match", "amazons", agent, opponent, *options, *flags)
    low, high = result["score_ci95"]
    score = f"{result['score']:.1%} ({low:.1%} to {high:.1%})"
    print(f"{title:<10} against {opponent:<16}{score} in {games} games", flush=True)


def trained_on_six(runs: Path, budget: str, threads: int) -> Path:
    """A model that is already in `runs` is not trained again."""
    model = runs / f"six-{budget}.safetensors"
    if not model.exists():
        before = cpu_of_children()
        options = ("--size", 6, "--time", budget, "--seed", 1, "--threads", threads)
        options += ("--preset", "medium")
        run = plyforge("train", "alphazero", "amazons", *options, "--out", model)
        used = cpu_of_children() - before
        print(f"{budget}: {run['games']:,} games in {run['seconds']:.0f} s; {used:.0f} s of CPU")
    return model


def against_the_baselines(title: str, model: Path, threads: int) -> None:
    for opponent in ("random", "greedy", "mcts:nodes=100", "mcts:nodes=10000"):
        report_match(title, f"zero:model={model},sims=100", opponent, 200, 6, threads)


def six(runs: Path, threads: int) -> None:
    # A run that stops before its first iteration ends leaves the untrained network.
    against_the_baselines("untrained", trained_on_six(runs, "1ms", threads), threads)
    against_the_baselines("bundled", bundled_path(6), threads)


def learning(runs: Path, threads: int) -> None:
    for budget in ("5m", "30m"):
        against_the_baselines(budget, trained_on_six(runs, budget, threads), threads)


def against_the_engine(size: int, threads: int) -> None:
    print(plyforge("info", bundled_path(size))["command"])
    report_match("200 ms", "zero:time=200ms", "mcts:time=200ms", 200, size, threads, "--adjudicate")


def eight(runs: Path, threads: int) -> None:
    against_the_engine(8, threads)


def ten(runs: Path, threads: int) -> None:
    against_the_engine(10, threads)


def speed(runs: Path, threads: int) -> None:
    """On one thread. The bare networks get the very batches that self-play made."""
    torch.set_num_threads(1)
    for size, games in ((6, 256), (10, 64)):
        model = load_zero_model(bundled_path(size))
        compiled, tree_batch, batches = model.inference(), TreeBatch(size, 64, 32), []

        def recording(planes, rows, values, compiled=compiled, batches=batches):
            batches.append(planes.copy())
            compiled(planes, rows, values)

        def play(evaluate, games, tree_batch=tree_batch, size=size):
            ranker = search_ranker(evaluate, tree_batch, search_params("gumbel", 32, noisy=True))
            for first in range(0, games, 64):
                self_play(ranker, size, [[first + game] for game in range(64)], 0)

        play(recording, 64)
        before, began = tree_batch.evaluations, time.process_time()
        play(compiled, games)
        playing = (tree_batch.evaluations - before) / (time.process_time() - began)
        print(f"{size}x{size}: self-play makes {playing:,.0f} evaluations/s")
        positions = np.concatenate(batches[::5])
        in_torch = model.inference(ResidualTrunk(model.blocks, model.channels))
        for name, evaluate in (("compiled", compiled), ("PyTorch", in_torch)):
            bare = bare_speed(evaluate, positions)
            print(f"  {playing / bare:.0%} of the bare {name} network's {bare:,.0f}", flush=True)


def bare_speed(evaluate, positions: np.ndarray) -> float:
    rows, values = np.zeros((128, positions.shape[1], ROW), "f4"), np.zeros((128, 2), "f4")
    batches = [positions[start : start + 128] for start in range(0, len(positions) - 127, 128)]
    evaluate(batches[0], rows, values)
    began = time.process_time()
    for batch in batches:
        evaluate(batch, rows, values)
    return 128 * len(batches) / (time.process_time() - began)


def memory(runs: Path, threads: int) -> None:
    """Resident memory over 80 iterations, of which the first 20 fill the window."""
    peaks: dict[int, int] = {}

    def note(progress):
        stage = min(int(progress.fraction * 8), 7)
        peaks[stage] = max(peaks.get(stage, 0), psutil.Process().memory_info().rss)

    options = {"games": 80 * 48, "iteration_games": 48, "preset": "small", "threads": threads}
    run = amazons.train_alphazero(6, out=runs / "memory", force=True, progress=note, **options)
    print(f"Peak MiB in each eighth of {read_metrics(run.model)[-1]['iteration']} iterations:")
    print(", ".join(f"{peak / 2**20:.0f}" for peak in peaks.values()))


def main() -> None:
    parts = {part.__name__: part for part in (six, eight, ten, learning, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--runs", type=Path, default=Path("runs/alphazero"))
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.runs, arguments.threads)


if __name__ == "__main__":
    main()
