"""HTTP connections that must keep asking, or give up their place."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

from plyforge.web import limits


class ImpatientProtocol(H11Protocol):
    """Uvicorn times a connection only from a response to the next byte, so one that never sends a
    whole request would stay for ever."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _await_request(self) -> None:
        self._timer = self.loop.call_later(limits.LONGEST_IDLE, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()
            # Closing waits for the client to read the last response.
            self._timer = self.loop.call_later(limits.LONGEST_UPLOAD, self.transport.abort)
