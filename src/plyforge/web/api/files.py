"""Reading and writing files of recorded games."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from plyforge import records
from plyforge.core.errors import InputError
from plyforge.records.reading import open_records
from plyforge.records.writing import dropped_from
from plyforge.tiles.formats import statbin
from plyforge.web import limits, messages
from plyforge.web.api.recorded import schema_of, whole_record
from plyforge.web.queues import queued
from plyforge.web.schemas.records import FileEntry, FileRequest

_BYTES = "application/octet-stream"
_FILE = {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}

router = APIRouter(tags=["Records"])


@router.post("/records/read", openapi_extra={"requestBody": {"required": True, **_FILE}})
async def records_read(
    request: Request,
    index: Annotated[int, Query(ge=1, le=limits.LAST_GAME, description="Counted from 1.")] = 1,
    game: Literal["2048", "2584", "amazons"] | None = None,
    size: Annotated[str | None, Query(max_length=5)] = None,
) -> FileEntry:
    """Read one game of a file in any supported format, whose bytes are the body.

    `game` and `size` are needed only where the file does not show them. A body of exactly the
    largest size may be the start of a larger file.
    """
    data = await request.body()

    def read() -> FileEntry:
        file = statbin.trim_to_whole_games(data) if len(data) == limits.LARGEST_BODY else data
        entries = open_records(file, game, size, None).legal_parts(skip=index - 1)
        entry, more = next(entries, None), next(entries, None) is not None
        if entry is None:
            raise InputError(f"The file has fewer than {index:,} games.")
        record, problem = entry
        return FileEntry(
            record=schema_of(record) if record else None,
            problem=messages.of_problem(problem) if problem else None,
            more=more,
        )

    return await queued(request, read, slow=True)


@router.post("/records/write", response_class=Response, responses={200: _FILE})
async def records_write(request: Request, asked: FileRequest) -> Response:
    """Write a game as a file. The header `Not-Kept` names what the format has no place for."""

    def write() -> Response:
        record = whole_record(asked.record)
        file = records.to_bytes([record], asked.format)
        lost = "; ".join(sorted(dropped_from(record, asked.format)))
        return Response(file, media_type=_BYTES, headers={"Not-Kept": lost} if lost else None)

    return await queued(request, write, slow=len(asked.record.moves) > limits.QUICK_REPLAY)
