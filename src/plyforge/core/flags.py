"""Options as they would be typed on the command line, for messages and for a model's `command`."""

import shlex
from collections.abc import Mapping
from typing import Any

STEP_SEPARATOR = "; then "  # between the steps of a model's `command`


def flag_name(keyword: str) -> str:
    return keyword.rstrip("_").replace("_", "-")


def as_flag(name: str, value: Any) -> str:
    """`--no-mask`, `--layers 32,16` or `--lambda 0.5`, from a keyword argument."""
    flag = flag_name(name)
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if isinstance(value, tuple):
        value = ",".join(map(str, value)) or "none"
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return f"--{flag} {shlex.quote(text)}"


def as_flags(options: Mapping[str, Any]) -> str:
    """Every option but those that are None."""
    return " ".join(as_flag(name, value) for name, value in options.items() if value is not None)


def join_steps(*steps: str | None) -> str:
    """A model's `command`, from those of its steps that are known."""
    return STEP_SEPARATOR.join(filter(None, steps))
