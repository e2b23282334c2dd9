"""How much memory there is, and tables that suit random access."""

import contextlib
import math
import mmap
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import DTypeLike, NDArray

from plyforge.core.errors import ResourceError
from plyforge.core.limits import address_space_limit
from plyforge.core.units import format_bytes

_HUGE_PAGE = 2 << 20
_CACHE_LINE = 64
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """Bytes that this process can take without swapping, within any limit set for it."""
    available = int(psutil.virtual_memory().available)
    for limit in _CGROUP_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # no container, or the word "max"
            room = int(Path(limit).read_text()) - psutil.Process().memory_info().rss
            available = min(available, room)
    if (cap := address_space_limit()) is not None:
        available = min(available, max(cap - psutil.Process().memory_info().vms, 0))
    return available


def require_memory(size: int, purpose: str, fix: str) -> None:
    available = available_memory()
    if size > available:
        raise ResourceError(
            f"{purpose} would need {format_bytes(size)} of memory, "
            f"and {format_bytes(available)} is free. {fix}"
        )


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that share no cache line with another array, on huge pages if they are large.

    Threads that write to one line stall each other, and a random read from a table on small
    pages usually misses the TLB as well as the cache.
    """
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    if size >= _HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
        alignment = _HUGE_PAGE
        try:
            pages = mmap.mmap(-1, size + 2 * alignment, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        except OSError:
            raise MemoryError from None
        with contextlib.suppress(OSError):  # a kernel built without huge pages
            pages.madvise(mmap.MADV_HUGEPAGE)
        raw = np.frombuffer(pages, np.uint8)
    else:
        alignment = _CACHE_LINE
        raw = np.zeros(size + 2 * alignment, np.uint8)
    start = -raw.ctypes.data % alignment
    return raw[start : start + size].view(dtype).reshape(shape)
