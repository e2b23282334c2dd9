"""Checks of the numbers and choices that users give."""

import math
import numbers
import re
import secrets
from collections.abc import Collection
from typing import Any

from plyforge.core.errors import InputError, quote

_LARGEST_COUNT = 2**62


def whole_number(name: str, value: Any, low: int, high: int = _LARGEST_COUNT) -> int:
    """Check a count that a user gave, as a number or as text."""
    if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]{1,19}\s*", value):
        value = int(value)
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        span = f"from {low} to {high}"
        if high == _LARGEST_COUNT and not (isinstance(value, int) and value > high):
            span = f"of at least {low}"
        raise InputError(f"{name} must be a whole number {span}, not {quote(value)}.")
    return int(value)


def real_number(name: str, value: Any, low: float, high: float) -> float:
    """Check a number that a user gave, as a number or as text."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not low <= number <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {quote(value)}.")
    return number


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if str(value).lower() not in choices:
        raise InputError(f"{quote(value)} is not a {name}.", f"Choose {', '.join(choices)}.")
    return str(value).lower()


def choose_seed(seed: int | None) -> int:
    """Check a seed. None means a new one, short enough to type in again."""
    return secrets.randbelow(10**9) if seed is None else whole_number("seed", seed, 0, 2**63 - 1)
