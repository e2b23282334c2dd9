"""Two queues of work, so that a slide never waits behind a long search."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from plyforge.core.cancelling import Cancellation, Cancelled
from plyforge.web import limits

Result = TypeVar("Result")


class JobQueue:
    def __init__(self, at_once: int, waiting: int, what: str) -> None:
        self._running = asyncio.Semaphore(at_once)
        self._limit, self._jobs, self._what = at_once + waiting, 0, what

    async def run(self, request: Request, job: Callable[[], Result]) -> Result:
        if self._jobs >= self._limit:
            message = f"The server is busy with {self._limit} {self._what}. Try again in a moment."
            raise HTTPException(503, message, {"Retry-After": "1"})
        self._jobs += 1
        try:
            async with self._running:
                if await request.is_disconnected():
                    raise HTTPException(408, "The client left before its turn came.")
                return await _while_wanted(request, job)
        finally:
            self._jobs -= 1


async def _while_wanted(request: Request, job: Callable[[], Result]) -> Result:
    """Run a job on a thread, and cancel it if the client leaves."""
    cancellation = Cancellation()

    async def watch_client() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        cancellation.cancel()

    watching = asyncio.create_task(watch_client())
    try:
        return await run_in_threadpool(cancellation.run, job)
    except Cancelled:
        raise HTTPException(408, "The client left before its answer came.") from None
    finally:
        watching.cancel()


class JobQueues:
    def __init__(self) -> None:
        self.quick = JobQueue(limits.QUICK_AT_ONCE, limits.QUICK_WAITING, "requests")
        self.slow = JobQueue(limits.SLOW_AT_ONCE, limits.SLOW_WAITING, "long searches")


async def queued(request: Request, job: Callable[[], Result], *, slow: bool = False) -> Result:
    """Run a job on a thread, when its turn in the queue comes."""
    queues: JobQueues = request.app.state.queues
    return await (queues.slow if slow else queues.quick).run(request, job)
