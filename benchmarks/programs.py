"""Running Plyforge and TDL2048+ as a user would, and reading their figures."""

import json
import re
import subprocess
import sys
from typing import Any, NamedTuple

PLYFORGE = [sys.executable, "-m", "plyforge"]


class Figures(NamedTuple):
    moves_per_second: float
    seconds: float
    mean_score: float


def output_of(*command: object) -> str:
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def plyforge(*arguments: object) -> dict[str, Any]:
    return json.loads(output_of(*PLYFORGE, *arguments, "--json"))


def peer(program: str, *arguments: object) -> Figures:
    """The peer's own summary, which like ours leaves out loading and saving."""
    output = output_of(program, *arguments)
    summary = re.search(r"summary (\d+)ms ([\d.]+)ops.*\ntotal:\s+avg=(\d+)", output)
    if summary is None:
        sys.exit(f"The peer printed no summary:\n{output[-2000:]}")
    return Figures(float(summary[2]), int(summary[1]) / 1000, float(summary[3]))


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
