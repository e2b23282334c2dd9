"""Exact endgames: their cost, what `best` gives away in them, and the speed of a review.

python benchmarks/endgames.py query whole given_away whole_games review [--runs FOLDER]
"""

import argparse
import resource
import statistics
import time
from pathlib import Path

from programs import plyforge

from plyforge import records, tiles
from plyforge.core.statistics import mean_interval, rate_interval
from plyforge.tiles.formations.drills import dealt_start
from plyforge.tiles.referee import placed, start_game

USUAL = ("L3", "442")
TARGET = 256


def timed(*arguments: object) -> dict:
    """The memory is the highest of any command so far."""
    began = time.perf_counter()
    result = plyforge("endgame", 2048, *arguments)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    took = time.perf_counter() - began
    print(f"{result['formation']}: {result['states']:,} afterstates, {took:.1f} s, {peak} MiB")
    return result


def table_of(runs: Path, name: str) -> tiles.EndgameTable:
    if not (path := runs / f"{name}.safetensors").exists():
        timed(name, "--target", TARGET, "--save", path)
    return tiles.load_model(path)


def query(options: argparse.Namespace) -> None:
    print(timed("x x x 2/x x x 4/2 0 0 0/0 0 0 0", "--target", 128)["moves"])


def whole(options: argparse.Namespace) -> None:
    for name, more in (("L3", ()), ("L3-small", ("--compress",))):
        path = options.runs / f"{name}.safetensors"
        timed("L3", "--target", TARGET, "--save", path, "--force", *more)
        print(f"  {plyforge('info', path)['bytes'] / 1e6:,.0f} MB")
    table = table_of(options.runs, "L3")
    boards = [
        board for seed in range(20) for board in attempt(table, table.agent(table.game), seed)[0]
    ]
    fresh, times = table_of(options.runs, "L3"), []
    fresh.chances(boards[0])
    for board in boards:
        began = time.perf_counter()
        fresh.chances(board)
        times.append(1000 * (time.perf_counter() - began))
    slow = statistics.quantiles(times, n=100)[-1]
    print(f"A look-up: {statistics.median(times):.2f} ms, and {slow:.2f} ms at the 99th percentile")


def attempt(table: tiles.EndgameTable, agent: tiles.Agent, seed: int) -> tuple[list, list, bool]:
    """Until a new tile of the target is made, inside the formation or not: the boards, the moves,
    and whether it was."""
    board, spawner = dealt_start(table, seed), tiles.make_spawner(table.game, "random")
    start_game(spawner, seed, 0)
    boards, moves, before = [], [], large_sum(board)
    while not board.is_over and large_sum(board) == before:
        boards.append(board)
        moves.append(agent.choose(board))
        board = placed(spawner, board.slide(moves[-1])[0])
    return boards, moves, large_sum(board) > before


def large_sum(board: tiles.Board) -> int:
    return sum(face for face in board.faces if face >= TARGET)


def given_away(options: argparse.Namespace) -> None:
    for name in USUAL:
        table, best = table_of(options.runs, name), tiles.make_agent("2048")
        exact, lost, left, made = [], [], 0, 0
        for seed in range(options.tries):
            boards, moves, is_made = attempt(table, best, seed)
            known = [
                (table.chances(board) or {}, move)
                for board, move in zip(boards, moves, strict=True)
            ]
            exact.append(max(known[0][0].values()))
            lost.append(sum(max(own.values()) - own[move] for own, move in known if move in own))
            left, made = left + any(own and move not in own for own, move in known), made + is_made
        low, high = mean_interval(lost)
        print(
            f"{table.formation}: the table's chance is {statistics.fmean(exact):.2%}. "
            f"best gives away {statistics.fmean(lost):.2%} ({low:.2%} to {high:.2%}), leaves the "
            f"formation in {left / options.tries:.0%} of tries, and makes the tile in "
            "{:.1%} ({:.1%} to {:.1%})".format(
                made / options.tries, *rate_interval(made, options.tries)
            ),
            flush=True,
        )


def whole_games(options: argparse.Namespace) -> None:
    tables = [table_of(options.runs, name) for name in USUAL]
    plain, helped = (
        tiles.evaluate("2048", options.agent, options.games, table=own, seed=1, threads=1)
        for own in (None, tables)
    )
    low, high = mean_interval(helped.scores - plain.scores)
    print(f"{options.agent}: {plain.mean_score:,.0f} alone, {helped.mean_score:,.0f} with tables")
    print(f"The paired difference is from {low:,.0f} to {high:,.0f}")


def review(options: argparse.Namespace) -> None:
    """The whole command, on the longest of some games."""
    path = options.runs / "games.jsonl"
    tiles.evaluate("2048", "best:depth=2", 200, seed=1, save=path, force=True)
    lengths = [len(record.moves) for record in records.read(path)]
    index, began = lengths.index(max(lengths)) + 1, time.perf_counter()
    plyforge("review", path, "--index", index)
    print(f"A review of {max(lengths):,} moves takes {time.perf_counter() - began:.1f} s")


def main() -> None:
    parts = {part.__name__: part for part in (query, whole, given_away, whole_games, review)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--runs", type=Path, default=Path("runs/endgames"))
    parser.add_argument("--tries", type=int, default=500)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--agent", default="best:depth=2", help="in whole games")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
