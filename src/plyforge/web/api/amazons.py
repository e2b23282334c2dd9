"""Playing Amazons."""

import functools
from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, Request

from plyforge.amazons import Advice, Move, Position, Side, Square, advise, territory
from plyforge.amazons.agents.names import built_in_agents
from plyforge.amazons.formats.collection import position_in
from plyforge.amazons.moves import LARGEST_SIZE
from plyforge.web import limits
from plyforge.web.agents import amazons_agent
from plyforge.web.queues import queued
from plyforge.web.runs import runs_of
from plyforge.web.schemas import amazons as schemas

router = APIRouter(prefix="/amazons", tags=["Amazons"])


@router.post("/start")
async def amazons_start(request: Request, asked: schemas.AmazonsStart) -> schemas.AmazonsState:
    """Set up a new game."""
    return await queued(request, lambda: schemas.AmazonsState(**_state(Position.start(asked.size))))


@router.post("/position")
async def amazons_position(
    request: Request, asked: schemas.AmazonsPosition
) -> schemas.AmazonsState:
    """Read and check a position."""
    return await queued(request, lambda: schemas.AmazonsState(**_state(_position(asked))))


@router.post("/move")
async def amazons_move(request: Request, asked: schemas.AmazonsMove) -> schemas.AmazonsStep:
    """Make your own move."""
    return await queued(request, lambda: _step(_position(asked), Move.parse(asked.move)))


@router.post("/play")
async def amazons_play(request: Request, asked: schemas.AmazonsPlay) -> schemas.AmazonsStep:
    """Let an agent choose a move, and make it."""

    def play() -> schemas.AmazonsStep:
        position = _position(asked)
        advice = _advice(request, position, asked, count=1)
        return _step(position, advice.best, advice.moves[0].value if advice.moves else None)

    return await queued(request, play, slow=_is_slow(asked))


@router.post("/advise")
async def amazons_advise(request: Request, asked: schemas.AmazonsAdvise) -> schemas.AmazonsAdvice:
    """Rank the best moves."""
    advice = await queued(
        request,
        lambda: _advice(request, _position(asked), asked, asked.count),
        slow=_is_slow(asked),
    )
    moves = [
        schemas.AmazonsMoveAdvice(
            move=str(entry.move), value=entry.value, line=_names(entry.line), proven=entry.proven
        )
        for entry in advice.moves
    ]
    best = moves[0].move if moves else None
    return schemas.AmazonsAdvice(best=best, moves=moves, nodes=advice.nodes)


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


def search_seconds(choice: schemas.AmazonsAgent) -> float:
    return choice.seconds if built_in_agents(LARGEST_SIZE).get(choice.agent, True) else 0


def _is_slow(choice: schemas.AmazonsAgent) -> bool:
    return search_seconds(choice) > limits.QUICK_SEARCH


def _position(asked: schemas.AmazonsPosition) -> Position:
    given = asked.position
    start = position_in(given) if isinstance(given, str) else Position(**given.model_dump())
    return functools.reduce(Position.play, asked.moves, start)


def _advice(
    request: Request, position: Position, choice: schemas.AmazonsAgent, count: int
) -> Advice:
    agent = amazons_agent(runs_of(request), position.size, choice)
    return advise(position, agent, count=count, seed=choice.seed, threads=1)


def _step(position: Position, move: Move | None, value: float | None = None) -> schemas.AmazonsStep:
    if move is None:
        return schemas.AmazonsStep(**_state(position), move=None, value=None)
    return schemas.AmazonsStep(**_state(position.play(move)), move=str(move), value=value)


def _state(position: Position) -> dict[str, Any]:
    legal: dict[str, dict[str, list[str]]] = {}
    for move in position.legal_moves():
        amazon, landing, arrow = _names(move)
        legal.setdefault(amazon, {}).setdefault(landing, []).append(arrow)
    mapped = territory(position)
    owned = {side.value: _names(mapped.owned(side)) for side in Side}
    shares = schemas.Territory(**owned, ties=_names(mapped.ties))
    return board_fields(position) | {"legal": legal, "territory": shares}


def _names(things: Iterable[Square | Move]) -> list[str]:
    return list(map(str, things))
