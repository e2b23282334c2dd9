"""Running out of memory, as a message."""

import contextlib
from collections.abc import Iterator

from plyforge.core.errors import PlyforgeError, ResourceError
from plyforge.core.limits import address_space_limit
from plyforge.core.units import format_bytes

_LEAST_ADDRESS_SPACE = 1 << 30  # with less, the compiler or NumPy may abort the process


def require_address_space() -> None:
    if (limit := address_space_limit()) is not None and limit < _LEAST_ADDRESS_SPACE:
        needed = format_bytes(_LEAST_ADDRESS_SPACE)
        raise ResourceError(f"Plyforge needs {needed} to start.", _advice())


@contextlib.contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except PlyforgeError:
        raise
    except MemoryError as error:
        raise ResourceError("Out of memory.", _advice()) from error
    except (ImportError, OSError, RuntimeError, SystemError) as error:
        if address_space_limit() is None:
            raise
        # Under a cap, a library fails to load or a thread to start, each in its own words.
        cause = str(error).strip().rpartition("\n")[2]
        raise ResourceError(f"Out of memory, it seems ({cause}).", _advice()) from error


def _advice() -> str:
    if (limit := address_space_limit()) is None:
        return "Close other programs."
    return f"`ulimit -v` caps this process's memory at {format_bytes(limit)}. Raise that limit."
