"""The cap that `ulimit -v` puts on a process. This imports nothing that the cap could break."""

import sys


def address_space_limit() -> int | None:
    """In bytes."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit
