"""From the options `threads` and `ray` to a pool."""

import contextlib
from collections.abc import Iterator

from plyforge.core.errors import InputError, quote
from plyforge.core.extras import require_extra
from plyforge.core.pools.pool import Pool
from plyforge.core.pools.threads import Threads
from plyforge.core.threads import thread_count

_ANY_NUMBER = 2**62


def is_on_this_machine(ray: object) -> bool:
    return ray is None or str(ray).strip().lower() == "local"


@contextlib.contextmanager
def open_pool(
    threads: int | None, ray: str | None = None, *, most: int = _ANY_NUMBER, cores_each: int = 1
) -> Iterator[Pool]:
    """Up to `most` workers on `threads` cores: by default all of them, here or there."""
    here = thread_count(threads)

    def size(cores: int) -> int:
        return min(max(cores // cores_each, 1), most)

    if ray is None:
        with contextlib.closing(Threads(size(here), here)) as pool:
            yield pool
        return
    if not (isinstance(ray, str) and ray.strip()):
        raise InputError(f"{quote(ray)} is no Ray address. Give local, auto, or HOST:PORT.")
    require_extra("ray", "Playing on a cluster", "ray")
    from plyforge.core.pools.cluster import Cluster
    from plyforge.core.pools.connection import connected, started_here

    with started_here(here) if is_on_this_machine(ray) else connected(ray.strip()) as cores:
        cores = cores if threads is None else min(cores, here)
        cluster = Cluster(size(cores), min(cores_each, cores), min(here, thread_count(None)))
        with contextlib.closing(cluster):
            yield cluster
