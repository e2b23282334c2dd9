"""Review a game's moves with an agent."""

import time

from plyforge.amazons.advice import advise
from plyforge.amazons.agents.names import AgentLike, make_agent
from plyforge.amazons.formats.record import Record
from plyforge.amazons.moves import Move
from plyforge.amazons.position import Position
from plyforge.core.errors import InputError
from plyforge.core.hooks import call
from plyforge.core.progress import Progress, ProgressCallback
from plyforge.core.reviews import Review, ReviewedMove
from plyforge.core.specs import shown_name

DEFAULT_AGENT = "best:time=200ms"  # up to two searches a move, so about half a minute a game

_HALVING_LOSS = 0.1  # of the chance to win: each such loss halves a move's accuracy


def review_amazons(
    record: Record, agent: AgentLike, seed: int, threads: int, progress: ProgressCallback
) -> Review:
    """The played move and the agent's best are both valued by searching the position after
    them. A search is biased towards the side that moves last in it, and this cancels the bias."""
    player = make_agent(agent, record.start.size, threads=threads, seed=seed)

    def search(position: Position) -> tuple[Move | None, float]:
        """The best move, and the mover's chance to win."""
        advice = advise(position, player, count=1, seed=seed, threads=threads)
        chance = advice.moves[0].value if advice.moves else 0.0
        if chance is None:
            raise InputError(
                f"{shown_name(agent)} gives its moves no values, so it cannot review. "
                "Use best, mcts, zero or greedy."
            )
        return advice.best, chance

    try:
        position, moves = record.start, []
        best, _ = search(position)
        began = time.perf_counter()
        for number, played in enumerate(record.moves, 1):
            after = position.play(played)
            reply, their_chance = search(after)
            loss = 0.0
            if best is not None and best != played:
                loss = max(their_chance - search(position.play(best))[1], 0.0)
            accuracy = 0.5 ** (loss / _HALVING_LOSS)
            value, side = 1 - their_chance, position.turn
            moves.append(ReviewedMove(number, position, played, best, loss, value, accuracy, side))
            position, best = after, reply
            done = number / len(record.moves)
            progress(Progress("Reviewing", done, time.perf_counter() - began, {"moves": number}))
    finally:
        if player is not agent:
            call(player, "close")
    return Review("amazons", shown_name(agent), tuple(moves))
