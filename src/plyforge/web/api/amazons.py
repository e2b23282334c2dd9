"""Playing Amazons."""

import functools
from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, Request

from plyforge.amazons import Advice, Move, Position, Side, Square, advise, territory
from plyforge.web import limits
from plyforge.web.agents import amazons_agent
from plyforge.web.lanes import in_turn
from plyforge.web.runs import runs_of
from plyforge.web.shapes import amazons as shapes

router = APIRouter(prefix="/amazons", tags=["Amazons"])


@router.post("/start")
async def amazons_start(request: Request, asked: shapes.AmazonsStart) -> shapes.AmazonsState:
    """Set up a new game."""
    return await in_turn(request, lambda: shapes.AmazonsState(**_state(Position.start(asked.size))))


@router.post("/position")
async def amazons_position(request: Request, asked: shapes.AmazonsPosition) -> shapes.AmazonsState:
    """Read and check a position."""
    return await in_turn(request, lambda: shapes.AmazonsState(**_state(_position(asked))))


@router.post("/move")
async def amazons_move(request: Request, asked: shapes.AmazonsMove) -> shapes.AmazonsStep:
    """Make your own move."""
    return await in_turn(request, lambda: _step(_position(asked), Move.parse(asked.move)))


@router.post("/play")
async def amazons_play(request: Request, asked: shapes.AmazonsPlay) -> shapes.AmazonsStep:
    """Let an agent choose a move, and make it."""

    def play() -> shapes.AmazonsStep:
        position = _position(asked)
        advice = _advice(request, position, asked, count=1)
        return _step(position, advice.best, advice.moves[0].value if advice.moves else None)

    return await in_turn(request, play, slow=_is_slow(asked))


@router.post("/advise")
async def amazons_advise(request: Request, asked: shapes.AmazonsAdvise) -> shapes.AmazonsAdvice:
    """Rank the best moves."""
    advice = await in_turn(
        request,
        lambda: _advice(request, _position(asked), asked, asked.count),
        slow=_is_slow(asked),
    )
    moves = [
        shapes.AmazonsMoveAdvice(
            move=str(entry.move), value=entry.value, line=_names(entry.line), proven=entry.proven
        )
        for entry in advice.moves
    ]
    best = moves[0].move if moves else None
    return shapes.AmazonsAdvice(best=best, moves=moves, nodes=advice.nodes)


def board_fields(position: Position) -> dict[str, Any]:
    winner = position.winner
    return {
        "fen": position.fen,
        "size": position.size,
        "white": _names(position.white),
        "black": _names(position.black),
        "arrows": _names(sorted(position.arrows)),
        "turn": position.turn.value,
        "over": winner is not None,
        "winner": winner and winner.value,
    }


def search_seconds(choice: shapes.AmazonsAgent) -> float:
    return 0 if choice.agent in ("greedy", "random") else choice.seconds


def _is_slow(choice: shapes.AmazonsAgent) -> bool:
    return search_seconds(choice) > limits.QUICK_SEARCH


def _position(asked: shapes.AmazonsPosition) -> Position:
    given = asked.position
    start = Position.parse(given) if isinstance(given, str) else Position(**given.model_dump())
    return functools.reduce(Position.play, asked.moves, start)


def _advice(
    request: Request, position: Position, choice: shapes.AmazonsAgent, count: int
) -> Advice:
    agent = amazons_agent(runs_of(request), position.size, choice)
    return advise(position, agent, count=count, seed=choice.seed, threads=1)


def _step(position: Position, move: Move | None, value: float | None = None) -> shapes.AmazonsStep:
    if move is None:
        return shapes.AmazonsStep(**_state(position), move=None, value=None)
    return shapes.AmazonsStep(**_state(position.play(move)), move=str(move), value=value)


def _state(position: Position) -> dict[str, Any]:
    legal: dict[str, dict[str, list[str]]] = {}
    for move in position.legal_moves():
        amazon, landing, arrow = _names(move)
        legal.setdefault(amazon, {}).setdefault(landing, []).append(arrow)
    mapped = territory(position)
    owned = {side.value: _names(mapped.owned(side)) for side in Side}
    shares = shapes.Territory(**owned, ties=_names(mapped.ties))
    return board_fields(position) | {"legal": legal, "territory": shares}


def _names(things: Iterable[Square | Move]) -> list[str]:
    return list(map(str, things))
