"""Going through a recorded game: its positions, and an agent's review of its moves."""

import itertools
from typing import Any

from fastapi import APIRouter, Request

from plyforge import records
from plyforge.amazons import Position
from plyforge.core.cancelling import check_cancelled
from plyforge.core.errors import InputError
from plyforge.core.progress import Progress
from plyforge.records.reading import AnyRecord
from plyforge.web import limits
from plyforge.web.agents import amazons_agent, tile_agent
from plyforge.web.api.amazons import board_fields, search_seconds
from plyforge.web.api.recorded import amazons_record, tile_record
from plyforge.web.messages import SHORTER_SEGMENTS
from plyforge.web.queues import queued
from plyforge.web.runs import runs_of
from plyforge.web.schemas import records as schemas
from plyforge.web.schemas.amazons import AmazonsBoard

_TOO_LONG = f"This review needs more than the limit of {limits.LONGEST_SEARCH:g} s."

router = APIRouter(tags=["Records"])


@router.post("/tiles/replay")
async def tiles_replay(request: Request, asked: schemas.TileReplayRequest) -> schemas.TileReplay:
    """Check a record, and list its boards."""

    def replay() -> schemas.TileReplay:
        record = tile_record(asked.record)
        boards = [board.rows for board in record.boards]
        return schemas.TileReplay(boards=boards, rewards=[*record.rewards])

    return await queued(request, replay, slow=len(asked.record.moves) > limits.QUICK_REPLAY)


@router.post("/amazons/replay")
async def amazons_replay(
    request: Request, asked: schemas.AmazonsReplayRequest
) -> schemas.AmazonsReplay:
    """Check a record, and list its positions."""

    def replay() -> schemas.AmazonsReplay:
        start = Position.parse(asked.record.start)
        positions = itertools.accumulate(asked.record.moves, Position.play, initial=start)
        return schemas.AmazonsReplay(positions=[AmazonsBoard(**board_fields(p)) for p in positions])

    return await queued(request, replay)


@router.post("/tiles/review")
async def tiles_review(request: Request, asked: schemas.TileReviewRequest) -> schemas.Review:
    """Value every move. A long game must come in segments, each within the limit on time."""
    _check_time_limit(len(asked.record.moves) * (asked.seconds or 0))

    def review() -> schemas.Review:
        record = tile_record(asked.record)
        return _review(record, tile_agent(runs_of(request), record.game, asked), asked.seed)

    return await queued(request, review, slow=True)


@router.post("/amazons/review")
async def amazons_review(request: Request, asked: schemas.AmazonsReviewRequest) -> schemas.Review:
    """Value every move. A long game must come in segments, each within the limit on time."""
    _check_time_limit((2 * len(asked.record.moves) + 1) * search_seconds(asked))

    def review() -> schemas.Review:
        record = amazons_record(asked.record)
        agent = amazons_agent(runs_of(request), record.start.size, asked)
        return _review(record, agent, asked.seed)

    return await queued(request, review, slow=True)


def _check_time_limit(seconds: float) -> None:
    if seconds > limits.LONGEST_SEARCH:
        raise InputError(_TOO_LONG, SHORTER_SEGMENTS)


def _review(record: AnyRecord, agent: Any, seed: int | None) -> schemas.Review:
    def check_time(progress: Progress) -> None:
        check_cancelled()
        if progress.fraction != 1:
            _check_time_limit(progress.seconds)

    reviewed = records.review(record, agent, seed=seed, threads=1, progress=check_time)
    moves = (
        vars(m)
        | {"played": str(m.played), "best": str(m.best), "grade": m.grade, "rating": m.rating}
        for m in reviewed.moves
    )
    return schemas.Review(moves=[*map(schemas.ReviewedMove.model_validate, moves)])
