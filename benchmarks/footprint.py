"""Start-up times and peak memory. It needs Linux or macOS."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from programs import PLYFORGE, POSITION

TRAIN = ("train", "td", "2048", "--patterns", "4x6patt", "--method", "td", "--force", "--out", "m")


def measure(*arguments: str) -> tuple[float, float]:
    """A command's seconds, and its peak resident memory in MiB."""
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([*PLYFORGE, *arguments], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"plyforge {' '.join(arguments)} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - began, usage.ru_maxrss * unit / 2**20


def report(title: str, runs: int, *arguments: str) -> None:
    seconds, memory = zip(*(measure(*arguments) for _ in range(runs)), strict=True)
    print(f"{title:<36}{median(seconds):6.2f} s{max(memory):7,.0f} MiB", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["NUMBA_CACHE_DIR"] = folder
        report("--help", 9, "--help")
        report("train, cold, 1 game", 1, *TRAIN, "--games", "1")
        report("train, warm, 3,000 games", 1, *TRAIN, "--games", "3000")
        report("train, warm, 30,000 games", 1, *TRAIN, "--games", "30000")
        print(f"The model has {os.path.getsize('m') / 2**20:,.0f} MiB.")
        report("eval, cold, 1 game", 1, "eval", "2048", "m", "--games", "1")
        report("advise with it, cold", 1, "advise", "2048", POSITION, "--agent", "m")
        report("advise with it, warm", 5, "advise", "2048", POSITION, "--agent", "m")
        report("advise with best, cold", 1, "advise", "2048", POSITION)
        report("advise with best, warm", 5, "advise", "2048", POSITION)
        report(
            "advise 2584 with best, warm", 5, "advise", "2584", "1 2 0 0/3 8 0 0/21 0 0 0/55 1 0 0"
        )
        report("advise amazons, cold", 1, "advise", "amazons", "start")
        report("advise amazons, warm", 5, "advise", "amazons", "start")
        report("solve 2584 on 2x3, cold", 1, "solve", "2584", "--size", "2x3")
        report("solve 2584 on 2x3, warm", 3, "solve", "2584", "--size", "2x3")


if __name__ == "__main__":
    main()
