"""Every error response is a status and an `ErrorBody`."""

import json
import os
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from plyforge.core.errors import PlyforgeError, ResourceError
from plyforge.web import messages
from plyforge.web.schemas.common import ErrorBody

_MEANINGS = {
    "4XX": "A foreign Host or Origin (403), an unknown name (404), or too large a body (413).",
    "422": "The request is not valid, or asks for more than a limit allows.",
    "503": "The queue is full, or memory is short.",
}
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody, "description": meaning} for status, meaning in _MEANINGS.items()
}


def error_response(status: int, detail: str, message: str | None = None) -> Response:
    # Escaped to ASCII, since a message may quote text that UTF-8 cannot hold.
    body = json.dumps({"detail": detail, "message": message or detail})
    return Response(body, status, media_type="application/json")


def add_error_handlers(app: FastAPI, runs: Path) -> None:
    @app.exception_handler(PlyforgeError)
    async def library_error(request: Request, error: PlyforgeError) -> Response:
        # Do not reveal the folder's path.
        texts = (text.replace(f"{runs}{os.sep}", "") for text in messages.of_error(error))
        return error_response(503 if isinstance(error, ResourceError) else 422, *texts)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        response = error_response(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(MemoryError)
    async def out_of_memory(request: Request, error: MemoryError) -> Response:
        return error_response(503, "The server is out of memory. Close other programs.")

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if error.body is not None and not isinstance(error.body, dict):
            return error_response(422, "Send one JSON object, with Content-Type: application/json.")
        return error_response(422, *messages.of_invalid_request(error.errors()))
