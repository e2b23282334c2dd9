"""Durations and sizes, to and from text."""

import math
import numbers
import re
from typing import Any

from plyforge.core.errors import InputError, quote

_QUANTITY = r"(\d+\.?\d*|\.\d+)\s*([a-z]+)\s*"
_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


def parse_duration(duration: float | str) -> float:
    """Seconds, from a number of them or from text such as `10ms`, `45s` or `1h30m`."""
    seconds = _total(duration, _SECONDS)
    if seconds is None:
        raise InputError(
            f"{quote(duration)} is not a duration.",
            "Write a positive number with its unit, such as 10ms, 45s, 10m or 2h.",
        )
    return seconds


def parse_bytes(size: int | str) -> int:
    """Bytes, from a number of them or from text such as `500MB` or `8GiB`."""
    total = _total(size, _BYTES)
    if total is None:
        raise InputError(f"{quote(size)} is not a size.", "Write it like 500MB or 8GiB.")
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
