"""The web app's latency: one client alone, then many at once beside a long search.

    python benchmarks/web.py [--clients 20] [--time 1m] [--pause 100ms]

It starts a server of its own on loopback. A light client plays 2048, asking in turn for a depth-1
hint and a slide, and rests for `--pause` after each answer. Memory is read every second.
"""

import argparse
import http.client
import json
import random
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import psutil

from plyforge.core.units import parse_duration
from plyforge.web.limits import LONGEST_SEARCH


class Tally:
    def __init__(self):
        self.milliseconds, self.errors = defaultdict(list), Counter()

    def report(self, title):
        print(f"\n{title}; errors: {dict(self.errors) or 'none'}")
        print(f"{'request':16}{'count':>7}{'median':>9}{'95%':>9}{'99%':>9}{'most':>9}  (ms)")
        for path, times in self.milliseconds.items():
            figures = "".join(f"{ms:9.1f}" for ms in np.percentile(times, [50, 95, 99, 100]))
            print(f"{path:16}{len(times):7}{figures}")


class Client:
    def __init__(self, port, tally):
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._tally = tally

    def ask(self, path, **fields):
        """The answer, or None after an error."""
        began, headers = time.perf_counter(), {"Content-Type": "application/json"}
        try:
            self._connection.request(
                "POST", f"/api/v1/{path}", json.dumps(fields).encode(), headers
            )
            response = self._connection.getresponse()
            body, outcome = response.read(), response.status
        except (OSError, http.client.HTTPException) as error:
            self._connection.close()
            outcome = type(error).__name__
        self._tally.milliseconds[path].append(1000 * (time.perf_counter() - began))
        if outcome == 200:
            return json.loads(body)
        self._tally.errors[outcome] += 1
        return None

    def play(self, until, pause):
        state = None
        time.sleep(pause * random.random())
        while time.perf_counter() < until:
            if not state or state["over"]:
                state = self.ask("tiles/start", game="2048")
            elif hint := self.ask("tiles/advise", game="2048", board=state["board"], depth=1):
                time.sleep(pause)
                state = self.ask("tiles/move", game="2048", board=state["board"], move=hint["best"])
            time.sleep(pause)

    def search(self, until):
        fen = self.ask("amazons/start")["fen"]
        while time.perf_counter() < until:
            self.ask("amazons/play", position=fen, seconds=LONGEST_SEARCH)


def measure(server, port, options):
    Client(port, Tally()).play(time.perf_counter() + 1, 0)
    alone, together, memory = Tally(), Tally(), []
    Client(port, alone).play(time.perf_counter() + 5, 0)
    alone.report("One client, with no pauses")
    before = server.memory_info().rss
    until = time.perf_counter() + options.time
    with ThreadPoolExecutor(options.clients) as pool:
        jobs = [pool.submit(Client(port, together).search, until)]
        for _ in range(options.clients - 1):
            jobs.append(pool.submit(Client(port, together).play, until, options.pause))
        while time.perf_counter() < until:
            time.sleep(1)
            memory.append(server.memory_info().rss)
        for job in jobs:
            job.result()
    together.report(f"{options.clients} clients, one of them always in a search")
    peaks = " ".join(f"{max(part) >> 20}" for part in np.array_split(memory, min(6, len(memory))))
    after = server.memory_info().rss
    print(f"\nMemory in MiB: {before >> 20} before; peaks over time {peaks}; {after >> 20} after")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--time", type=parse_duration, default="1m")
    parser.add_argument("--pause", type=parse_duration, default="100ms")
    options = parser.parse_args()
    command = [sys.executable, "-m", "plyforge", "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = urlsplit(server.stdout.readline().split()[-1]).port
            measure(psutil.Process(server.pid), port, options)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
