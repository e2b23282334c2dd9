"""Every error response is a status and one message: `{"detail": "..."}`."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from plyforge.core.errors import PlyforgeError, ResourceError, quote
from plyforge.web.schemas.common import ErrorBody

_OPTION = re.compile(r"--(game|size|spawn)\b")  # command-line options, which are fields here
_MEANINGS = {
    "4XX": "A foreign Host or Origin (403), an unknown name (404), or too large a body (413).",
    "422": "The request is not valid, or asks for more than a limit allows.",
    "503": "The queue is full, or memory is short.",
}
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody, "description": meaning} for status, meaning in _MEANINGS.items()
}


def error_response(status: int, message: str) -> Response:
    # Escaped to ASCII, since a message may quote text that UTF-8 cannot hold.
    return Response(json.dumps({"detail": message}), status, media_type="application/json")


def add_error_handlers(app: FastAPI, runs: Path) -> None:
    @app.exception_handler(PlyforgeError)
    async def library_error(request: Request, error: PlyforgeError) -> Response:
        message = str(error).replace(f"{runs}{os.sep}", "")  # do not reveal the folder's path
        message = _OPTION.sub(r"'\1'", message)
        return error_response(503 if isinstance(error, ResourceError) else 422, message)

    @app.exception_handler(MemoryError)
    async def out_of_memory(request: Request, error: MemoryError) -> Response:
        return error_response(503, "The server is out of memory. Close other programs.")

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if error.body is not None and not isinstance(error.body, dict):
            return error_response(422, "Send one JSON object, with Content-Type: application/json.")
        return error_response(422, _validation_message(error.errors()))


def _validation_message(errors: Sequence[Mapping[str, Any]]) -> str:
    """A field that takes two types fails once for each; the one that got further says more."""
    error = max(errors, key=lambda error: (not error["type"].endswith("_type"), len(error["loc"])))
    # Pydantic names a union's branch in the path too, as in `list[int]` or `constrained-str`.
    steps = [str(step) for step in error["loc"][1:]]
    field = ".".join(step for step in steps if step.replace("_", "").isalnum()) or error["loc"][0]
    return f"{quote(field)}: {error['msg'][:300]}."
