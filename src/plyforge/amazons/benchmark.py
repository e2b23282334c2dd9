"""A fixed workload, for timing this machine and for noticing a change of behaviour."""

import time

from plyforge.amazons.agents.engine import MctsAgent
from plyforge.amazons.evaluation.models import BUNDLED_NAMES
from plyforge.amazons.perft import perft
from plyforge.amazons.position import Position
from plyforge.core.results import Timing

_NODES, _MOVES = "30000", 40


def run_amazons_workloads() -> list[Timing]:
    perft(Position.start(4), 2, threads=1)  # compiles
    began = time.perf_counter()
    count = perft(Position.start(6), 3, threads=1)
    counting = Timing("amazons perft", count / (time.perf_counter() - began), str(count).encode())
    return [counting, *map(_search, BUNDLED_NAMES)]


def _search(model: str) -> Timing:
    agent = MctsAgent(10, 1, {"nodes": _NODES, "model": model, "endgame": "off"})
    position, nodes, seconds = Position.start(), 0, 0.0
    for _ in range(_MOVES):
        advice = agent.analyse(position)
        position = position.play(advice.moves[0].move)
        nodes, seconds = nodes + advice.nodes, seconds + advice.seconds
    return Timing(f"amazons mcts {model}", nodes / seconds, f"{position.fen} {nodes}".encode())
