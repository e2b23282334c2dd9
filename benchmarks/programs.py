"""Running Plyforge as a user would, and describing its results."""

import json
import os
import subprocess
import sys
from collections.abc import Collection
from typing import Any

PLYFORGE = [sys.executable, "-m", "plyforge"]
POSITION = "2 4 8 16/0 2 32 64/0 0 4 256/0 0 2 1024"
DEPTH_1 = "expectimax:depth=1,model=best"  # the network alone
TEST_SEED = 2103  # has had no part in training, or in choosing settings


def chosen_rows(rows: Collection[str]) -> Collection[str]:
    """Those that the command line names, or all."""
    if unknown := set(sys.argv[1:]).difference(rows):
        sys.exit(f"No row {unknown.pop()}. The rows are {', '.join(rows)}.")
    return sys.argv[1:] or rows


def output_of(*command: object) -> str:
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def plyforge(*arguments: object) -> dict[str, Any]:
    return json.loads(output_of(*PLYFORGE, *arguments, "--json"))


def cpu_of_children() -> float:
    """Seconds, over all the programs that have ended so far."""
    return os.times().children_user + os.times().children_system


def describe(result: dict[str, Any], tile: int | None = None) -> str:
    low, high = result["mean_score_ci95"]
    text = f"mean {result['mean_score']:,.0f} ± {(high - low) / 2:,.0f} in {result['games']} games"
    if tile is not None and str(tile) in result["reach"]:
        low, high = result["reach_ci95"][str(tile)]
        text += f"; {tile} in {result['reach'][str(tile)]:.1%} ({low:.1%} to {high:.1%})"
    return text


def describe_match(result: dict[str, Any]) -> str:
    (ours, theirs), (low, high) = result["wins"], result["score_ci95"]
    lines = [
        f"{ours} to {theirs}: {result['score']:.1%} ({low:.1%} to {high:.1%}), "
        f"Elo {result['elo']:+.0f}",
        f"{result['distinct_games']} distinct games, {result['opening']} random opening moves, "
        f"seed {result['seed']}",
    ]
    for number, name in enumerate(("first", "second")):
        mean, longest = (result[f"{kind}_move_seconds"][number] for kind in ("mean", "longest"))
        lines.append(
            f"{name:<7}{1000 * mean:.0f} ms a move, {1000 * longest:.0f} ms at most, "
            f"{result['forfeits'][number]} forfeits"
        )
    lines += [f"game {each['game']}: {each['reason']}" for each in result["forfeited"]]
    return "\n".join(f"  {line}" for line in lines)
