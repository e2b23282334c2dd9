"""Durations, sizes and counts, to and from text."""

import math
import numbers
import re
from collections.abc import Collection
from typing import Any

from plyforge.core.errors import InputError, quote

_QUANTITY = r"(\d+\.?\d*|\.\d+)\s*([a-z]+)\s*"
_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
_LARGEST_COUNT = 2**62


def parse_duration(duration: float | str) -> float:
    """Seconds, from a number of them or from text such as `10ms`, `45s` or `1h30m`."""
    seconds = _total(duration, _SECONDS)
    if seconds is None:
        raise InputError(
            f"{quote(duration)} is not a duration. Write a positive number with its unit, "
            "such as 10ms, 45s, 10m or 2h."
        )
    return seconds


def parse_bytes(size: int | str) -> int:
    """Bytes, from a number of them or from text such as `500MB` or `8GiB`."""
    total = _total(size, _BYTES)
    if total is None:
        raise InputError(f"{quote(size)} is not a size. Write it like 500MB or 8GiB.")
    return round(total)


def _total(quantity: float | str, units: dict[str, Any]) -> float | None:
    if isinstance(quantity, numbers.Real):
        total = float(quantity)
    else:
        text = str(quantity).strip().lower()
        if len(text) > 40 or not re.fullmatch(f"(?:{_QUANTITY})+", text):
            return None
        parts = re.findall(_QUANTITY, text)
        total = sum(float(number) * units.get(unit, math.nan) for number, unit in parts)
    return total if 0 < total < math.inf else None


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
        raise InputError(f"{quote(value)} is not a {name}. Choose {', '.join(choices)}.")
    return str(value).lower()


def format_bytes(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024 or unit == "TiB":
            break
        size /= 1024
    return f"{size:,.0f} {unit}" if size >= 100 or unit == "B" else f"{size:.3g} {unit}"


def format_duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{rest:02}s"
