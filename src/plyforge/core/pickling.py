"""Objects that can be copied to another thread or machine."""

import functools
from typing import Any


class Picklable:
    """Copies and pickles omit cached properties, and compute them again when needed.

    Keep per-thread and per-process state in those, such as scratch memory and compiled code.
    """

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), functools.cached_property)
        }

    def drop_cached(self) -> None:
        for name in vars(self).keys() - self.__getstate__().keys():
            del vars(self)[name]
