"""What runs in a process on the cluster.

This module is sent there whole and imports Plyforge late, so that it can tell the driver when a
node has another Plyforge, or none.
"""

import hashlib
import importlib.util
import logging
import pickle
import socket
from pathlib import Path
from typing import Any


def source_version() -> str | None:
    """The version, with a digest of the source, since an edited checkout may play differently."""
    spec = importlib.util.find_spec("plyforge")
    if spec is None or spec.origin is None:
        return None
    digest = hashlib.sha256()
    for path in sorted(Path(spec.origin).parent.rglob("*.py"), key=lambda path: path.parts):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    version = getattr(importlib.import_module("plyforge"), "__version__", "?")
    return f"{version} (source {digest.hexdigest()[:8]})"


class Actor:
    """A threaded Ray actor, so that it can answer pings while it plays."""

    def __init__(self) -> None:
        self._worker: Any = None
        self._notices: set[str] = set()
        logging.getLogger("plyforge").addFilter(self._keep_notice)
        logging.getLogger("plyforge").setLevel(logging.INFO)

    def node_info(self) -> tuple[str, str, str | None]:
        """Its node's host name and ID, and its version of Plyforge."""
        import ray

        return socket.gethostname(), ray.get_runtime_context().get_node_id(), source_version()

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, set()
        return sorted(notices)

    def play(self, refs: Any, neighbours: int, job: bytes | None) -> bytes:
        """Build a new worker if `refs` gives a task, then play the job if there is one.

        Jobs and results are pickled by us, as Ray would make their arrays read-only.
        """
        from plyforge.core.pools.serialization import get_task
        from plyforge.core.pools.threads import CancellableWorker, JobCancelled

        if refs is not None:
            self.close_worker()
            self._worker = CancellableWorker(get_task(refs, neighbours))
        try:
            return pickle.dumps(job and self._worker.play(pickle.loads(job)))
        except JobCancelled:  # Ray would print it, as an error that nobody fetched
            return pickle.dumps(None)

    def close_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.close()

    def _keep_notice(self, record: logging.LogRecord) -> bool:
        self._notices.add(record.getMessage())
        return False
