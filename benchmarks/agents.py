"""Every agent on the same seeds, by strength and time per move: the table of docs/agents.md."""

import argparse
import functools
import math
import platform
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numba
from llvmlite.binding import get_host_cpu_name
from programs import DEPTH_1

from plyforge import amazons, tiles

PAGE = Path(__file__).parents[1] / "docs/agents.md"
MARKED = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end of table -->)", re.DOTALL)

SEED, TRAINING_SEED = 2, 1
GAMES, SEARCH_GAMES, MATCH_GAMES, TRAINING_GAMES = 1000, 60, 100, 10_000
TRAINERS = {"ga": tiles.train_ga, "es": tiles.train_es, "neat": tiles.train_neat}
# Games of 2584 are too long for a deeper search.
BEST = {"2048": "best", "2584": "best:depth=2"}
SOLVED_SIZE = "2x3"
OPPONENT = "mcts:nodes=1000"
AMAZONS_AGENTS = ("random", "greedy", "mcts:nodes=5000", "best:nodes=5000", "zero:sims=50")
AMAZONS_SIZES = (6, 10)


class Row(NamedTuple):
    game: str
    agent: str
    games: str
    strength: str
    reaches: str
    time_per_move: str


def tile_rows(name: str, scale: float) -> Iterator[Row]:
    game, many, few = tiles.Game(name), scaled(GAMES, scale), scaled(SEARCH_GAMES, scale)
    for agent in ("random", "greedy"):
        yield tile_row(game, agent, many)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        budget = scaled(TRAINING_GAMES, scale)
        for method, train in TRAINERS.items():
            run = train(game, out=Path(folder, method), games=budget, seed=TRAINING_SEED, threads=1)
            label = f"`train {method} --games {budget}` ({run.seconds:.0f} s)"
            yield tile_row(game, run.model, many)._replace(agent=label)
    for agent in ("minimax:depth=3", "expectimax:depth=2"):
        yield tile_row(game, agent, few)
    yield tile_row(game, DEPTH_1, many)._replace(agent="the bundled network alone")
    yield tile_row(game, BEST[name], few)
    yield tile_row(tiles.Game(name, SOLVED_SIZE), "perfect", many)


def tile_row(game: tiles.Game, agent: str | Path, games: int) -> Row:
    player = tiles.make_agent(game, agent)
    tiles.evaluate(game, player, 1, seed=SEED, threads=1)  # warms the caches
    result = tiles.evaluate(game, player, games, seed=SEED, threads=1)
    low, high = result.mean_score_ci95
    tile = max(tile for tile, share in result.reach.items() if share >= 0.5)
    return Row(
        str(game),
        f"`{agent}`",
        f"{games:,}",
        f"{result.mean_score:,.0f} ± {(high - low) / 2:,.0f}",
        f"{tile} in {percent(result.reach[tile], result.reach_ci95[tile])}",
        duration(1 / result.moves_per_second),
    )


def amazons_rows(size: int, scale: float) -> Iterator[Row]:
    games = 2 * math.ceil(MATCH_GAMES * scale / 2)
    for agent in AMAZONS_AGENTS:
        result = amazons.match(agent, OPPONENT, games, size=size, seed=SEED, threads=1)
        yield Row(
            f"Amazons on {size}x{size}",
            f"`{agent}`",
            f"{games:,}",
            f"wins {percent(result.score, result.score_ci95)}",
            "",
            duration(result.mean_move_seconds[0]),
        )


def scaled(games: int, scale: float) -> int:
    return max(round(games * scale), 2)  # an interval needs two


def percent(share: float, interval: tuple[float, float]) -> str:
    return "{:.0%} ({:.0%} to {:.0%})".format(share, *interval)


def duration(seconds: float) -> str:
    units = ((1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    size, unit = next((pair for pair in units if seconds >= pair[0]), units[-1])
    return f"{float(f'{seconds / size:.2g}'):g} {unit}"


def markdown(scale: float) -> Iterator[str]:
    line = "| {} | {} | {} | {} | {} | {} |".format
    yield line(*(field.replace("_", " ") for field in Row._fields))
    yield "|---|---|--:|--:|---|--:|"
    parts = [functools.partial(tile_rows, name) for name in BEST]
    parts += [functools.partial(amazons_rows, size) for size in AMAZONS_SIZES]
    for part in parts:
        yield from (line(*row) for row in part(scale))
    yield ""
    yield (
        f"At `--scale {scale:g}`, on one core of "
        f"{platform.machine()} `{get_host_cpu_name()}`, with Python {platform.python_version()} "
        f"and Numba {numba.__version__}. Amazons agents played `{OPPONENT}`."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every number of games")
    parser.add_argument("--write", action="store_true", help="replace the table in the page too")
    options = parser.parse_args()
    if not 0 < options.scale < math.inf:
        parser.error("--scale must be a number above 0.")
    if options.write and not MARKED.search(PAGE.read_text("utf-8")):
        sys.exit(f"{PAGE} lacks its lines <!-- table --> and <!-- end of table -->.")
    table = ""
    for line in markdown(options.scale):
        print(line, flush=True)
        table += f"{line}\n"
    if options.write:
        PAGE.write_text(MARKED.sub(lambda _: f"\n{table}\n", PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
