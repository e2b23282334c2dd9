"""Ray beside threads, and what a job costs: python benchmarks/cluster.py speed costs"""

import argparse
import time

from programs import plyforge

from plyforge.core.pools import connection
from plyforge.core.pools.opening import open_pool
from plyforge.core.pools.pool import Worker

WORKERS = 2
AGENTS = ("expectimax:depth=3", "expectimax:depth=2,model=best")


def speed(seconds: float, rounds: int) -> None:
    """The two take turns at the same games."""
    for agent in AGENTS:
        command = ("eval", 2048, agent, "--threads", WORKERS, "--seed", 1, "--games")
        trial = plyforge(*command, 40)
        games = round(trial["games"] * seconds / trial["seconds"])
        for _ in range(rounds):
            runs = []
            for more in ((), ("--ray", "local")):
                began = time.perf_counter()
                runs.append(plyforge(*command, games, *more))
                runs[-1]["whole"] = time.perf_counter() - began
            here, there = runs
            same = "the same" if here["mean_score"] == there["mean_score"] else "DIFFERENT"
            print(
                f"{agent}, {games} games: threads {here['moves_per_second']:,.0f} moves/s, Ray "
                f"{there['moves_per_second']:,.0f}: {here['seconds'] / there['seconds']:.1%}. "
                f"Whole commands {here['whole']:.1f} s and {there['whole']:.1f} s; {same} scores",
                flush=True,
            )


class Idle(Worker):
    def play(self, job, tick):
        return job


def costs(jobs: int = 3000) -> None:
    with connection.local_cluster(WORKERS), open_pool(1, "local") as pool:
        pool.prepare(Idle)
        began, cpu = time.perf_counter(), time.process_time()
        list(pool.map(Idle, range(jobs)))
        print(
            f"An empty job takes {1000 * (time.perf_counter() - began) / jobs:.2f} ms, and "
            f"{1000 * (time.process_time() - cpu) / jobs:.2f} ms of the driver's CPU"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["speed", "costs"])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    if "speed" in arguments.parts:
        speed(arguments.seconds, arguments.rounds)
    if "costs" in arguments.parts:
        costs()
