"""A fixed workload, for timing this machine and for noticing a change of behaviour."""

import tempfile
from pathlib import Path

from plyforge.core.results import Timing
from plyforge.core.simd import HAS_AVX2
from plyforge.tiles.agents.names import AgentLike
from plyforge.tiles.evaluation import evaluate
from plyforge.tiles.rules import Game
from plyforge.tiles.tables import is_tuned
from plyforge.tiles.training.td import train_td

_SEED = 1
# A baseline and its games; then a method, its patterns and its games.
_WORKLOADS = {
    "2048": ("random", 20_000, "td", "4x6patt", 3_000),
    "2584": ("greedy", 5_000, "tc", "5x4patt", 600),
}


def code_path() -> str:
    slides = "4x4 bitboard" if is_tuned(Game("2048")) else "general slides"
    return f"{slides}, {'AVX2' if HAS_AVX2 else 'portable'} indices"


def run_workloads(game: str) -> list[Timing]:
    baseline, baseline_games, method, patterns, games = _WORKLOADS[game]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        model = Path(folder, game)
        trained = train_td(
            game, out=model, games=games, patterns=patterns, method=method, seed=_SEED, threads=1
        )
        name = f"{game} train {method} {patterns}"
        return [
            _play(game, baseline, baseline, baseline_games),
            Timing(name, trained.moves_per_second, str(trained.moves).encode()),
            _play(game, patterns, model, games // 3),
        ]


def _play(game: str, name: str, agent: AgentLike, games: int) -> Timing:
    result = evaluate(game, agent, games, seed=_SEED, threads=1)
    return Timing(f"{game} play {name}", result.moves_per_second, result.scores.tobytes())
