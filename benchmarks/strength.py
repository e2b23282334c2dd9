"""What the default TD learner scores after a fixed time. Name the rows to run, or none for all."""

import tempfile
from pathlib import Path

from programs import TEST_SEED, chosen_rows, describe, plyforge

# The game, the options of `train td`, its seeds, the test games by depth, and the tile to report.
ROWS = {
    "2048-1m": (2048, "--time 1m --threads 1", (31, 32, 33, 34, 35), {1: 1000}, 16384),
    "2584-1m": (2584, "--time 1m --threads 1", (31,), {1: 1000}, 28657),
    "2048-10m": (2048, "--time 10m --threads 2", (31,), {1: 2000, 2: 500}, 32768),
    "2584-10m": (2584, "--time 10m --threads 2", (31,), {1: 1000, 2: 300}, 75025),
    "2048-score": (2048, "--time 5m --threads 2 --value score", (31,), {1: 2000}, 16384),
    "2584-score": (2584, "--time 30s --threads 2 --value score", (31,), {1: 2000}, 2584),
}


def measure(name: str, seed: int, model: Path) -> None:
    game, options, _, tests, tile = ROWS[name]
    plyforge("train", "td", game, *options.split(), "--seed", seed, "--out", model)
    for depth, games in tests.items():
        agent = f"expectimax:depth={depth},model={model}"
        result = plyforge("eval", game, agent, "--games", games, "--seed", TEST_SEED)
        print(f"{name}, seed {seed}, depth {depth}: {describe(result, tile)}", flush=True)


if __name__ == "__main__":
    for name in chosen_rows(ROWS):
        for seed in ROWS[name][2]:
            with tempfile.TemporaryDirectory() as folder:
                measure(name, seed, Path(folder) / "model.safetensors")
