"""Middleware that checks each request's Host, its Origin and the size and nesting of its body."""

import asyncio
import ipaddress
import re
import socket
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from plyforge.core.errors import quote
from plyforge.core.jsontext import DEEPEST_NESTING, NestingError, check_nesting
from plyforge.core.units import format_bytes
from plyforge.web import limits
from plyforge.web.errors import error_response

_HOST = re.compile(r"(?:\[(?P<bracketed>[^\]]+)\]|(?P<plain>[^:]+))(?::[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old modules with new
}


@dataclass(frozen=True)
class Hosts:
    """The host names that this server accepts. Any other name is refused even if it resolves to
    this machine, since a web page could otherwise reach the server by DNS rebinding."""

    given: str = "localhost"
    exposed: bool = False  # bound to more than loopback

    def __contains__(self, header: str) -> bool:
        if not (found := _HOST.fullmatch(header)):
            return False
        name = (found["bracketed"] or found["plain"]).lower()
        try:
            return ipaddress.ip_address(name).is_loopback or self.exposed
        except ValueError:
            machine = socket.gethostname().lower()
            own = (machine, f"{machine}.local") if self.exposed else ()
            return name in ("localhost", self.given.lower(), *own)


class Guard:
    def __init__(self, app: ASGIApp, hosts: Hosts) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_sender(request.headers)
            unread = [{"type": "http.request", "body": await _body(request, limits.LARGEST_BODY)}]
        except HTTPException as error:
            await error_response(error.status_code, error.detail)(scope, receive, send_with_headers)
            return

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send_with_headers)

    def _check_sender(self, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if host not in self._hosts:
            raise HTTPException(
                403, f"This server does not answer to {quote(host)}. Use the address it printed."
            )
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            raise HTTPException(403, f"A page from {quote(origin)} may not use this server.")


async def _body(request: Request, largest: int) -> bytes:
    too_large = f"The body is over the limit of {format_bytes(largest)}."
    if int(request.headers.get("content-length", 0)) > largest:
        raise HTTPException(413, too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(limits.LONGEST_UPLOAD):
            async for chunk in request.stream():
                body += chunk
                if len(body) > largest:
                    raise HTTPException(413, too_large)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body took over {limits.LONGEST_UPLOAD:g} s.") from None
    whole = bytes(body)
    if "json" in request.headers.get("content-type", "").lower():
        try:
            check_nesting(whole)
        except NestingError:
            raise HTTPException(422, f"The body nests over {DEEPEST_NESTING} deep.") from None
    return whole
