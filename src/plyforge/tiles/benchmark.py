"""A fixed workload, for timing this machine and for noticing a change of behaviour."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from plyforge.core.simd import HAS_AVX2
from plyforge.tiles.agents.names import AgentLike
from plyforge.tiles.evaluation import evaluate
from plyforge.tiles.rules import Game
from plyforge.tiles.tables import is_tuned
from plyforge.tiles.training.td import train_td

_SEED = 1


class Timing(NamedTuple):
    name: str
    moves_per_second: float
    outcome: bytes  # what the workload computed, whatever its speed


def code_path() -> str:
    slides = "4x4 bitboard" if is_tuned(Game("2048")) else "general slides"
    return f"{slides}, {'AVX2' if HAS_AVX2 else 'portable'} indices"


def run_workloads() -> list[Timing]:
    timings = [_play("2048", "random", "random", 20_000), _play("2584", "greedy", "greedy", 5_000)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for game, method, patterns, games in (
            ("2048", "td", "4x6patt", 3_000),
            ("2584", "tc", "5x4patt", 600),
        ):
            model = Path(folder, game)
            trained = train_td(
                game,
                out=model,
                games=games,
                patterns=patterns,
                method=method,
                seed=_SEED,
                threads=1,
            )
            name = f"{game} train {method} {patterns}"
            timings.append(Timing(name, trained.moves_per_second, str(trained.moves).encode()))
            timings.append(_play(game, patterns, model, games // 3))
    return timings


def _play(game: str, name: str, agent: AgentLike, games: int) -> Timing:
    result = evaluate(game, agent, games, seed=_SEED, threads=1)
    return Timing(f"{game} play {name}", result.moves_per_second, result.scores.tobytes())
