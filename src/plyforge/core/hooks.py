"""Calling into objects that users wrote."""

from typing import Any

from plyforge.core.errors import AgentError, PlyforgeError


def call(player: object, method: str, *arguments: Any) -> Any:
    """Call a player's method, if it has it."""
    try:
        return getattr(player, method)(*arguments) if hasattr(player, method) else None
    except PlyforgeError:
        raise
    except (Exception, SystemExit) as error:
        name = f"{type(player).__name__}.{method}"
        raise AgentError(f"{name} raised {type(error).__name__}: {error}") from error
