"""The errors that the library raises. Each message names the cause and, if it can, the fix."""

from typing import Any


class PlyforgeError(Exception):
    """The base of every error that Plyforge raises on purpose.

    Give `advice` apart where another error may quote the `cause` and add advice of its own.
    """

    def __init__(self, cause: str = "", advice: str = "") -> None:
        super().__init__(f"{cause} {advice}" if advice else cause)
        self.cause, self.advice = cause, advice


class InputError(PlyforgeError, ValueError):
    """An argument, option or position is not valid."""


class ModelError(PlyforgeError):
    """A stored file is missing, damaged, foreign or made for another game."""


class ResourceError(PlyforgeError):
    """The machine lacks the memory, disk space or permission that a job needs."""


class NotSaved(ResourceError):
    """The games were played, and could not be written. `result` covers them."""

    def __init__(self, error: ResourceError, result: Any) -> None:
        super().__init__(error.cause, error.advice)
        self.result = result


class MissingExtraError(ResourceError, ImportError):
    """A library that comes with one of the extras is not installed."""


class ClusterError(ResourceError):
    """A Ray cluster does not answer, or its workers cannot do the work."""


class TrainingError(PlyforgeError):
    """Training cannot go on. The last good checkpoint stays."""


class AgentError(PlyforgeError):
    """A user's agent or spawner broke the rules or raised an exception."""


def quote(text: object, limit: int = 60) -> str:
    """Quote a user's input for a message: shortened, with control characters escaped."""
    shown = str(text)
    return repr(shown if len(shown) <= limit else shown[:limit] + "...")
