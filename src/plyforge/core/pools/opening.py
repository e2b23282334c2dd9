"""From the options `threads` and `ray` to a pool."""

import contextlib
from collections.abc import Iterator

from plyforge.core.errors import InputError, quote
from plyforge.core.extras import require_extra
from plyforge.core.pools.pool import Pool
from plyforge.core.pools.threads import ThreadPool
from plyforge.core.threads import thread_count

_NO_LIMIT = 2**62


def is_on_this_machine(ray: object) -> bool:
    return ray is None or str(ray).strip().lower() == "local"


@contextlib.contextmanager
def open_pool(
    threads: int | None,
    ray: str | None = None,
    *,
    max_workers: int = _NO_LIMIT,
    cpus_per_worker: int = 1,
) -> Iterator[Pool]:
    """Workers on `threads` cores: by default all of this machine's, or all of the cluster's."""
    local = thread_count(threads)

    def size(cores: int) -> int:
        return min(max(cores // cpus_per_worker, 1), max_workers)

    if ray is None:
        with contextlib.closing(ThreadPool(size(local), local)) as pool:
            yield pool
        return
    if not (isinstance(ray, str) and ray.strip()):
        raise InputError(f"{quote(ray)} is not a Ray address. Give local, auto, or HOST:PORT.")
    require_extra("ray", "Playing on a cluster", "ray")
    from plyforge.core.pools.cluster import RayPool
    from plyforge.core.pools.connection import connected, local_cluster

    with local_cluster(local) if is_on_this_machine(ray) else connected(ray.strip()) as cores:
        cores = cores if threads is None else min(cores, local)
        cluster = RayPool(size(cores), min(cpus_per_worker, cores), min(local, thread_count(None)))
        with contextlib.closing(cluster):
            yield cluster
