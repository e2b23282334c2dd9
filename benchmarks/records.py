"""`course` beside the course framework (github.com/moporgic/2048-Framework), and `judge`'s speed.

python benchmarks/records.py course --peer PATH
python benchmarks/records.py judge

The peer is the framework's program for 2048, of any year, with its random player.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from programs import PLYFORGE, output_of, plyforge

JUDGED_GAMES = 40_000


def course(options: argparse.Namespace, folder: Path) -> None:
    """Random play on one thread. Each program's speed comes from the times in its own records."""
    programs = {
        "plyforge": [*PLYFORGE, "course", "--game=2048", "--threads=1"],
        "peer": [options.peer],
    }
    speeds: dict[str, list[float]] = {name: [] for name in programs}
    for seed in range(1, options.rounds + 1):
        for name, program in programs.items():
            saved = folder / name
            output_of(
                *program, f"--total={options.games}", f"--play=seed={seed}", f"--save={saved}"
            )
            verdict = plyforge("judge", saved)
            speeds[name].append(verdict["moves_per_second"])
    for name, each in speeds.items():
        print(f"{name:<10}{median(each):>12,.0f} moves/s ({min(each):,.0f} to {max(each):,.0f})")
    print(f"ratio {median(speeds['plyforge']) / median(speeds['peer']):.1f}")
    ours = folder / "converted"
    plyforge("convert", folder / "plyforge", ours, "--to", verdict["format"])
    for name, program in programs.items():
        summary = output_of(*program, f"--load={ours}", f"--total={options.games}", "--summary")
        print(f"our records in {name}:", re.findall(r"avg = \d+, max = \d+", summary)[-1])


def judge(options: argparse.Namespace, folder: Path) -> None:
    """Binary records of random 2584, and ten times as many."""
    for games in (JUDGED_GAMES, 10 * JUDGED_GAMES):
        path = folder / f"{games}.bin"
        plyforge("eval", 2584, "random", "--games", games, "--seed", 1, "--save", path)
        process = subprocess.Popen([*PLYFORGE, "judge", path, "--json"], stdout=subprocess.PIPE)
        verdict = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
        moves, processor = verdict["moves"], usage.ru_utime + usage.ru_stime
        print(
            f"{path.stat().st_size / 1e6:,.0f} MB, {moves:,} slides: "
            f"{moves / verdict['seconds']:,.0f} a second; the whole command took {processor:.1f} s "
            f"of CPU time and {usage.ru_maxrss / 1024:,.0f} MiB"
        )


def main() -> None:
    parts = {part.__name__: part for part in (course, judge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--peer", type=Path, help="the framework's built program")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each program")
    parser.add_argument("--games", type=int, default=10_000, help="in each run of `course`")
    options = parser.parse_args()
    if "course" in options.parts and options.peer is None:
        sys.exit("course needs --peer.")
    options.peer = options.peer and options.peer.resolve()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.parts:
            parts[name](options, Path(folder))


if __name__ == "__main__":
    main()
